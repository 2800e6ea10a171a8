import base64
import json
import random
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from officer_operator.history import scrub
from officer_operator.history.config import Config
from officer_operator.history.personal import Person
from officer_operator.history.scrub import Scrubber
from tests.history.world import configure, git, noise, token
from tests.support.commands import officerctl
from tests.support.transcripts import Claude, jsonl

PERSON = Person(("/srv/people/mk", "/root"), ("Maria Kowalski",), ("mkowalski",), ("mk@intranet",))
PASSWORD = noise(14, 1)


@pytest.fixture(scope="module")
def scrubber():
    return Scrubber(Config(patterns=(("staff", r'"badge":\s*\d+'), ("account", r"\b77\d{6}\b"))), PERSON)


def clean(scrubber, value):
    return json.loads(scrubber.scrub(jsonl(value if isinstance(value, bytes) else {"v": value}), []).body)[
        "v"
    ]


def test_a_calls_argument_is_masked_by_its_name(scrubber):
    call = Claude().call("mcp__db__login", {"password": PASSWORD, "user": "bob"})
    assert PASSWORD.encode() not in scrubber.scrub(jsonl(call), []).body


def test_redacts_under_the_destinations_own_configuration(world, monkeypatch):
    other = world.repository("other")
    configure(
        world.repo, "pii.json", {"patterns": {"ours": {"regex": "apple-[0-9]+", "case_insensitive": True}}}
    )
    configure(other, "pii.json", {"patterns": {"theirs": {"regex": "pear-[0-9]+"}}})
    world.session(text="APPLE-12 and pear-34")
    monkeypatch.chdir(other)
    world.ingest()
    assert "[redacted:ours] and pear-34" in world.records()[0].body


@pytest.mark.parametrize(
    "hide",
    [
        lambda secret: f"first line\n{secret}\tthen more",
        lambda secret: {secret: "as a key"},
        lambda secret: json.dumps({"cmd": f"echo\n{secret}"}),
        lambda secret: json.dumps({"a": json.dumps([f"\n{secret}"])}),
        lambda secret: b'{"v":"%s"}\n' % "".join(f"\\u{ord(c):04x}" for c in secret).encode(),
        lambda secret: b'{"v":"%s","v":"a repeated key"}\n' % secret.encode(),
        lambda secret: b'{"v":"\xff\\ud800 %s"}\n' % secret.encode(),
    ],
)
def test_a_token_is_found_wherever_json_hides_it(scrubber, hide):
    hidden = hide(token())
    scrubbed = scrubber.scrub(jsonl(hidden if isinstance(hidden, bytes) else {"v": hidden}), [])
    assert token()[4:] not in str(json.loads(scrubbed.body, object_pairs_hook=list))
    assert scrubbed.secrets == 1


@pytest.mark.parametrize(
    "value",
    [
        {"password": PASSWORD},
        {"env": [{"name": "DB_PASSWORD", "value": PASSWORD}]},
        {"apiVersion": "v1", "kind": "Secret", "stringData": {"db": PASSWORD}},
        ["mysql", "--password", PASSWORD],
        json.dumps({"api_key": PASSWORD}, indent=2),
    ],
)
def test_a_plain_value_is_judged_with_its_label(scrubber, value):
    assert PASSWORD not in str(clean(scrubber, value))


def test_a_private_key_is_found_across_the_lines_of_a_patch(scrubber):
    rows = [base64.b64encode(random.Random(row).randbytes(48)).decode() for row in range(8)]
    lines = [f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END")]
    patch = clean(scrubber, [" before", *(f"+{line}" for line in (lines[0], *rows, lines[1])), " after"])
    assert not any(row in str(patch) for row in rows)
    assert (patch[0], patch[-1]) == (" before", " after")


def test_opaque_ids_signatures_and_images_stay_unless_they_are_tokens(scrubber):
    kept = {"id": f"msg_{noise(48)}", "signature": noise(300), "data": f"iVBORw0KGgo{noise(400)}"}
    assert clean(scrubber, kept) == kept
    assert token() not in str(clean(scrubber, {"id": token(), "signature": token()}))


def test_a_repositorys_patterns_reach_numbers_and_members(scrubber):
    assert clean(scrubber, {"badge": 40417, "to": 77123456, "size": 40417}) == {
        "badge": "[redacted:staff]",
        "to": "[redacted:account]",
        "size": 40417,
    }


def test_json_inside_a_string_stays_json(scrubber):
    arguments = json.loads(clean(scrubber, json.dumps({"cmd": f'export KEY="{token()}"\nls', "n": 1})))
    assert arguments["cmd"].endswith('"\nls')


def test_keys_and_ids_that_differed_still_differ(scrubber):
    cleaned = clean(scrubber, [{"a@corp.io": 1, "b@corp.io": 2}, {"id": "a@corp.io"}, {"id": "b@corp.io"}])
    assert list(cleaned[0].values()) == [1, 2]
    assert cleaned[1] != cleaned[2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cat /srv/people/mk/notes.", "cat ~/notes."),
        ("file:///srv/people/mk", "file://~"),
        ("cd /root/app", "cd ~/app"),
        (
            "/Users/jo.doe/x and /home/émile/y",
            "/Users/[redacted-path]/x and /home/[redacted-path]/y",
        ),
        (r"C:\Users\Jo Doe\x", r"C:\Users\[redacted-path]\x"),
        ("open?p=%2Fhome%2Fjo%2Fx", "open?p=%2Fhome%2F[redacted-path]%2Fx"),
        ("projects/-Users-jo-app", "projects/-Users-[redacted-path]-app"),
        ("MARIA KOWALSKI <mk@intranet>", "[redacted-name] <[redacted-email]>"),
        ("drwx 2 mkowalski staff", "drwx 2 [redacted-user] staff"),
        (r"cc:\njo+x@mail.corp.io.", r"cc:\n[redacted-email]."),
        ("ssh://mkowalski@10.0.0.1/x", "ssh://[redacted-user]@[redacted-ip]/x"),
        ("ping 10.1.2.3.", "ping [redacted-ip]."),
        ("\x1b[1m192.168.0.7:80", "\x1b[1m[redacted-ip]:80"),
        ("[2a01:4f8::1]:22 fe80::1%eth0", "[[redacted-ip]]:22 [redacted-ip]%eth0"),
        ("ether 3c:22:fb:01:9a:7e", "ether [redacted-mac]"),
        ("on Jos-MacBook.local", "on [redacted-host]"),
    ],
)
def test_personal_data_is_masked(scrubber, text, expected):
    assert clean(scrubber, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "127.0.0.1 0.0.0.0 ::1 255.255.255.0 v1.2.3.4 1.3.6.1.4.1 999.1.1.1",
        "git@github.com:org/app.git react@18.2.0 icon@2x.png @pytest.fixture",
        "code\n@pytest.fixture\n+@app.route",
        json.dumps({"patch": "code\n@pytest.fixture\n+@app.route"}),
        "src/pages/home/index.ts example.com/root/x /rootfs /home/runner/work",
        "settings.local.json threading.local db.my-app.svc.cluster.local",
        "2026-08-01T10:00:00Z 2026:10:00 rows[2000::2] std::vector",
    ],
)
def test_lookalikes_are_left_readable(scrubber, text):
    assert clean(scrubber, text) == text


def test_the_person_is_known_from_git_and_the_environment(world):
    git(world.repo, "config", "user.name", "Maria Kowalski")
    git(world.repo, "config", "user.email", "17+mariak@users.noreply.github.com")
    talk = Claude(cwd=str(world.repo))
    record = world.stored(
        talk.prompt(f"{world.home}/a by Maria Kowalski, mariak, mkowalski {token()}"), talk=talk
    )
    assert "~/a by [redacted-name], [redacted-user], [redacted-user] [redacted:" in record.body
    assert (record.fields["redacted_home_paths"], record.fields["redacted_secrets"]) == ("1", "1")


def test_a_clean_transcript_is_stored_byte_for_byte(scrubber):
    source = b'{"a": 1.50e3, "b":"caf\\u00e9 \\/ \xe2\x80\xa8", "c":123456789012345678901234567890}\n'
    assert scrubber.scrub(source, []).body == source


def test_a_line_that_is_not_json_is_kept_as_a_redacted_string(scrubber):
    torn = b'{"text":"a\\n%s' % token().encode()
    first, second = map(
        json.loads, scrubber.scrub(b"\xef\xbb\xbf{}\r\n\n" + torn + b"\n", []).body.splitlines()
    )
    assert first == {}
    assert second.startswith('{"text":"a\\n[redacted:')


WORDS = st.sampled_from([token(), "password", "a@b.io", "c@d.io", "/root", "10.0.0.1", '"', "\\", "\n", '{"'])
TEXTS = st.lists(WORDS | st.text(max_size=3), max_size=4).map(" ".join)
VALUES = st.recursive(TEXTS | st.integers(), lambda v: st.lists(v) | st.dictionaries(TEXTS, v), max_leaves=6)


@settings(max_examples=60)
@given(st.lists(VALUES, min_size=1, max_size=4), st.integers(min_value=0))
def test_any_start_of_a_transcript_gives_a_start_of_its_body(scrubber, values, cut):
    source = jsonl(*({"v": value} for value in values))
    whole = scrubber.scrub(source, []).body
    assert whole.startswith(scrubber.scrub(source[: cut % len(source)], []).body)
    assert len([json.loads(line) for line in whole.split(b"\n")[:-1]]) == len(values)
    assert token().encode() not in whole


def test_a_body_reads_to_the_same_events(world):
    talk = Claude(cwd=str(world.repo))
    lines = (
        talk.call("Bash", {"command": f"login {token()}"}),
        talk.result(f'"ok"\n{token(2)}'),
        talk.reply("Né"),
    )
    body = world.root / "body.jsonl"
    body.write_text(world.stored(*lines, talk=talk).body)
    before, after = (officerctl("read", "--json", path).stdout for path in (talk.path(world.claude), body))
    assert before == after
    assert len(after.splitlines()) == 4


def test_a_survivor_of_the_last_pass_blocks_the_write_and_only_its_kind_is_named(world, monkeypatch):
    monkeypatch.setattr(scrub, "_MASKING_PASSES", 0)
    world.session(text="write to jo@corp.io")
    [failure] = world.ingest(status=1)["failed"]
    assert failure["error"].endswith("could not remove: email")
    assert not world.records()


def test_an_id_that_a_rule_matches_is_never_written(world):
    configure(world.repo, "pii.json", {"patterns": {"code": {"regex": "falcon"}}})
    world.session(session="falcon-1")
    assert "session or agent id" in world.ingest(status=1)["failed"][0]["error"]
    assert not world.records()


def enable_gitleaks(world, behaviour, folder=None):
    """A stand-in with gitleaks's command line and report format."""
    program = (folder or world.root) / "gitleaks"
    program.write_text(
        f"#!{sys.executable}\n"
        "import json, pathlib, re, sys\n"
        "option = lambda flag: pathlib.Path(sys.argv[sys.argv.index(flag) + 1])\n"
        "source, report = option('--source'), option('--report-path')\n"
        "text = ''.join(path.read_text() for path in source.iterdir())\n"
        "found = lambda all: report.write_text(json.dumps([{'RuleID': 'acme', 'Secret': s} for s in all]))\n"
        f"{behaviour}\n"
    )
    program.chmod(0o755)
    configure(world.repo, "gitleaks.json", {"schema_version": 1, "enabled": True, "path": str(program)})


def test_what_gitleaks_finds_is_masked_everywhere(world):
    enable_gitleaks(world, r"found(re.findall(r'is (wal\S+)', text))")
    talk = Claude(cwd=str(world.repo))
    record = world.stored(talk.prompt('it is wal"rus'), talk.reply(json.dumps(['wal"rus'])), talk=talk)
    assert record.body.count("[redacted:gitleaks.acme]") == 2
    assert "rus" not in record.body.replace(str(world.repo), "")


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("sys.exit(text)", "exit status 1"),
        ("pass", "no readable report"),
        ("report.write_text('<html>')", "no readable report"),
        ("found(['walrus decoded'])", "could not remove: gitleaks.acme"),
    ],
)
def test_nothing_is_written_unless_gitleaks_is_satisfied(world, behaviour, cause):
    enable_gitleaks(world, behaviour)
    world.session(text="walrus")
    [failure] = world.ingest(status=1)["failed"]
    assert cause in failure["error"]
    assert "walrus" not in failure["error"]
    assert not world.records()


def test_a_repository_cannot_supply_the_gitleaks_program(world):
    enable_gitleaks(world, "found([])", world.repo)
    world.session()
    assert "outside the repository" in world.refusal()
