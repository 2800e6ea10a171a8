"""No command or manifest gets into the manual without a test that runs it."""

import ast

from tests.support.commands import ROOT
from tests.support.manual import blocks, find

NOT_COMMANDS = ("text", "json", "mermaid")
EXEMPT = {("README.md", "make test"): "it is this suite, and `make demo`; .ci/run runs both"}


def taken_by_tests():
    """The page and words of each call of `from_page`."""
    for path in [*ROOT.glob("tests/**/test_*.py"), *ROOT.glob("e2e/**/test_*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(ast.Name("from_page"), [ast.Constant(page), ast.Constant(words), *_]):
                    yield page, words


def test_every_block_is_run_by_a_test_or_exempt():
    run, exempt = ({find(*place) for place in places} for places in (taken_by_tests(), EXEMPT))
    assert {block for block in blocks() if block.language not in NOT_COMMANDS} - run == exempt
