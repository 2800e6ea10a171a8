"""Starts the demo's processes, and applies its manifests."""

import json
import os
import secrets
import socket
import subprocess
import sys
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from string import Template

from officer_operator.sandbox.control_plane import ControlPlane
from officer_operator.sandbox.demo.parts import Part
from officer_operator.sandbox.processes import Process, free_ports

_OFFICERCTL = [sys.executable, "-m", "officer_operator"]


class Stage:
    def __init__(self, plane: ControlPlane, cleanup: ExitStack) -> None:
        self._plane, self._cleanup, self._folder = plane, cleanup, plane.folder
        self._starting: list[tuple[Process, int]] = []
        self.password = secrets.token_urlsafe(9)
        hq_port, metrics_port = free_ports(2)
        self.hq = f"http://127.0.0.1:{hq_port}"
        self.hq_folder = self._folder / "hq"
        self._hq_data = f"--data={self.hq_folder}"
        self._start(
            "hq",
            hq_port,
            "hq",
            f"--listen=127.0.0.1:{hq_port}",
            self._hq_data,
            HQ_VIEWER_PASSWORD=self.password,
        )
        self._start(
            "operator",
            metrics_port,
            "run",
            f"--kubeconfig={plane.kubeconfig}",
            f"--metrics-port={metrics_port}",
        )

    def wait_until_listening(self) -> None:
        for process, port in self._starting:
            process.wait_until(lambda port=port: _listens(port))  # type: ignore[misc]

    def cast(self, part: Part, phrase: str) -> Path:
        """Gives the part a pod, an Officer and a claim. Returns the transcript file that its ccd serves."""
        home, bearer, (port,) = self._folder / part.name, secrets.token_urlsafe(24), free_ports(1)
        transcript = part.place(home)
        transcript.parent.mkdir(parents=True)
        flags = f"--listen=127.0.0.1:{port}", f"--harness={part.harness}", f"--root={home}"
        self._start(f"{part.name}-ccd", port, "ccd", *flags, CCD_BEARER=bearer)
        issue = [*_OFFICERCTL, "hq", "token", part.officer_id, self._hq_data]
        manifests = Template((files(__package__) / "manifests.yaml").read_text()).safe_substitute(
            name=part.name,
            officer_id=part.officer_id,
            item=part.item,
            claimed_at=part.claimed_at.isoformat(),
            hq_url=f"{self.hq}/api/v1",
            ccd_port=port,
            token=subprocess.run(issue, capture_output=True, text=True, check=True).stdout.strip(),
            bearer=bearer,
            phrase=phrase,
        )
        self._plane.kubectl("apply", "-f", "-", stdin=manifests)
        running = json.dumps({"status": {"phase": "Running", "podIP": "127.0.0.1"}})
        self._plane.kubectl("patch", "pod", f"{part.name}-0", "--subresource=status", "-p", running)
        return transcript

    def _start(self, name: str, port: int, *arguments: str, **env: str) -> None:
        ours = {key: value for key, value in os.environ.items() if not key.startswith(("HQ_", "POD_NAME"))}
        loopback = {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        process = Process([*_OFFICERCTL, *arguments], self._folder / f"{name}.log", ours | loopback | env)
        self._cleanup.callback(process.stop)
        self._starting.append((process, port))


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
