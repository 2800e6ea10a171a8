"""Lengths of time, spelled as kubectl spells them."""

import re
from typing import Final

import click

_UNITS: Final = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_PART: Final = r"([0-9]{1,9}(?:\.[0-9]+)?)(ms|[dhms])"
_MAX_DAYS: Final = 3650


def parse(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    """In seconds, which is also what a bare number means."""
    if value is None:
        return None
    text = value.strip() + "s" * value.strip().replace(".", "").isdigit()
    if re.fullmatch(f"({_PART})+", text):
        seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
        if seconds <= _MAX_DAYS * _UNITS["d"]:
            return seconds
    raise click.BadParameter(f"{value!r} is not a duration of up to {_MAX_DAYS}d, such as 90s, 5m or 1h30m")


def spelled(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    unit = next((unit for unit in "dhm" if seconds >= 2 * _UNITS[unit]), "s")
    return f"{int(max(0, seconds) // _UNITS[unit])}{unit}"
