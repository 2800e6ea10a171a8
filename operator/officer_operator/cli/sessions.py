"""officerctl sessions: agents' sessions on this machine, over SSH or in a pod."""

import functools
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, Final

import click

from officer_operator.cli import terminal
from officer_operator.cli.cluster import Target, cluster_options
from officer_operator.transcript.harnesses import HARNESSES
from officer_operator.transcript.hosts.catalog import Catalog
from officer_operator.transcript.hosts.host import Host
from officer_operator.transcript.hosts.local import LocalHost
from officer_operator.transcript.hosts.source import Source
from officer_operator.transcript.hosts.ssh import process_host, ssh_command
from officer_operator.transcript.view.database_pages import DatabasePager
from officer_operator.transcript.view.entries import MAX_ENTRIES
from officer_operator.transcript.view.pages import Pager

_POLL_SECONDS: Final = 0.25

Command = Callable[..., None]


class _ListByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        if bare and not self.commands.keys() & args:
            args = ["list", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_ListByDefault)
def command() -> None:
    """List, show and follow sessions on a host or in a pod, redacted.

    SESSION is an id, the start of one, or a file's path. Without it, the newest session is read.
    """


def _on_a_host(action: Command) -> Command:
    """Adds the options that name a host, connects, and passes its `catalog`."""

    @click.option("--ssh", metavar="DESTINATION", help="Read through your own ssh and its config.")
    @click.option("--ssh-config", metavar="FILE", help="In place of ~/.ssh/config.")
    @click.option("--pod", metavar="NAME", help="Read through the Kubernetes API.")
    @click.option("-c", "--container", metavar="NAME", help="Default: as kubectl exec picks it.")
    @cluster_options
    @click.option(
        "--harness", type=click.Choice(list(HARNESSES), case_sensitive=False), help="Only this one."
    )
    @click.option("--root", metavar="DIR", help="The harness's folder on the host, such as ~/.claude.")
    @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
    @functools.wraps(action)
    def connected(
        ssh: str | None,
        ssh_config: str | None,
        pod: str | None,
        container: str | None,
        target: Target,
        harness: str | None,
        root: str | None,
        **rest: Any,
    ) -> None:
        if ssh is None and pod is None:
            root = root and os.path.expanduser(root)
            if rest.get("session") and os.path.isfile(rest["session"]):
                rest["session"] = os.path.abspath(rest["session"])
        with _connect(ssh, ssh_config, pod, container, target) as host:
            harnesses = [HARNESSES[harness]] if harness else list(HARNESSES.values())
            action(catalog=Catalog(host, harnesses, root or None), **rest)

    return connected


def _connect(
    ssh: str | None, ssh_config: str | None, pod: str | None, container: str | None, target: Target
) -> AbstractContextManager[Host]:
    if ssh is not None and pod is not None:
        raise click.UsageError("give --ssh or --pod, not both")
    if ssh is None and ssh_config:
        raise click.UsageError("--ssh-config needs --ssh")
    if pod is None and (container or target.namespace or target.context or target.kubeconfig):
        raise click.UsageError("--container, --namespace, --context and --kubeconfig need --pod")
    if ssh is not None:
        return process_host(ssh, ssh_command(ssh, ssh_config))
    if pod is not None:
        from officer_operator.kube.pod_host import pod_host

        return pod_host(
            pod.removeprefix("pod/"), container, target.namespace, target.kubeconfig, target.context
        )
    return nullcontext(LocalHost())


def _reading(limit: int) -> Callable[[Command], Command]:
    def add(action: Command) -> Command:
        options = (
            click.argument("session", default=""),
            click.option(
                "--limit", type=click.IntRange(1, MAX_ENTRIES), default=limit, help="How many entries."
            ),
            click.option("--deliveries", is_flag=True, help="Include the receipts of channel deliveries."),
        )
        return functools.reduce(lambda decorated, option: option(decorated), options, _on_a_host(action))

    return add


@command.command("list")
@click.option("--limit", type=click.IntRange(1), help="Only this many.")
@_on_a_host
def list_sessions(catalog: Catalog, limit: int | None, as_json: bool) -> None:
    """List sessions, newest first."""
    from officer_operator.cli.sessions_output import Printer, local_time
    from officer_operator.forward.render import moment

    sessions = catalog.sessions()[:limit]
    printer = Printer(as_json=as_json)
    for reason in catalog.passed_over:
        terminal.warn(reason)
    ids = printer.cells([session.id for session in sessions])
    paths = printer.cells([f"{session.home}/{session.path}" for session in sessions])
    rows = list(zip(sessions, ids, paths, strict=True))
    if as_json:
        printer.json(
            [
                {
                    "harness": one.harness,
                    "id": id,
                    "modifiedAt": moment(one.modified),
                    "bytes": one.size,
                    "path": path,
                }
                for one, id, path in rows
            ]
        )
    elif rows:
        body = [(one.harness, id, local_time(one.modified), _size(one.size), path) for one, id, path in rows]
        printer.table([("HARNESS", "ID", "MODIFIED", "SIZE", "PATH"), *body])
    else:
        hint = "If they are elsewhere, give --root the harness's whole home, such as ~/.claude."
        click.echo(terminal.one_line(f"No sessions in {', '.join(catalog.homes())}. {hint}"), err=True)


@command.command()
@_reading(limit=50)
def show(catalog: Catalog, session: str, limit: int, deliveries: bool, as_json: bool) -> None:
    """Show the end of a session's live branch, and a cursor to go on from."""
    from officer_operator.cli.sessions_output import Printer

    tail = _pager(catalog, session, deliveries).tail(limit)
    Printer(as_json=as_json).page(tail)


@command.command()
@click.option("--cursor", required=True, help="From `show` or the page before.")
@_reading(limit=500)
def page(catalog: Catalog, session: str, cursor: str, limit: int, deliveries: bool, as_json: bool) -> None:
    """Show the entries that are new or changed since a cursor."""
    from officer_operator.cli.sessions_output import Printer

    changed = _pager(catalog, session, deliveries).after(cursor, limit)
    Printer(as_json=as_json).page(changed)


@command.command()
@click.option("--cursor", help="Go on from here, in place of showing the tail first.")
@_reading(limit=20)
def follow(
    catalog: Catalog, session: str, cursor: str | None, limit: int, deliveries: bool, as_json: bool
) -> None:
    """Show the end of a session, then each change as it happens."""
    from officer_operator.cli.sessions_output import Printer

    pager = _pager(catalog, session, deliveries)
    printer = Printer(as_json=as_json)
    latest = pager.after(cursor) if cursor else pager.tail(limit)
    with suppress(KeyboardInterrupt):
        printer.page(latest, following=True)
        while True:
            if not latest.more:
                time.sleep(_POLL_SECONDS)
            latest = pager.after(latest.cursor)
            if latest.entries or latest.removed or latest.reset:
                printer.page(latest, following=True)


def _pager(catalog: Catalog, session: str, deliveries: bool) -> Pager | DatabasePager:
    found = catalog.find(session)
    return Pager(found, deliveries=deliveries) if isinstance(found, Source) else DatabasePager(found)


def _size(count: float | None) -> str:
    if count is None:
        return "-"
    for unit in ("B", "KiB", "MiB"):
        if count < 1024:
            return f"{count:.0f} {unit}"
        count /= 1024
    return f"{count:.1f} GiB"
