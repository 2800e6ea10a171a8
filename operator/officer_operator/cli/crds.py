from pathlib import Path

import click


@click.command("crds")
@click.option(
    "--directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Write one file for each into this folder instead.",
)
def command(directory: Path | None) -> None:
    """Print the CustomResourceDefinitions, for `kubectl apply -f -`."""
    from officer_operator.api import crds

    for definition in crds.definitions():
        if directory:
            (directory / f"{definition['spec']['names']['plural']}.yaml").write_text(crds.to_yaml(definition))
        else:
            click.echo(crds.to_yaml(definition), nl=False)
