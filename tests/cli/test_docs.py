"""The manual keeps up with the code."""

import re

import pytest

from docs import generate
from officer_operator.controller.reasons import OUTLOOKS
from tests.support.commands import ROOT


@pytest.mark.parametrize("name", ["cli.md", "resources.md"])
def test_a_generated_page_is_current(name):
    assert (generate.FOLDER / name).read_text("utf-8") == generate.pages()[name], "run `make docs`"


def test_every_reason_has_a_row_in_troubleshooting():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "operator").rglob("*.py"))
    named = re.findall(r'(?:Verdict|_not_applied)\(\s*"(\w+)"', source)
    rows = re.findall(r"^\| `(\w+)`", (ROOT / "docs/troubleshooting.md").read_text("utf-8"), re.MULTILINE)
    assert {*OUTLOOKS, *named} - set(rows) == set()
