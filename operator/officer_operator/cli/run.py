import os
import re
import socket

import click

from officer_operator.cli.cluster import context_option, kubeconfig_option
from officer_operator.cli.options import log_level


def _parse_grants(
    ctx: click.Context, param: click.Parameter, values: tuple[str, ...]
) -> list[tuple[str, ...]]:
    matches = [re.fullmatch(r"([^/=]+)/([^/=]+)=([^/=]+)", value) for value in values]
    if not all(matches):
        raise click.BadParameter("expected NAMESPACE/OFFICER=PATTERN, such as team/release=agent-*")
    return [match.groups() for match in matches if match]


@click.command("run")
@click.option(
    "-n", "--namespace", "namespaces", multiple=True, metavar="NAME", help="Watch only this one. Repeatable."
)
@click.option(
    "--metrics-port", type=click.IntRange(0, 65535), default=8080, help="For /metrics, /healthz and /readyz."
)
@click.option(
    "--grant",
    "grants",
    multiple=True,
    callback=_parse_grants,
    metavar="NAMESPACE/OFFICER=PATTERN",
    help="Let that Officer reach pods in the namespaces that match. Repeatable.",
)
@click.option(
    "--fence-seconds",
    type=click.FloatRange(0),
    default=60.0,
    help="Wait out pod creations before a schema is raised.",
)
@click.option(
    "--finished-ttl",
    type=click.FloatRange(0),
    default=86400.0,
    metavar="SECONDS",
    help="Keep the finished claims that the operator or officerctl made for this long.",
)
@click.option(
    "--hq-poll-seconds", type=click.FloatRange(1), default=10.0, help="How often `claims: HQ` asks HQ."
)
@click.option(
    "--lease-namespace", metavar="NAME", help="Where replicas keep their Leases. Default: the operator's own."
)
@context_option
@kubeconfig_option
@log_level
def command(
    namespaces: tuple[str, ...],
    metrics_port: int,
    grants: list[tuple[str, str, str]],
    fence_seconds: float,
    finished_ttl: float,
    hq_poll_seconds: float,
    lease_namespace: str | None,
    context: str | None,
    kubeconfig: str | None,
    log_level: str,
) -> None:
    """Run the operator, in a cluster or on KUBECONFIG."""
    import gc
    import resource

    import uvloop

    from officer_operator import logs
    from officer_operator.controller import app
    from officer_operator.controller.settings import Grant, Settings

    logs.configure(log_level)
    # Each pod takes a socket, and the usual soft limit is 1,024.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 1 << 20), most_files))
    gc.freeze()  # the imported libraries are most of the heap, and need no collecting
    # A full collection stalls 1,000 pods for 0.2 s, and nearly all cycles are kopf's, which die young.
    gc.set_threshold(2000, 2, 30)

    pod_name = os.environ.get("POD_NAME")
    in_cluster = "KUBERNETES_SERVICE_HOST" in os.environ
    settings = Settings(
        # A replica that restarts in place takes up its old Lease, and with it its old share.
        identity=pod_name or f"{socket.gethostname()}:{metrics_port or os.getpid()}",
        namespaces=tuple(dict.fromkeys(namespaces)),
        lease_namespace=lease_namespace or (None if in_cluster else min(namespaces, default=None)),
        grants=tuple(Grant(*grant) for grant in grants),
        metrics_port=metrics_port,
        fence_seconds=fence_seconds,
        finished_ttl=finished_ttl,
        hq_poll_seconds=hq_poll_seconds,
    )
    uvloop.run(app.run(settings, kubeconfig, context))
