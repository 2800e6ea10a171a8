"""officerctl logs: an item's transcript, from the bundled HQ."""

import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from officer_operator.cli import terminal
from officer_operator.cli.cluster import Target, cluster_options
from officer_operator.cli.hq_options import api_url, credential
from officer_operator.errors import OfficerError

if TYPE_CHECKING:
    from officer_operator.hq.client import Client, Reader
    from officer_operator.kube.item_lookup import Located
    from officer_operator.wire.viewer import StoredEvent

QUIET_SECONDS = 5


@click.command()
@click.argument("item")
@click.option("-f", "--follow", is_flag=True, help="Print events as they arrive, until the claim is over.")
@click.option(
    "--tail", type=click.IntRange(min=-1), default=-1, metavar="N", help="Only the last N; -1 is all."
)
@click.option(
    "--kind", "kinds", multiple=True, metavar="KIND", help="Only these, such as user,assistant or error."
)
@click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json", "yaml"], case_sensitive=False),
    default="text",
    help="json is one event a line.",
)
@click.option("--officer", metavar="ID", help="The officer's id; with a cluster, its name will do.")
@click.option(
    "--hq-url",
    envvar="HQ_URL",
    callback=api_url,
    metavar="URL",
    help="The HQ to send the password to. Default: the Officer's, if it is local or you confirm it.",
)
@click.option("--seat", is_flag=True, help="ITEM is the id of a session that seat-sync uploaded.")
@click.option(
    "--password-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Holds the viewers' password. Default: HQ_VIEWER_PASSWORD, else it is asked for.",
)
@cluster_options
def command(
    target: Target,
    item: str,
    follow: bool,
    tail: int,
    kinds: tuple[str, ...],
    output: str,
    officer: str | None,
    hq_url: str | None,
    seat: bool,
    password_file: Path | None,
) -> None:
    """Show an item's transcript from the bundled HQ.

    ITEM is a ClaimedItem's name or an item's id. With both --hq-url and --officer, no cluster is needed.
    """
    from officer_operator.hq.client import Reader
    from officer_operator.wire.viewer import transcript_path

    def locate() -> "Located":
        from officer_operator.kube.item_lookup import locate

        return target.run(lambda cluster, namespace: locate(cluster, namespace, item, officer))

    # An id always has a colon, and an Officer's name never does.
    if hq_url and officer and ":" in officer:
        found, url, officer_id, item_id = None, hq_url, officer, item
    else:
        found = locate()
        url, officer_id, item_id = hq_url or found.hq_url, found.officer_id, found.item_id
    client = _bundled(url)
    path = transcript_path(officer_id, "seats" if seat else "items", item_id)
    reader = Reader(
        client,
        _password(password_file, url, chosen=bool(hq_url) or _is_local(url)),
        path,
        ",".join(kinds).lower(),
    )
    if tail >= 0:
        reader.skip_to_last(tail)
    printed = _print(reader.pages(), output)
    if follow and not (found and found.over):
        _follow(reader, output, is_over=lambda: bool(found and found.claims) and locate().over)
    elif not (printed or kinds or tail == 0):
        if not (found and found.claims):
            raise OfficerError(f"HQ holds no events of {item_id} under {officer_id}")
        terminal.warn(f"HQ holds no events of {item_id}: `officerctl status` says why")


def _bundled(url: str) -> "Client":
    from officer_operator.hq.client import Client, HqError

    client = Client(url)
    try:
        client.require_bundled()
    except HqError as error:
        address = urlsplit(url)
        match (address.hostname or "").split("."):
            case [service, namespace, "svc", *_] if not error.status:
                forward = f"kubectl -n {namespace} port-forward service/{service} 8080:{address.port or 80}"
                raise OfficerError(
                    f"{url} is inside the cluster: if it is your HQ, run `{forward}`,"
                    " and add --hq-url http://127.0.0.1:8080"
                ) from None
        raise
    return client


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def _password(file: Path | None, url: str, *, chosen: bool) -> str:
    """It reads every officer, so whoever writes an Officer does not get to say where it goes."""
    password = credential(file, "HQ_VIEWER_PASSWORD")
    can_ask = sys.stdin.isatty() and (chosen or sys.stderr.isatty())
    if not password:
        if can_ask and not file:
            return str(click.prompt(f"Password for {url}", hide_input=True, err=True)).strip()
        raise OfficerError(
            "no password: `officerctl hq password` prints it, for HQ_VIEWER_PASSWORD or --password-file"
        )
    if chosen or (can_ask and click.confirm(f"Send the password to {url}, as the Officer says?", err=True)):
        return password
    raise OfficerError(
        f"the password was not sent, since only the Officer names {url}:"
        f" if that is your HQ, add --hq-url {url} or set HQ_URL"
    )


def _follow(reader: "Reader", output: str, is_over: Callable[[], bool]) -> None:
    from officer_operator.hq.client import HqError

    lost = over = False
    while True:
        try:
            printed = _print(reader.pages(wait=0 if over else QUIET_SECONDS), output)
        except HqError as error:
            if not error.passing:
                raise
            if not lost:
                terminal.warn(f"{error}; trying again")
            lost = True
            time.sleep(1)
            continue
        if over:  # it was read once more after the claim's end, so the tail is printed
            return
        lost = False
        try:
            over = not printed and is_over()
        except OfficerError:
            continue  # HQ can be followed while the API server is away


def _print(pages: Iterable[list["StoredEvent"]], output: str) -> bool:
    import msgspec

    printed, colour = False, terminal.wants_colour()
    for events in pages:
        printed = True
        if output == "json":
            sys.stdout.buffer.write(terminal.harmless_json(msgspec.json.Encoder().encode_lines(events)))
            sys.stdout.buffer.flush()
        elif output == "yaml":
            terminal.write("".join(f"---\n{msgspec.yaml.encode(event).decode()}" for event in events))
        else:
            lines = (terminal.format_event(one.kind, one.text, one.at, colour=colour) for one in events)
            terminal.write("".join(f"{line}\n" for line in lines))
    return printed
