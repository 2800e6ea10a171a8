"""etcd, kube-apiserver and kube-controller-manager on loopback, without root.

There is no kubelet: a "pod" is a Pod object whose IP is a loopback address where a local process listens.
"""

import json
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from officer_operator.api import crds
from officer_operator.errors import OfficerError
from officer_operator.sandbox import tools
from officer_operator.sandbox.processes import Process, free_ports

_CONTROLLERS = (
    "namespace,garbagecollector,serviceaccount,clusterrole-aggregation,"
    "deployment,replicaset,statefulset,job,root-ca-cert-publisher"
)


class ControlPlane:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.folder, self._cleanup = folder, cleanup
        self.programs = tools.install()
        self.kubeconfig = folder / "kubeconfig"
        self.ca, key, tokens = folder / "certs/apiserver.crt", folder / "accounts.key", folder / "tokens"
        etcd_port, peer_port, self.port = free_ports(3)
        etcd_url = f"http://127.0.0.1:{etcd_port}"
        self.token = token = secrets.token_hex(16)
        tokens.write_text(f"{token},admin,admin,system:masters\n")
        key.write_bytes(_private_key())
        self.write_kubeconfig(self.kubeconfig, token)

        self.etcd = self._start(
            "etcd",
            f"--data-dir={folder / 'etcd'}",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls=http://127.0.0.1:{peer_port}",
        )
        self.api_server = self._start(
            "kube-apiserver",
            f"--etcd-servers={etcd_url}",
            f"--cert-dir={self.ca.parent}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--authorization-mode=RBAC",
            f"--token-auth-file={tokens}",
            "--disable-admission-plugins=ServiceAccount",  # or a new namespace takes no pod for a moment
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
        )
        self.wait_until_ready()
        self.kubectl("create", "-f", "-", stdin="".join(map(crds.to_yaml, crds.definitions())))
        self._start(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={_CONTROLLERS}",
            "--leader-elect=false",
            "--secure-port=0",
            f"--root-ca-file={self.ca}",
        )
        self.api_server.wait_until(lambda: self._succeeds("get", "officers,claimeditems"))

    def wait_until_ready(self) -> None:
        self.api_server.wait_until(lambda: self.ca.exists() and self._succeeds("get", "--raw=/readyz"))

    def kubectl(self, *args: str, stdin: str | None = None) -> str:
        command = [str(self.programs / "kubectl"), f"--kubeconfig={self.kubeconfig}"]
        done = subprocess.run(
            [*command, f"--cache-dir={self.folder / 'cache'}", *args],
            input=stdin or "",
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise OfficerError(f"kubectl {args[0]}: {done.stderr.strip()}")
        return done.stdout

    def write_kubeconfig(self, path: Path, token: str, port: int | None = None) -> None:
        cluster = {"server": f"https://127.0.0.1:{port or self.port}", "certificate-authority": str(self.ca)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "sandbox",
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "user"}}],
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": "user", "user": {"token": token}}],
        }
        path.write_text(json.dumps(config))

    def _succeeds(self, *args: str) -> bool:
        try:
            self.kubectl(*args)
        except OfficerError:
            return False
        return True

    def _start(self, program: str, *flags: str) -> Process:
        process = Process([self.programs / program, *flags], self.folder / f"{program}.log")
        self._cleanup.callback(process.stop)
        return process


@contextmanager
def control_plane() -> Iterator[ControlPlane]:
    """An empty cluster with our CRDs. Its processes and files end with the block."""
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="officer-sandbox-"))
        yield ControlPlane(Path(folder), cleanup)


def _private_key() -> bytes:
    return ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
