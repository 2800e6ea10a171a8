import gc

import click

from officer_operator.cli.cluster import Target, context_option, kubeconfig_option


@click.command("check")
@click.argument("paths", nargs=-1, metavar="[PATH... | -]")
@click.option("--cluster", is_flag=True, help="Check what is in the cluster, in place of files.")
@click.option(
    "--upgrade", is_flag=True, help="With --cluster: only what would stop working under this release."
)
@click.option(
    "-n",
    "--namespace",
    "namespaces",
    metavar="NAME",
    multiple=True,
    help="For files: that of objects which name none. With --cluster: only these, not all.",
)
@context_option
@kubeconfig_option
def command(
    paths: tuple[str, ...],
    cluster: bool,
    upgrade: bool,
    namespaces: tuple[str, ...],
    context: str | None,
    kubeconfig: str | None,
) -> None:
    """Validate Officers and ClaimedItems, and that no workload is too old for its config.

    A PATH is a YAML or JSON file, a folder of them, or - for standard input. Files need no cluster. Exits
    with 1 on a fault.

    \b
      officerctl check manifests/
      kustomize build overlays/prod | officerctl check -
    """
    if bool(paths) == cluster:
        raise click.UsageError("give either paths (- for standard input) or --cluster")
    if paths and (upgrade or len(namespaces) > 1):
        raise click.UsageError("--upgrade and a second --namespace go with --cluster")

    gc.disable()  # manifests hold no cycles, and looking for some costs a third of the time
    from officer_operator.check.report import check

    if cluster:
        from officer_operator.check import live

        read = live.read_in_force if upgrade else live.read
        report = check(Target(kubeconfig, context, None).run(lambda api, _: read(api, namespaces)))
    else:
        from officer_operator.check import files

        report = check(files.read(paths, "".join(namespaces)))
        if not report.objects and not report.findings:
            click.echo("warning: the input holds no Kubernetes object: did what made it fail?", err=True)
    for finding in report.findings:
        click.echo(finding)
    click.echo(report.summary)
    raise SystemExit(1 if report.faults else 0)
