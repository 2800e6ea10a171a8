"""The entry point. A subcommand's module is imported only when it runs, which keeps start-up short."""

import importlib
from typing import Any

import click

from officer_operator.errors import OfficerError

SECTIONS = {
    "Daily work": {
        "status": "Show officers, instances and items, and why any is stuck.",
        "claim": "Start forwarding an instance's work to an item.",
        "complete": "End a claim, and wait until its tail is at HQ.",
        "release": "Give up a claim, and wait until its tail is at HQ.",
        "logs": "Show an item's transcript from the bundled HQ.",
    },
    "Setting up": {
        "demo": "Run all of it on a local control plane.",
        "init": "Print what an existing workload needs to be watched.",
        "check": "Validate manifests and their schema order.",
        "crds": "Print the CustomResourceDefinitions.",
    },
    "Transcripts": {
        "read": "Print a transcript file, redacted.",
        "redact": "Mask secrets from standard input to standard output.",
        "sessions": "List, show and follow sessions on a host or in a pod.",
        "subagents": "List a session's sub-agents.",
        "seat-sync": "Upload a session to the bundled HQ, as a Claude hook.",
        "history": "Keep old transcripts in a redacted store.",
    },
    "Servers": {
        "run": "Run the operator.",
        "ccd": "Serve an agent's transcript, as its sidecar.",
        "hq": "Run the bundled HQ.",
    },
}
COMMANDS = [name for section in SECTIONS.values() for name in section]


_CLUSTER_FLAGS = ("-n", "--namespace", "--context", "--kubeconfig")


class LazyGroup(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """kubectl takes its cluster flags before the command too."""
        count = 0
        while count < len(args) and args[count].partition("=")[0] in _CLUSTER_FLAGS:
            count += 1 if "=" in args[count] else 2
        end = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, [*args[count:end], *args[:count], *args[end:]])

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"{__package__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(list(commands.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OfficerError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click exits quietly
        except OSError as error:
            cause = error.strerror or type(error).__name__
            raise click.ClickException(f"{error.filename}: {cause}" if error.filename else cause) from None


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="officer-operator")
def main() -> None:
    """See what coding agents are doing in Kubernetes."""
