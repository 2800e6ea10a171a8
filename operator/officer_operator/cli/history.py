"""officerctl history: transcripts that their harnesses will delete, kept redacted."""

import click

from officer_operator.cli import history_browse, history_ingest, history_migrate


@click.group(
    commands=[history_ingest.command, history_migrate.command, history_browse.list_, history_browse.show]
)
def command() -> None:
    """Keep old transcripts in a redacted store, by repository."""
