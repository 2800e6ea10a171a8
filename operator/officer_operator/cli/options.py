"""Options that several commands share."""

from urllib.parse import urlsplit

import click


def parse_listen(ctx: click.Context, param: click.Parameter, value: str) -> tuple[str | None, int]:
    """HOST:PORT as a pair. No host means every interface."""
    try:
        address = urlsplit(f"//{value}")
        if address.port is not None:
            return address.hostname, address.port
    except ValueError:
        pass
    raise click.BadParameter(f"{value!r} is not HOST:PORT, such as 127.0.0.1:8080 or :8080")


log_level = click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="info",
    help="The least severe messages to log.",
)
