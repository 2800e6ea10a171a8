"""officerctl init: what an existing workload needs to be watched."""

from typing import TYPE_CHECKING, Any

import click

from officer_operator.cli import structured, terminal
from officer_operator.cli.cluster import Target, cluster_options
from officer_operator.cli.hq_options import api_url
from officer_operator.errors import OfficerError
from officer_operator.transcript.harnesses import HARNESSES

if TYPE_CHECKING:
    from officer_operator.controller.records import OfficerRecord
    from officer_operator.kube.cluster import Cluster
    from officer_operator.onboard.installation import Installation
    from officer_operator.onboard.proposal import Wishes
    from officer_operator.onboard.workload import Workload


def _absolute(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None and not (value.startswith("/") and value.strip("/.")):
        raise click.BadParameter("it must be a folder's full path in the agent's container")
    return value


@click.command()
@click.argument("workload", required=False)
@click.option(
    "-f",
    "--filename",
    type=click.Path(allow_dash=True),
    help="Read the workload from a manifest. - is standard input.",
)
@click.option("-c", "--container", metavar="NAME", help="The agent's container. Default: the only one.")
@click.option(
    "--officer", metavar="NAME", help="A new Officer, or one to join. Default: the workload's name."
)
@click.option("--id", "officer_id", metavar="TYPE:AREA", help="Its id at HQ. Default: NAME:NAMESPACE.")
@click.option(
    "--claims",
    type=click.Choice(["PerPod", "Manual", "HQ"], case_sensitive=False),
    help="Who makes its claims. Default: PerPod.",
)
@click.option(
    "--hq-url",
    callback=api_url,
    metavar="URL",
    help="Your own HQ, whose token the script takes from HQ_TOKEN. Default: the bundled one.",
)
@click.option("--image", metavar="IMAGE", help="The sidecar's image. Default: the installed operator's.")
@click.option(
    "--port", type=click.IntRange(1024, 65535), metavar="PORT", help="The sidecar's port. Default: 18789."
)
@click.option(
    "--harness",
    type=click.Choice(list(HARNESSES), case_sensitive=False),
    help="Default: the one whose traces the container has, else claude.",
)
@click.option(
    "--root",
    metavar="DIR",
    callback=_absolute,
    help="The harness's home in the container, such as /home/node/.claude. Default: found out.",
)
@click.option(
    "--user", type=click.IntRange(0, 2**31 - 1), metavar="UID", help="The agent's user. Default: found out."
)
@structured.output_option("Only the Officer and the patch, as for Kustomize. The Secrets are then up to you.")
@cluster_options
def command(
    target: Target,
    workload: str | None,
    filename: str | None,
    container: str | None,
    harness: str | None,
    root: str | None,
    user: int | None,
    output: str | None,
    **wished: Any,
) -> None:
    """Print what an existing workload needs to be watched.

    WORKLOAD is deployment/NAME, statefulset/NAME, daemonset/NAME or cronjob/NAME. A Job needs -f.

    The output is a shell script that makes two Secrets and an Officer, and adds the sidecar. Read it, or pipe
    it to sh. init itself changes nothing. It asks a running pod, through `kubectl exec`, for the agent's user
    and home. With -f, --image and --hq-url it needs no cluster.
    """
    if not (workload or filename):
        raise click.UsageError("name a workload, such as deployment/my-agent, or give its manifest with -f")

    from officer_operator.kube.manifests import to_yaml
    from officer_operator.onboard import agent, proposal
    from officer_operator.onboard.installation import Installation
    from officer_operator.onboard.script import script
    from officer_operator.onboard.workload import from_file

    wishes = proposal.Wishes(**wished)
    picked = {"kubeconfig": target.kubeconfig, "context": target.context}
    flags = [f"--{flag}={value}" for flag, value in picked.items() if value]
    given = from_file(filename, workload, target.namespace) if filename else None
    try:
        if given and wishes.image and wishes.hq_url:
            found, installed, existing = given, Installation(), None
            inside, seen = found.container(container), {}
        else:
            found, installed, existing = target.run(
                lambda cluster, namespace: _look(cluster, namespace, given, workload or "", wishes)
            )
            inside = found.container(container)
            seen = agent.probe(["kubectl", *flags, f"--namespace={found.namespace}"], found, inside["name"])
        described = agent.describe(found, inside, seen, harness, root, user)
        proposed = proposal.propose(found, inside, described, wishes, installed, existing)
        text = None if output else script(proposed, flags)
    except (AttributeError, KeyError, TypeError):
        if not given:  # what the API server gave is well-formed
            raise
        raise OfficerError(
            f"{filename} is not a valid {given.kind}: `kubectl apply --dry-run=server` says why"
        ) from None

    for note in proposed.notes:
        terminal.warn(note)
    objects = list(filter(None, (proposed.officer, proposed.patch)))
    if output == "json":
        structured.show({"apiVersion": "v1", "kind": "List", "items": objects}, output)
    else:
        terminal.write(text or to_yaml(*objects))


async def _look(
    cluster: "Cluster", namespace: str, given: "Workload | None", reference: str, wishes: "Wishes"
) -> tuple["Workload", "Installation", "OfficerRecord | None"]:
    from officer_operator.controller.records import OfficerRecord
    from officer_operator.kube.resources import OFFICERS
    from officer_operator.onboard import installation
    from officer_operator.onboard.proposal import officer_name
    from officer_operator.onboard.workload import from_cluster

    namespace = (given and given.namespace) or namespace
    found = (
        given._replace(namespace=namespace) if given else await from_cluster(cluster, namespace, reference)
    )
    is_told = wishes.image and wishes.hq_url
    installed = installation.Installation() if is_told else await installation.find(cluster, namespace)
    body = await cluster.get(OFFICERS, namespace, officer_name(found, wishes))
    return found, installed, OfficerRecord.from_api(body) if body else None
