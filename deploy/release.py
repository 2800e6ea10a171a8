"""Installs or upgrades the Helm release."""

from pathlib import Path

from deploy.image import Name
from deploy.programs import ROOT, helm, run

NAME = NAMESPACE = "officer-operator"
CHART = ROOT / "charts" / "officer-operator"


def install(image: Name, *flags: object, chart: Path = CHART) -> str:
    """Returns Helm's notes once the release is ready. A later flag wins over ours."""
    return run(
        helm(),
        "upgrade",
        "--install",
        NAME,
        chart,
        f"--namespace={NAMESPACE}",
        "--create-namespace",
        "--reset-then-reuse-values",  # or a second run would undo the values that the first was given
        f"--set-string=image.repository={image.repository},image.tag={image.tag},image.digest=",
        "--wait",
        *flags,
    )
