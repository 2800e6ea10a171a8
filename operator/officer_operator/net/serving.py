"""An aiohttp application on a port, for the length of a block."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from officer_operator.errors import OfficerError
from officer_operator.net.causes import cause_of


@asynccontextmanager
async def listening(
    app: web.Application, host: str | None, port: int, flag: str, shutdown_seconds: float = 1
) -> AsyncIterator[tuple[str, int]]:
    """Gives the address that it got. `flag` is how the user chooses another."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=shutdown_seconds)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            raise OfficerError(
                f"cannot listen on {host or ''}:{port} ({cause_of(error)}): choose another with {flag}"
            ) from None
        yield runner.addresses[0][:2]
    finally:
        await runner.cleanup()
