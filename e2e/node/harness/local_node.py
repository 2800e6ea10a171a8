"""One real Kubernetes node without Docker: kubelet, containerd, kube-proxy and DNS. It needs root.

All of it runs in network, mount and PID namespaces of its own, which have no route out and end with us.
"""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path

from deploy.cluster import LocalCluster
from deploy.programs import run
from e2e.node.harness.offline_images import PAUSE
from e2e.node.harness.relay import relay
from officer_operator.sandbox import tools
from officer_operator.sandbox.processes import Process, free_ports
from tests.support.cluster import answers
from tests.support.commands import eventually

NODE_IP, PODS, SERVICES, API_IP = "10.244.0.1", "10.244.0.0/24", "10.96.0.0/16", "10.96.0.1"
CGROUP = "officer-operator-e2e"
# The kubelet would set these for the whole machine, so it is shown files that already hold what it wants.
KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


class LocalNode(LocalCluster):
    def __init__(self, kubeconfig, logs, builder):
        self.kubeconfig, self._logs, self._builder = kubeconfig, logs, builder
        self._folder = kubeconfig.parent / "node"
        self._ca = self._folder / "certs/apiserver.crt"
        self._programs = tools.install()
        self._cleanup = ExitStack()
        (self._port,) = free_ports(1)

    def up(self):
        self._folder.mkdir()
        self._isolate()
        self._start_control_plane()
        self._start_runtime()
        self._start_node()

    def down(self):
        self._cleanup.close()

    def load_archive(self, archive):
        self.on_node("ctr", "--namespace=k8s.io", "images", "import", archive)

    def on_node(self, *command):
        return run(*self._enter, *command)

    def serve_registry(self):
        """Returns the address of a new image registry, on both the node's loopback and ours."""
        (port,) = free_ports(1)
        address = f"127.0.0.1:{port}"
        registry = self._start(
            tools.install(["crane"]) / "crane", "registry", "serve", f"--address={address}"
        )
        self._cleanup.enter_context(relay(port, self._network))
        registry.wait_until(lambda: answers(f"http://{address}/v2/"))
        return address

    def _isolate(self):
        _remove_cgroups()
        self._cleanup.callback(_remove_cgroups)
        for cgroup in _cgroups():
            cgroup.mkdir()
        # The kernel ends a PID namespace along with its first process, and the mounts go too.
        holder = Process(
            ["unshare", "--net", "--mount", "--uts", "--pid", "--kill-child", "catatonit", "-P"],
            self._logs / "init.log",
        )
        self._cleanup.callback(holder.stop)
        spaces = Path(f"/proc/{holder.child.pid}/ns")
        eventually(lambda: (spaces / "pid_for_children").readlink() != Path("/proc/self/ns/pid").readlink())
        self._enter = ["nsenter", f"--target={holder.child.pid}", "--net", "--mount", "--uts"]
        self._enter.append(f"--pid={spaces / 'pid_for_children'}")

        steps = ["hostname node", "mount -nt proc proc /proc", "mount -nt tmpfs tmpfs /run"]
        for name in ("lib", "log"):
            (self._folder / name).mkdir()
            steps.append(f"mount -n --bind '{self._folder / name}' /var/{name}")
        for setting, value in KERNEL_SETTINGS.items():
            copy = f"/run/{Path(setting).name}"
            steps += [f"echo {value} >{copy}", f"mount -n --bind {copy} /proc/sys/{setting}"]
        steps += [
            "mount -n --make-rshared /",
            "mkdir /var/lib/volume",
            "ip link set lo up",
            "ip link add cni0 address 02:00:00:00:00:01 up type bridge",
            f"ip address add {NODE_IP}/24 dev cni0",
            f"ip route add {SERVICES} dev cni0",
            "sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1",
        ]
        self.on_node("sh", "-ec", "\n".join(steps))
        self._network = spaces / "net"
        self._cleanup.enter_context(relay(self._port, self._network))

    def _start_control_plane(self):
        token, key = secrets.token_hex(16), self._folder / "accounts.key"
        run("openssl", "ecparam", "-genkey", "-name", "prime256v1", "-noout", "-out", key)
        cluster = {"server": f"https://localhost:{self._port}", "certificate-authority": str(self._ca)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "e2e",
            "contexts": [{"name": "e2e", "context": {"cluster": "e2e", "user": "admin"}}],
            "clusters": [{"name": "e2e", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
        }
        self.kubeconfig.touch(mode=0o600)
        self.kubeconfig.write_text(json.dumps(config))
        self._start(self._programs / "etcd", "--data-dir=/run/etcd")
        self._start(
            self._programs / "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            f"--advertise-address={NODE_IP}",
            f"--secure-port={self._port}",
            f"--cert-dir={self._ca.parent}",
            f"--token-auth-file={self._write('tokens', f'{token},admin,admin,system:masters')}",
            "--authorization-mode=RBAC",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",  # as strict clusters have it
            f"--service-cluster-ip-range={SERVICES}",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--kubelet-preferred-address-types=InternalIP",
        ).wait_until(lambda: self._answers("get", "--raw=/readyz"))
        alone = (f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0")
        self._start(self._programs / "kube-scheduler", *alone)
        self._start(
            self._programs / "kube-controller-manager",
            *alone,
            f"--root-ca-file={self._ca}",
            f"--service-account-private-key-file={key}",
            "--flex-volume-plugin-dir=/run/flex",
        )

    def _start_runtime(self):
        bridge = {"type": "bridge", "bridge": "cni0", "isDefaultGateway": True, "hairpinMode": True}
        bridge["ipam"] = {"type": "host-local", "subnet": PODS}
        (networks := self._folder / "cni").mkdir()
        self._write(
            "cni/pods.conflist", json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]})
        )
        config = f"""
            version = 2
            disabled_plugins = ["io.containerd.internal.v1.opt"]
            [plugins."io.containerd.grpc.v1.cri"]
            sandbox_image = "{PAUSE}"
            restrict_oom_score_adj = true
            cni = {{bin_dir = "/usr/lib/cni", conf_dir = "{networks}"}}
        """
        self._start("containerd", f"--config={self._write('containerd.toml', config)}").wait_until(
            lambda: _succeeds(*self._enter, "ctr", "version")
        )
        self.load(self._builder, PAUSE)

    def _start_node(self):
        kubelet = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "authentication": {"anonymous": {"enabled": True}},  # only this node's own network reaches it
            "authorization": {"mode": "AlwaysAllow"},
            "cgroupDriver": "cgroupfs",
            "cgroupRoot": f"/{CGROUP}",
            "failCgroupV1": False,
            "failSwapOn": False,
            "oomScoreAdj": 0,
            "protectKernelDefaults": True,
            "clusterDNS": [NODE_IP],
            "clusterDomain": "cluster.local",
            "resolvConf": "",
            "volumePluginDir": "/run/flex",
            # The disk is not the node's own, and a collected image could not be pulled again.
            "imageGCHighThresholdPercent": 100,
            "evictionHard": {"memory.available": "100Mi"},
        }
        client = f"--kubeconfig={self.kubeconfig}"
        config = self._write("kubelet.json", json.dumps(kubelet))
        node = self._start(self._programs / "kubelet", client, f"--config={config}", f"--node-ip={NODE_IP}")
        proxy = self._start(
            self._programs / "kube-proxy",
            client,
            f"--cluster-cidr={PODS}",
            "--oom-score-adj=0",
            "--conntrack-max-per-core=0",
        )
        zone = f"cluster.local {{\nbind {NODE_IP}\nkubernetes {{\nkubeconfig {self.kubeconfig} e2e\n}}\n}}"
        self._start(tools.install(["coredns"]) / "coredns", "-conf", self._write("Corefile", zone))
        node.wait_until(lambda: self._answers("wait", "node/node", "--for=condition=Ready", "--timeout=5s"))
        through_service = (f"--server=https://{API_IP}", "--request-timeout=1s")
        proxy.wait_until(lambda: self._answers(*through_service, "get", "--raw=/readyz"))
        self.on_node(*self._kubectl, "create", "-f", self._write("volume.json", json.dumps(VOLUME)))

    @property
    def _kubectl(self):
        return [self._programs / "kubectl", f"--kubeconfig={self.kubeconfig}", "--cache-dir=/run/kubectl"]

    def _answers(self, *args):
        return _succeeds(*self._enter, *self._kubectl, *args)

    def _write(self, name, text):
        (path := self._folder / name).write_text(text + "\n")
        return path

    def _start(self, program, *flags):
        log = self._logs / f"{Path(program).name}.log"
        process = Process([*self._enter, program, *flags], log, env={"PATH": os.environ["PATH"]})
        self._cleanup.callback(process.stop)
        return process


# There is no provisioner, so one volume waits for HQ's claim.
VOLUME = {
    "apiVersion": "v1",
    "kind": "PersistentVolume",
    "metadata": {"name": "local"},
    "spec": {
        "capacity": {"storage": "10Gi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": "/var/lib/volume"},
        "nodeAffinity": {
            "required": {
                "nodeSelectorTerms": [
                    {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
                ]
            }
        },
    },
}


def _succeeds(*command):
    return not subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode


def _cgroups():
    return [
        Path(mount, CGROUP) for mount in run("findmnt", "-rn", "-t", "cgroup,cgroup2", "-o", "TARGET").split()
    ]


def _remove_cgroups():
    """A cgroup goes only once its last process has."""

    def removed():
        for cgroup in _cgroups():
            for folder, _, _ in os.walk(cgroup, topdown=False):
                os.rmdir(folder)
        return True

    eventually(removed)
