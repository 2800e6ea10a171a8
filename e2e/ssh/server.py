"""A real sshd on loopback, with keys and a home of its own."""

import getpass
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.commands import eventually, free_port

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


@dataclass
class Server:
    folder: Path

    @property
    def home(self):
        return self.folder / "home"

    def flags(self, destination="far"):
        return [f"--ssh={destination}", f"--ssh-config={self.folder / 'ssh_config'}"]

    def logins(self):
        return (self.folder / "log").read_text().count("Accepted publickey")

    def requests(self):
        """How many scripts the far side's shell was sent. Each waits for the reply to the one before."""
        return (self.folder / "input").read_text().count("echo '<")


@contextmanager
def sshd(folder):
    assert SSHD, "the suite needs openssh-server: run e2e/install-packages"
    server, port = Server(folder), free_port()
    server.home.mkdir()
    (server.home / ".bashrc").write_text("echo 'Welcome back'\n")
    for key in ("host", "user", "stranger"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "sshd_config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {folder}/host
        AuthorizedKeysFile {folder}/user.pub
        AuthenticationMethods publickey
        PidFile none
        StrictModes no
        PermitUserRC no
        SetEnv HOME={server.home}
        ForceCommand tee -a {folder}/input | $SSH_ORIGINAL_COMMAND
    """)
    (folder / "ssh_config").write_text(f"""
        Host far
            IdentityFile {folder}/user
            RequestTTY force
            RemoteCommand tmux attach
        Host wrong-key
            IdentityFile {folder}/stranger
        Host *
            HostName 127.0.0.1
            Port {port}
            User {getpass.getuser()}
            IdentitiesOnly yes
            IdentityAgent none
            UserKnownHostsFile {folder}/known_hosts
            BatchMode yes
    """)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # its privilege separation folder
    with subprocess.Popen([SSHD, "-D", "-f", folder / "sshd_config", "-E", folder / "log"]) as process:
        try:
            eventually(lambda: _greets(port))
            yield server
        finally:
            process.terminate()


def _greets(port):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        return connection.recv(4) == b"SSH-"
