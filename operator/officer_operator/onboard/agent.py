"""Who the agent runs as, and where its harness keeps transcripts.

The pod template may say. What it leaves to the image, only a running container knows.
"""

import posixpath
import re
import subprocess
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from officer_operator.errors import OfficerError
from officer_operator.kube.resources import Object
from officer_operator.onboard.workload import Workload
from officer_operator.transcript.harness import Harness
from officer_operator.transcript.harnesses import HARNESSES

_VARIABLES: Final = ("HOME", *(harness.home_variable for harness in HARNESSES.values()))
_PROBE: Final = "; ".join(
    [
        'echo "uid=$(id -u)"; echo "gid=$(id -g)"',
        *(f'echo "{variable}=${variable}"' for variable in _VARIABLES),
        *(
            f'[ ! -d "$HOME/{harness.default_home}" ] || echo {name}=there'
            for name, harness in HARNESSES.items()
        ),
    ]
)
_PROBE_SECONDS: Final = 30
_MOVED_HOME: Final = "/transcripts"


class Agent(NamedTuple):
    harness: Harness
    uid: int
    gid: int | None
    folder: str
    """The harness's home, in the agent's container."""
    top: str
    """Where a volume for it belongs: the runtime would make a missing parent, and give it to root."""
    moved: bool
    """Its usual home could not be told, so it is given a new one."""
    has_shell: bool


def probe(kubectl: Sequence[str], workload: Workload, container: str) -> dict[str, str]:
    """Asks a running container, and changes nothing there. Empty if none answers."""
    command = [*kubectl, "exec", workload.reference, f"--container={container}", "--pod-running-timeout=1s"]
    try:
        answer = subprocess.run(
            [*command, "--", "sh", "-c", _PROBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_PROBE_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return {}
    return dict(re.findall(r"^(\w+)=(.+)$", answer, re.MULTILINE))


def describe(
    workload: Workload,
    container: Object,
    seen: Mapping[str, str],
    harness_name: str | None,
    root: str | None,
    user: int | None,
) -> Agent:
    """`seen` is the probe's answer. Flags win over the template, and the template over the probe."""
    security = workload.template["spec"].get("securityContext", {}) | container.get("securityContext", {})
    uid = security.get("runAsUser", _number(seen.get("uid"))) if user is None else user
    if uid is None:
        raise OfficerError(
            f"{workload.reference} sets no runAsUser and no pod of it could be asked, yet the sidecar must run"
            " as the agent's user to read its files: give that user's id with --user"
        )
    gid = security.get("runAsGroup", _number(seen.get("gid")))
    literal = {one["name"]: one["value"] for one in container.get("env", ()) if _is_path(one.get("value"))}
    env = {name: value for name, value in seen.items() if _is_path(value)} | literal
    mounts = [mount["mountPath"].rstrip("/") for mount in container.get("volumeMounts", ())]
    harness = HARNESSES[harness_name] if harness_name else _guess_harness(env, seen, mounts, container)

    moved = False
    mounted = next((path for path in mounts if path.endswith(f"/{harness.default_home}")), None)
    if root:
        folder = top = root
    elif harness.home_variable in env:
        top, folder = env[harness.home_variable], str(harness.home(env))
    elif any(one["name"] == harness.home_variable for one in container.get("env", ())):
        raise OfficerError(f"cannot tell where {harness.home_variable} points: give that folder with --root")
    elif "HOME" in env:
        folder = posixpath.join(env["HOME"], harness.default_home)
        top = posixpath.join(env["HOME"], harness.default_home.partition("/")[0])
    elif mounted:
        folder = top = mounted
    else:
        moved, top = True, _MOVED_HOME
        folder = str(harness.home({harness.home_variable: top}))
    return Agent(harness, uid, gid, posixpath.normpath(folder), posixpath.normpath(top), moved, bool(seen))


def _guess_harness(
    env: Mapping[str, str], seen: Mapping[str, str], mounts: Sequence[str], container: Object
) -> Harness:
    """By its traces, else by the image's name, else Claude Code."""
    traced = [
        name
        for name, harness in HARNESSES.items()
        if name in seen
        or (harness.home_variable in env and not harness.under_variable)  # XDG_DATA_HOME is anybody's
        or any(f"/{harness.default_home}/" in f"{path}/" for path in mounts)
    ]
    words = re.findall("[a-z]+", str(container.get("image", "")).rpartition("/")[2])
    found = traced or [name for name in HARNESSES if name in words] or ["claude"]
    if len(found) > 1:
        raise OfficerError(f"the agent could be {' or '.join(found)}: pick one with --harness")
    harness: Harness = HARNESSES[found[0]]
    return harness


def _number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch("[0-9]{1,10}", text) else None


def _is_path(value: object) -> bool:
    return isinstance(value, str) and value.startswith("/") and "$(" not in value
