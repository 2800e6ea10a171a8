"""The manual's blocks that need no cluster."""

import json

import httpx
import zstandard

from tests.history.world import git
from tests.support.cluster import answers
from tests.support.commands import eventually, free_port
from tests.support.hq import OFFICER, BundledHQ, bearer, event, path_of
from tests.support.manual import from_page
from tests.support.transcripts import EXCHANGE, Claude, Codex, OpenCode, append, exchange, jsonl


def test_reading_each_harness(terminal):
    claude, codex = Claude("1b2c3d4e"), Codex()
    claude.write(terminal.home / ".claude", claude.prompt("Asked of Claude"))
    append(
        terminal.checkout / "rollout.jsonl.zst", zstandard.compress(jsonl(codex.header(), exchange(codex)))
    )
    for session in ("ses_one", "ses_two"):
        OpenCode(terminal.home / ".local/share/opencode", session).prompt(f"Asked in {session}")

    block = from_page("harnesses.md", "officerctl read", {"1b2c…": claude.session, "ses_…": "ses_two"})
    for_people, as_json, one_session = terminal.run(block)

    assert "Asked of Claude" in for_people
    assert [(one["kind"], one["text"]) for one in map(json.loads, as_json.splitlines())] == EXCHANGE
    assert "Asked in ses_two" in one_session and "ses_one" not in one_session


def test_keeping_and_searching_history(terminal):
    git(terminal.home, "init", "-q", repository := terminal.home / "src/app")
    git(repository, "commit", "-q", "--allow-empty", "-m", "Start")
    claude = Claude("64f42b5c-0000-4000-8000-000000000000", str(repository))
    codex = Codex(cwd=str(repository))
    claude.write(
        terminal.home / ".claude", claude.prompt("Why the connection reset?"), claude.reply("A proxy")
    )
    codex.write(terminal.home / ".codex", codex.prompt("Something else"))

    *_, found, shown = terminal.run(from_page("history.md", "history ingest"))

    assert len(list(terminal.home.glob(".local/share/officer-operator/history/*/transcripts/*.md"))) == 2
    assert "64f42b5c" in found and codex.session[:8] not in found
    assert "A proxy" in shown


def test_redacting_prints_what_the_page_shows(terminal):
    (output,) = terminal.run(from_page("redaction.md", "| officerctl redact"))
    assert "[redacted:" in output


def test_filling_the_rule_cache(terminal):
    terminal.export(OFFICER_CACHE_DIR=(cache := terminal.home / "rules"))
    terminal.run(from_page("redaction.md", "warm_up"))
    assert len(list(cache.glob("*.rules"))) == 1


def test_starting_hq_and_getting_its_credentials(terminal):
    terminal.export(HQ_LISTEN=(address := f"127.0.0.1:{free_port()}"))
    *_, token, password = terminal.run(from_page("hq.md", "officerctl hq &"))

    eventually(lambda: answers(f"http://{address}/readyz"))
    with httpx.Client(base_url=f"http://{address}/api/v1", trust_env=False) as http:
        body = {"instance": "agent-0", "events": [event(1, "Posted")]}
        http.post(f"{path_of(1)}/transcript", json=body, headers=bearer(token.strip())).raise_for_status()
        assert "Posted" in http.get(f"/view{path_of(1)}/events", headers=bearer(password.strip())).text
    assert (terminal.checkout / "hq-data/hq.db").exists()


def test_the_printed_hooks_upload_a_seat(terminal, tmp_path):
    claude = Claude()
    transcript = claude.write(terminal.home / ".claude", claude.prompt("From a laptop"))
    given = {"session_id": claude.session, "transcript_path": str(transcript), "hook_event_name": "Stop"}
    append(terminal.home / "input", given)
    with BundledHQ(tmp_path) as hq:
        append(terminal.home / ".config/hq-token", hq.token(OFFICER).encode()).chmod(0o600)
        (printed,) = terminal.run(
            from_page("seat-sync.md", "--print-hooks", {"https://hq.example.com": hq.url})
        )

        terminal(json.loads(printed)["hooks"]["Stop"][0]["hooks"][0]["command"] + " --wait <~/input")
        assert hq.texts(claude.session, collection="seats") == ["From a laptop"]


def test_checking_an_overlay_before_it_merges(terminal):
    (report,) = terminal.run(from_page("gitops.md", "| officerctl check -"))
    assert "Checked 1 Officer" in report
