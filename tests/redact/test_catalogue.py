"""The compiled rules and their cache."""

import os
import re
from pathlib import Path

import pytest

from officer_operator.redact import Redactor, catalogue
from officer_operator.redact.prefilter import Batch
from tests.support.commands import officerctl

SAMPLE = "password: hunter22"


@pytest.fixture
def compiled(monkeypatch):
    """Counts compilations, and spares their seconds by handing over the real result of an earlier one."""
    catalogue.shared()
    saved = catalogue.cache_file().read_bytes()
    calls = []
    monkeypatch.setattr(catalogue, "_compile_apart", lambda: calls.append(1) or saved)
    return calls


def test_the_rules_are_compiled_once(compiled, tmp_path):
    for _ in range(2):
        assert catalogue.load(tmp_path / "new" / "rules").prefilter.scan(Batch([SAMPLE.encode()]))
    assert len(compiled) == 1


@pytest.mark.parametrize(
    "spoil",
    [lambda path: path.write_bytes(path.read_bytes()[:-1] + b"?"), lambda path: path.chmod(0o666)],
    ids=["damaged", "writable by others"],
)
def test_a_doubtful_cache_is_replaced(compiled, tmp_path, spoil):
    catalogue.load(tmp_path / "rules")
    spoil(tmp_path / "rules")
    for _ in range(2):
        catalogue.load(tmp_path / "rules")
    assert len(compiled) == 2


def test_it_works_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    environment = {**os.environ, catalogue.CACHE_VARIABLE: str(tmp_path / "file" / "cache")}
    result = officerctl("redact", input=SAMPLE, env=environment)
    assert (result.stdout, result.stderr) == ("password: [redacted:credential]", "")


def test_every_vendors_shape_compiles_and_may_end_before_punctuation():
    shapes = catalogue.shared().shapes
    assert len(shapes) > 400
    for shape in shapes:
        assert list(shape.find(b"nothing")) == []
        assert not re.search(r"\[\\s;\]|\\x20;\]", shape.regex), shape.name


def test_a_shape_with_a_shorter_trigger_is_still_found():
    (shape,) = (shape for shape in catalogue.shared().shapes if shape.trigger != shape.regex.encode())
    token = "1827364550918273" + "|" + "k7Qm2Lp9Zr4Tb8Nc1Vd6Hs3Xw5Jf0"
    assert Redactor().redact(f"got {token}.") == f"got [redacted:{shape.name}]."


def test_no_expression_repeats_a_group_possessively():
    """Python before 3.11.5, such as Debian 12's, matches those wrongly."""
    sources = Path(catalogue.__file__).parent.rglob("*.py")
    assert [
        path.name for path in sources if re.search(r"[^\\…]\)(?:[*+]|\{[\d,]+\})\+", path.read_text())
    ] == []
