"""`officerctl redact`, and the stream behind it."""

import os
import subprocess

import pytest

from officer_operator.redact import Pattern, Redactor
from officer_operator.redact.stream import Stream
from tests.support.commands import OFFICERCTL, officerctl
from tests.support.secrets import Draw, leaks, pem, planted

draw = Draw(13)
TOKEN = "ghp_" + draw.chars(36)
VALUE = "plum-orchard-lantern"


def test_clean_input_comes_out_byte_for_byte():
    data = b"\xef\xbb\xbfone\r\n\r\ntwo \xff\xfe\n\xff\n \x1b[1m\0 caf\xc3\xa9\n" * 40_000 + b"no newline"
    assert subprocess.run([*OFFICERCTL, "redact"], input=data, capture_output=True, check=True).stdout == data


def test_every_class_is_masked():
    plants = planted()
    result = officerctl("redact", input="\n\n".join(plant.text for plant in plants))
    assert result.stdout.count("[redacted:") >= len(plants)
    assert [plant.kind for plant in plants if leaks(plant.secret, result.stdout)] == []


def test_values_come_from_files_folders_and_variables(tmp_path):
    (tmp_path / "mounted" / "..data").mkdir(parents=True)
    (tmp_path / "mounted" / "key").write_text(VALUE + "\n")
    (tmp_path / ".env").write_text("\ufeffDB_PASSWORD=quiet-river-stone\r\n")
    result = officerctl(
        *("redact", "--value-file", tmp_path / "mounted", "--value-file", tmp_path / ".env"),
        *("--value-env", "KNOWN", "--pattern", "id=TK-[0-9]+", "--pattern", r"\d{4}"),
        input=f"{VALUE} quiet-river-stone heron id=TK-1 2027\n",
        env={**os.environ, "KNOWN": "heron"},
    )
    assert result.stdout == "[redacted:value] " * 3 + "[redacted:pattern] [redacted:pattern]\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pattern", "("], "missing )"),
        (["--value-env", "NOT_SET"], "not set"),
        (["--value-file", "no"], "exist"),
    ],
)
def test_a_bad_option_stops_it_before_any_output(options, cause):
    result = officerctl("redact", *options, input="text\n")
    assert result.returncode and not result.stdout
    assert cause in result.stderr and "Traceback" not in result.stderr


def test_a_live_pipe_gets_each_line_at_once_and_no_line_of_a_key():
    _, body, text = pem(draw, size=100)
    output = ""
    pipe = subprocess.PIPE
    with subprocess.Popen([*OFFICERCTL, "redact"], stdin=pipe, stdout=pipe, text=True, bufsize=1) as process:
        for line in f"hello\n{text}bye\n".splitlines(keepends=True):
            process.stdin.write(line)
            output += process.stdout.readline()
    assert output.startswith("hello\n") and output.endswith("KEY-----\nbye\n")
    assert not leaks(body, output, piece=4)


def test_a_pause_inside_a_line_gives_nothing_of_it_away():
    stream = Stream(Redactor())
    assert stream.feed(f"one\n{TOKEN[:12]}".encode()) + stream.pause() == b"one\n"
    assert stream.feed(TOKEN[12:].encode()) + stream.close() == b"[redacted:github-pat]"


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_no_secret_slips_between_blocks_and_little_is_held_back(gap):
    key = pem(draw)
    unit = gap.join(
        [TOKEN, VALUE, "TK-123456789", key.text.replace("\n", gap), "plain words", "and so on " * 99, ""]
    )
    data = unit.encode() * 1500
    stream = Stream(Redactor([VALUE], [Pattern("ticket", "TK-[0-9]{9}")]))
    early = b"".join(stream.feed(data[at : at + 70_001]) for at in range(0, len(data), 70_001)).decode()
    output = early + stream.close().decode()
    assert early.count("plain words") > 0 and output.count("plain words") == 1500
    assert not any(leaks(secret, output) for secret in (TOKEN, VALUE, "123456789", key.secret))
