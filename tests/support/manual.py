"""The manual's code blocks, as they stand on its pages now."""

import re
from typing import NamedTuple

from tests.support.commands import ROOT

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    page: str
    language: str
    text: str

    def commands(self):
        """Each with what the page shows as its output, which only a console block does."""
        text = self.text.replace("\\\n", "")
        if self.language == "console":
            return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)
        return [(line, "") for line in text.splitlines() if line.strip()]


def blocks():
    return [Block(page.name, *found) for page in PAGES for found in _FENCED.findall(page.read_text("utf-8"))]


def find(page, words):
    found = [block for block in blocks() if block.page == page and words in block.text]
    assert len(found) == 1, f"{page} has {len(found)} blocks with {words!r}"
    return found[0]


def from_page(page, words, own=None):
    """The block that holds these words, with the reader's own values in place of the page's."""
    block = find(page, words)
    text = block.text
    for theirs, ours in (own or {}).items():
        assert theirs in text, f"{theirs!r} is no longer in this block of {page}"
        text = text.replace(theirs, str(ours))
    assert "example.com" not in text, "give something on loopback in place of the example's host"
    return block._replace(text=text)
