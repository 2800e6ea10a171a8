"""What `make image`, `make kind-up` and `make deploy` run."""

import sys

import click

from deploy import release
from deploy.cluster import Kind
from deploy.image import LOCAL, Builder, Name
from deploy.programs import docker_runs
from officer_operator.errors import OfficerError

base = click.option("--base", envvar="BASE", help="The base image.")
platform = click.option("--platform", envvar="PLATFORM", help="The nodes' platform, such as linux/amd64.")
helm_flags = click.argument("helm_flags", nargs=-1)


@click.group()
def steps() -> None:
    """Build the image and install the chart."""


@steps.command()
@click.option("--image", envvar="IMAGE", default=LOCAL)
@base
@platform
def image(image: str, base: str | None, platform: str | None) -> None:
    """Build the image."""
    click.echo(f"Built {image}, also named {Builder.at_hand().build(image, base, platform=platform)}")


@steps.command("kind-up")
@base
@helm_flags
def kind_up(base: str | None, helm_flags: tuple[str, ...]) -> None:
    """Build, load and install on kind, with the bundled HQ."""
    if not docker_runs():
        raise OfficerError("kind needs a running Docker engine. `make demo` needs none")
    builder, cluster = Builder.at_hand(), Kind(release.NAME)
    built = builder.build(LOCAL, base)
    cluster.up()
    cluster.load(builder, built, LOCAL)
    click.echo(
        release.install(built, f"--kube-context={cluster.context}", "--set=hq.enabled=true", *helm_flags)
    )


@steps.command()
@click.option("--image", envvar="IMAGE")
@base
@platform
@helm_flags
def deploy(image: str | None, base: str | None, platform: str | None, helm_flags: tuple[str, ...]) -> None:
    """Build, push and install on the current context's cluster."""
    if not image:
        raise OfficerError("name an image that your cluster can pull: make deploy IMAGE=REGISTRY/NAME:TAG")
    builder = Builder.at_hand()
    built = builder.build(image, base, platform=platform)
    for name in (Name.parse(image), built):
        builder.push(name)
    click.echo(release.install(built, *helm_flags))


if __name__ == "__main__":
    try:
        steps()
    except OfficerError as error:
        sys.exit(f"Error: {error}")
