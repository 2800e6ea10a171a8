import json
import secrets

import pytest

from e2e.ssh.server import sshd
from tests.sessions.following import following, texts
from tests.support.commands import eventually, officerctl
from tests.support.transcripts import Claude, append


@pytest.fixture
def server(tmp_path):
    with sshd(tmp_path) as server:
        yield server


def as_json(server, action, *args):
    done = officerctl("sessions", action, "--json", *server.flags(), *args)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_5000_sessions_are_listed_in_one_round_trip(server):
    for number in range(5000):
        Claude(f"s{number}", f"/work/app{number % 50}").write(server.home / ".claude", b"{}\n")
    assert {session["id"] for session in as_json(server, "list")} == {f"s{number}" for number in range(5000)}
    eventually(lambda: server.logins() and server.requests())
    assert (server.logins(), server.requests()) == (1, 1)


@pytest.mark.parametrize("name", ["two words", 'it\'s "quoted"', "-rf", "$(touch made);`touch made`"])
def test_awkward_paths_are_listed_shown_and_paged(server, name):
    token = "ghp_" + secrets.token_hex(18)
    claude, root = Claude(name, name), server.home / name
    path = claude.write(root, claude.prompt(f"Use {token}"))
    (listed,) = as_json(server, "list", f"--root=~/{name}")
    assert (listed["id"], listed["path"]) == (name, str(path))
    tail = as_json(server, "show", f"--root={root}", "--", name)
    assert texts(tail)[0].startswith("Use [redacted:")
    append(path, claude.reply("Next"))
    assert texts(as_json(server, "page", f"--root={root}", f"--cursor={tail['cursor']}", path)) == ["Next"]


def test_follow_keeps_one_connection(server):
    claude = Claude()
    path = claude.write(server.home / ".claude", claude.prompt("x" * (5 << 20)), claude.prompt("One"))
    with following(*server.flags(), "--limit=1") as pages:
        assert texts(next(pages)) == ["One"]
        for text in ("Two", "Three"):
            append(path, claude.reply(text))
            assert texts(next(pages)) == [text]
    assert server.logins() == 1


def test_nothing_outside_the_harnesss_folder_is_read(server):
    outside = append(server.home / "outside.jsonl", Claude().prompt("Private"))
    project = Claude().write(server.home / ".claude", b"").parent
    (project / "link.jsonl").symlink_to(outside)
    (project / "folder").symlink_to(server.home)
    for path in ("link.jsonl", "folder/outside.jsonl", "../../../outside.jsonl"):
        done = officerctl("sessions", "show", *server.flags(), f"{project}/{path}")
        assert (done.returncode, done.stdout) == (1, "")
        assert "is refused" in done.stderr


def test_a_refused_login_is_one_line_with_sshs_reason(server):
    done = officerctl("sessions", "list", *server.flags("wrong-key"))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.startswith("Error: cannot read from wrong-key:") and "Permission denied" in line
