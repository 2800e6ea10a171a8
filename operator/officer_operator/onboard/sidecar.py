"""The strategic merge patch that gives a workload its ccd."""

from pathlib import PurePosixPath
from typing import Final

from officer_operator.api.names import OFFICER_LABEL
from officer_operator.api.officer import Ccd
from officer_operator.errors import OfficerError
from officer_operator.kube.resources import Object
from officer_operator.kube.workloads import WORKLOADS
from officer_operator.onboard.agent import Agent
from officer_operator.onboard.workload import Workload
from officer_operator.rollout.consumers import template_path

SIDECAR: Final = "ccd"
SEED: Final = "transcripts-seed"
_VOLUME: Final = "officer-transcripts"
_VIEW: Final = "/agent"
"""The sidecar sees the agent's paths under this one, where they hide nothing of its own image."""
_UNWRITABLE: Final = {"configMap", "secret", "projected", "downwardAPI", "image"}
_COPY: Final = '[ ! -d "$1" ] || cp -RP "$1/." "$2" || true'
"""A file that cannot be copied is one that the agent could not read either."""


def patch(
    workload: Workload, container: Object, agent: Agent, officer: str, ccd: Ccd, image: Object
) -> tuple[Object, list[str]]:
    """Also returns what the user should know. `image` holds the container fields that choose the image."""
    _check_room(workload, ccd.port)
    spec: Object = {}
    helpers, notes = [], []
    if not (mounts := _shared_mounts(workload, container, agent)):
        mounts = [{"name": _VOLUME, "mountPath": agent.top}]
        moved = {"env": [{"name": agent.harness.home_variable, "value": agent.top}]} if agent.moved else {}
        spec["containers"] = [{"name": container["name"], "volumeMounts": mounts} | moved]
        spec["volumes"] = [{"name": _VOLUME, "emptyDir": {}}]
        if agent.moved:
            notes.append(
                f"The agent's home is unknown, so {agent.harness.home_variable} moves it to an empty volume."
                " To keep it where it is, give that folder with --root."
            )
        elif agent.has_shell:
            helpers.append(_seed(container, agent))
            notes.append(
                f"{agent.top} becomes a volume, which the init container {SEED} fills from the agent's image."
                " Keep the two images the same."
            )
        else:
            notes.append(f"{agent.top} becomes an empty volume, which hides whatever the image has there.")
    spec["initContainers"] = [*helpers, _sidecar(agent, mounts, ccd, image)]
    changes: Object = {"metadata": {"labels": {OFFICER_LABEL: officer}}, "spec": spec}
    for key in reversed(template_path(workload.kind)):
        changes = {key: changes}
    metadata = {"name": workload.name} | ({"namespace": workload.namespace} if workload.namespace else {})
    head = {"apiVersion": WORKLOADS[workload.kind].api_version, "kind": workload.kind, "metadata": metadata}
    return head | changes, notes


def _check_room(workload: Workload, port: int) -> None:
    spec = workload.template["spec"]
    ours = [
        one for one in spec.get("initContainers", ()) if one["name"] == SIDECAR and "restartPolicy" in one
    ]
    for other in (*spec["containers"], *spec.get("initContainers", ())):
        if other in ours:
            continue
        if other["name"] == SIDECAR:
            raise OfficerError(f"{workload.reference} already has a container named {SIDECAR}")
        if any(declared.get("containerPort") == port for declared in other.get("ports", ())):
            raise OfficerError(f"container {other['name']} uses port {port}: pick the sidecar's with --port")


def _shared_mounts(workload: Workload, container: Object, agent: Agent) -> list[Object]:
    """The agent's mounts that hold its transcripts, if they are on a volume at all."""
    folder, mounts = PurePosixPath(agent.folder), container.get("volumeMounts", ())
    globs = (*agent.harness.sessions, agent.harness.process_records)
    places = [folder / glob.partition("/")[0] for glob in globs if glob] or [folder]
    above = [mount for mount in mounts if places[0].is_relative_to(mount["mountPath"])]
    if not (nearest := max(above, key=lambda mount: len(mount["mountPath"]), default=None)):
        return []
    volumes = {volume["name"]: volume for volume in workload.template["spec"].get("volumes", ())}
    if nearest.get("readOnly") or _UNWRITABLE & volumes.get(nearest["name"], {}).keys():
        if folder.is_relative_to(nearest["mountPath"]) and folder != PurePosixPath(nearest["mountPath"]):
            return []
        raise OfficerError(
            f"the agent cannot write transcripts under {nearest['mountPath']!r}, which is read-only:"
            " check --harness and --root"
        )
    if "subPathExpr" in nearest:
        used = [one for one in container.get("env", ()) if f"$({one['name']})" in nearest["subPathExpr"]]
        nearest = nearest | {"env": used}
    if folder.is_relative_to(nearest["mountPath"]):
        return [nearest]
    beside = [x for x in mounts if PurePosixPath(x["mountPath"]) in places[1:] and "subPathExpr" not in x]
    return [nearest, *(mount for mount in beside if mount["mountPath"] != nearest["mountPath"])]


def _sidecar(agent: Agent, mounts: list[Object], ccd: Ccd, image: Object) -> Object:
    assert ccd.bearer_secret_ref
    bearer = {"name": "CCD_BEARER", "valueFrom": {"secretKeyRef": ccd.bearer_secret_ref.to_api()}}
    return {
        "name": SIDECAR,
        "restartPolicy": "Always",
        **image,
        "args": [
            "ccd",
            f"--listen=:{ccd.port}",
            f"--harness={agent.harness.name}",
            f"--root={_literal(_VIEW + agent.folder)}",
        ],
        "env": [bearer, *(variable for mount in mounts for variable in mount.get("env", ()))],
        "ports": [{"containerPort": ccd.port, "protocol": "TCP"}],
        "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"memory": "256Mi"}},
        "securityContext": _as_the_agent(agent),
        "volumeMounts": [
            {key: mount[key] for key in ("name", "subPath", "subPathExpr") if key in mount}
            | {"mountPath": _VIEW + mount["mountPath"], "readOnly": True}
            for mount in mounts
        ],
    }


def _seed(container: Object, agent: Agent) -> Object:
    """A new volume would hide the settings that the agent's image has in that folder."""
    return {
        "name": SEED,
        **{key: container[key] for key in ("image", "imagePullPolicy", "resources") if container.get(key)},
        "command": ["sh", "-c", _COPY, "sh", _literal(agent.top), f"/{_VOLUME}"],
        "securityContext": _as_the_agent(agent),
        "volumeMounts": [{"name": _VOLUME, "mountPath": f"/{_VOLUME}"}],
    }


def _as_the_agent(agent: Agent) -> Object:
    """Harnesses let nobody else read their transcripts."""
    return {
        "runAsUser": agent.uid,
        **({} if agent.gid is None else {"runAsGroup": agent.gid}),
        "runAsNonRoot": agent.uid != 0,
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }


def _literal(text: str) -> str:
    """The kubelet expands $(NAME) in a container's arguments."""
    return text.replace("$", "$$")
