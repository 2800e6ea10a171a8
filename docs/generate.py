"""Writes the reference pages from the commands, the models and the other pages. `make docs` runs it."""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from officer_operator.api import crds
from officer_operator.api.names import API_VERSION
from officer_operator.cli.main import SECTIONS, main

FOLDER = Path(__file__).parent
NOTICE = "<!-- Written by `make docs` from {}. Change that, not this page. -->"
CLI_OPENING = """\
`officerctl` is also installed as `kubectl-officer`, so `kubectl officer status` works too.

| Habit | Here |
|---|---|
| `-n`, `--context`, `--kubeconfig`, `KUBECONFIG` | As in kubectl, before or after the command's name |
| Exit status | 0 on success, 1 on a failure, with one line that names the cause, and 2 on a wrong command line |
| Colour | Only on a terminal, and never with `NO_COLOR` set |
| Durations of `--lease` and `--timeout` | Such as `90s`, `5m` or `1h30m`. A bare number is seconds |

Completion covers commands and flags, and the names of officers, instances and open items:

```sh
eval "$(_OFFICERCTL_COMPLETE=bash_source officerctl)"    # in ~/.bashrc
eval "$(_OFFICERCTL_COMPLETE=zsh_source officerctl)"     # in ~/.zshrc, after compinit
_OFFICERCTL_COMPLETE=fish_source officerctl | source     # in ~/.config/fish/config.fish
```

kubectl's own completion covers `kubectl officer`, through `kubectl_complete-officer` on the `PATH`."""
RESOURCES_OPENING = f"""\
Both are namespaced, in `{API_VERSION}`. `kubectl explain` shows the same text. [Claims](claims.md) says how they
work together, and [troubleshooting](troubleshooting.md) what each condition's reason means."""


def pages() -> dict[str, str]:
    return {
        name: "\n\n".join(parts) + "\n"
        for name, parts in (("cli.md", _cli()), ("resources.md", _resources()), ("limits.md", _limits()))
    }


def _limits() -> Iterator[str]:
    yield from ("# Limits", NOTICE.format("the last section of each page"))
    for page in sorted(FOLDER.glob("*.md")):
        text = page.read_text("utf-8")
        if found := re.search(r"^## Limits\n(.*?)(?=^## |\Z)", text, re.MULTILINE | re.DOTALL):
            yield f"## [{text.splitlines()[0].removeprefix('# ')}]({page.name})"
            yield found[1].strip().replace("](#", f"]({page.name}#")


def _prose(text: str) -> str:
    """Help is plain text, in which only backticks are markup."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"[<*~\[]", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (titles, *rows)]
    return "\n".join([f"| {lines[0]} |", "|---" * len(titles) + "|", *(f"| {line} |" for line in lines[1:])])


def _cli() -> Iterator[str]:
    yield from ("# Commands", NOTICE.format("the commands' help"), CLI_OPENING)
    summaries = {name: summary for section in SECTIONS.values() for name, summary in section.items()}
    yield _table(
        ("Command", "Does"), ((f"[`{name}`](#officerctl-{name})", does) for name, does in summaries.items())
    )
    yield from _subcommands(click.Context(main, info_name="officerctl"))


def _subcommands(parent: click.Context) -> Iterator[str]:
    group = parent.command
    if not isinstance(group, click.Group):
        return
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        if command and not command.hidden:
            context = click.Context(command, parent, name)
            yield from _command(context)
            yield from _subcommands(context)


def _command(context: click.Context) -> Iterator[str]:
    command = context.command
    yield f"## {context.command_path}"
    yield f"```text\n{' '.join([context.command_path, *command.collect_usage_pieces(context)])}\n```"
    for paragraph in filter(None, inspect.cleandoc(command.help or "").split("\n\n")):
        yield f"```text{paragraph[1:]}\n```" if paragraph.startswith("\b") else _prose(paragraph)
    if options := [one for one in command.params if isinstance(one, click.Option) and not one.hidden]:
        yield _table(("Flag", "Default", "Meaning"), (_option(one, context) for one in options))


def _option(option: click.Option, context: click.Context) -> tuple[str, str, str]:
    value = "" if option.is_flag else f" {option.make_metavar(context)}"
    default = option.show_default if isinstance(option.show_default, str) else option.default
    has_default = type(default) in (str, int, float) and default != ""
    variable = f" Also `{option.envvar}`." if option.envvar else ""
    flags = ", ".join([*option.opts, *option.secondary_opts])
    return f"`{flags}{value}`", f"`{default}`" if has_default else "", _prose(option.help or "") + variable


def _resources() -> Iterator[str]:
    yield from (
        "# Resources",
        NOTICE.format("the models in operator/officer_operator/api"),
        RESOURCES_OPENING,
    )
    for definition in crds.definitions():
        names, schema = (
            definition["spec"]["names"],
            definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"],
        )
        short = ", ".join(f"`{name}`" for name in names["shortNames"])
        yield from (f"## {names['kind']}", f"{_prose(schema['description'])} Short for kubectl: {short}.")
        for part in ("spec", "status"):
            fields = list(_fields(part, schema["properties"][part]))
            yield f"### {names['kind']} {part}"
            yield _table(("Field", "Type", "Default", "Meaning"), (_field(*one) for one in fields[1:]))
            rules = [
                (f"`{path}`", _prose(rule["message"]))
                for path, node, _ in fields
                for rule in node.get("items", node).get("x-kubernetes-validations", ())
            ]
            if rules:
                yield _table(("At", "The API server refuses it with"), rules)


def _fields(path: str, node: crds.Schema, required: bool = False) -> Iterator[tuple[str, crds.Schema, bool]]:
    yield path, node, required
    holder, path = (node["items"], f"{path}[]") if "items" in node else (node, path)
    for name, field in holder.get("properties", {}).items():
        yield from _fields(f"{path}.{name}", field, name in holder.get("required", ()))


def _field(path: str, node: crds.Schema, required: bool) -> tuple[str, str, str, str]:
    default = f"`{json.dumps(node['default'])}`" if "default" in node else "required" * required
    return f"`{path.partition('.')[2]}`", _type(node), default, _prose(node.get("description", ""))


def _type(node: crds.Schema) -> str:
    if "enum" in node:
        return ", ".join(f"`{value}`" for value in node["enum"])
    if "items" in node:
        most = f"up to {node['maxItems']} " if "maxItems" in node else ""
        return f"list of {most}{_type(node['items'])}s"
    if "additionalProperties" in node:
        return f"map of {_type(node['additionalProperties'])}s"
    return "time" if node.get("format") == "date-time" else str(node.get("type", "integer or string"))


if __name__ == "__main__":
    for file_name, text in pages().items():
        (FOLDER / file_name).write_text(text, "utf-8")
