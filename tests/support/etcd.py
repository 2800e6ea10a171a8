"""Backs up and restores the sandbox's etcd, as a cluster's administrator does."""

import os
import shutil
import subprocess


def back_up(plane, file):
    _snapshot(plane, "save", file, f"--endpoints={_flag(plane, '--listen-client-urls')}")


def restore(plane, file):
    """Leaves the API server stopped. The revision goes back with the data."""
    plane.api_server.stop(), plane.etcd.stop()
    shutil.rmtree(data := _flag(plane, "--data-dir"))
    _snapshot(plane, "restore", file, f"--data-dir={data}")
    plane.etcd.start()


def _flag(plane, name):
    return dict(flag.split("=", 1) for flag in plane.etcd.command[1:])[name]


def _snapshot(plane, *args):
    command = [plane.programs / "etcdctl", "snapshot", *args]
    subprocess.run(command, env=os.environ | {"ETCDCTL_API": "3"}, check=True, capture_output=True)
