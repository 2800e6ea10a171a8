"""-o json and -o yaml."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from officer_operator.cli import terminal

F = TypeVar("F", bound=Callable[..., Any])


def output_option(help: str, *others: str) -> Callable[[F], F]:
    formats = click.Choice(["json", "yaml", *others], case_sensitive=False)
    return click.option("-o", "--output", type=formats, help=help)


def show(value: object, output: str) -> None:
    import json

    import msgspec

    from officer_operator.kube.manifests import to_yaml

    plain = msgspec.to_builtins(value)
    terminal.write(json.dumps(plain, indent=2) + "\n" if output == "json" else to_yaml(plain))
