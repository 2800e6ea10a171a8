"""The manual keeps up with the code."""

import re

import pytest

from docs import generate
from officer_operator.controller.reasons import OUTLOOKS
from tests.support.commands import ROOT
from tests.support.manual import PAGES


@pytest.mark.parametrize("name", ["cli.md", "resources.md", "limits.md"])
def test_a_generated_page_is_current(name):
    assert (generate.FOLDER / name).read_text("utf-8") == generate.pages()[name], "run `make docs`"


def test_every_reason_has_a_row_in_troubleshooting():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "operator").rglob("*.py"))
    named = re.findall(r'(?:Verdict|_not_applied)\(\s*"(\w+)"', source)
    rows = re.findall(r"^\| `(\w+)`", (ROOT / "docs/troubleshooting.md").read_text("utf-8"), re.MULTILINE)
    assert {*OUTLOOKS, *named} - set(rows) == set()


def test_every_metric_has_a_row(operator):
    names = re.findall(r"^# TYPE muster_officer_(\w+)", operator.metrics(), re.MULTILINE)
    page = (ROOT / "docs/metrics.md").read_text("utf-8")
    assert len(names) > 5 and [name for name in names if f"`{name}" not in page] == []


def test_every_link_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}

    broken = [
        (page.name, path, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
        if not (target := page.parent / path if path else page).exists()
        or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_make_target_exists():
    named = {
        name
        for page in PAGES
        for name in re.findall(r"(?:`|^)make ([a-z2-]+)", page.read_text("utf-8"), re.M)
    }
    assert named - set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)) == set()
