import json

import pytest

from officer_operator.history import config
from officer_operator.history.repository import Repository
from tests.history.world import configure, git

TICKETS = {"patterns": {"ticket": {"regex": "TK-[0-9]+"}}}


def load(folder):
    return config.load(Repository.at(folder))


def test_defaults_when_absent(world):
    assert load(world.repo) == config.Config((), (), prompt_for_orphans=False, patterns=(), gitleaks="")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_the_declared_roots_and_claims(world, encoding):
    settings = {"schema_version": 1, "ingest_roots": ["~/a"], "adopt_projects": ["-p"], "On_Orphan": "Prompt"}
    configure(
        world.repo, "history.json", json.dumps(settings, indent=1).replace("\n", "\r\n").encode(encoding)
    )
    assert load(world.repo) == config.Config((world.home / "a",), ("-p",), prompt_for_orphans=True)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("history.json", {"on_orphan": "adopt"}, "not one of ignore, prompt"),
        ("history.json", b"{not json", "line 1"),
        ("history.json", b"", "not JSON"),
        ("history.json", b"[]", "one JSON object"),
        ("history.json", b"[" * 60_000, "recursion"),
        ("history.json", b" " * 70_000, "64 KiB"),
        ("history.json", {"schema_version": 2}, "schema_version 1"),
        ("history.json", {"ingest_roots": "/one"}, "ingest_roots"),
        ("pii.json", {"pattern": TICKETS["patterns"]}, "did you mean 'patterns'"),
        ("pii.json", {"patterns": {"a": {"regex": "("}}}, "pattern 'a'"),
        ("pii.json", {"patterns": {"a": {"regex": "x*"}}}, "empty"),
        ("pii.json", {"patterns": {"a": {"regex": "\bx"}}}, "word boundary"),
        ("pii.json", {"patterns": {"a": {"label": "A"}}}, "no regex"),
        ("pii.json", {"patterns": {"a": {"regex": "x", "severity": "fatal"}}}, "hard_fail"),
        ("pii.json", b'{"patterns": {"a": {"regex": "x"}, "a": {"regex": "y"}}}', "twice"),
        ("gitleaks.json", {"enable": True}, "did you mean 'enabled'"),
        ("gitleaks.json", {"enabled": True, "path": "bin/gitleaks"}, "absolute"),
        ("gitleaks.json", {"enabled": True, "path": "/bin/sh"}, "end in /gitleaks"),
        ("gitleaks.json", {"enabled": True, "path": "/absent/gitleaks"}, "not an executable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_stops_the_run_and_names_the_cause(world, name, content, cause):
    world.session()
    configure(world.repo, name, content)
    message = world.refusal()
    assert name in message
    assert cause in message


@pytest.mark.parametrize("link", [".officer/history.json", ".officer/pii.json", ".officer"])
def test_refuses_a_symbolic_link(world, link):
    world.session()
    for name in ("history.json", "pii.json"):
        configure(world.home, name, {})
    (world.repo / link).parent.mkdir(exist_ok=True)
    (world.repo / link).symlink_to(world.home / link)
    assert "symbolic link" in world.refusal()


def test_abcds_folder_counts_only_without_ours(world):
    configure(world.repo, "pii.json", TICKETS | {"skip_dirs": ["vendor"]}, ".abcd/config")
    assert load(world.repo).patterns == (("ticket", "TK-[0-9]+"),)
    (world.repo / ".officer").mkdir()
    assert load(world.repo).patterns == ()


def test_uncommitted_rules_govern_a_linked_worktree(world):
    configure(world.repo, "pii.json", TICKETS)
    git(world.repo, "worktree", "add", "-q", world.root / "lane")
    assert load(world.root / "lane").patterns == (("ticket", "TK-[0-9]+"),)
