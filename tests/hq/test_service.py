"""Crashes, a full disk, backups, retention and settings."""

import itertools
import random
import resource
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest

from officer_operator.hq.store import database
from tests.support.commands import OFFICERCTL, eventually, officerctl
from tests.support.hq import OFFICER, BundledHQ, event, path_of


def test_no_acknowledged_event_is_lost_to_kill_9(tmp_path):
    acknowledged = dict.fromkeys(range(4), 0)

    def post_until_killed(item):
        with suppress(httpx.TransportError):
            while True:
                seqs = range(acknowledged[item] + 1, acknowledged[item] + 21)
                acknowledged[item] = hq.post(item, [event(seq) for seq in seqs]).json()["last_seq"]

    with BundledHQ(tmp_path) as hq:
        hq.token()
        for _ in range(3):
            goal = max(acknowledged.values()) + 200
            with ThreadPoolExecutor(4) as pool:
                posters = [pool.submit(post_until_killed, item) for item in acknowledged]
                eventually(lambda goal=goal: min(acknowledged.values()) >= goal)
                hq.kill()
            assert [poster.result() for poster in posters] == [None] * 4
            hq.start()
            for item, last in acknowledged.items():
                seqs = [held["seq"] for held in hq.events(item)]
                assert seqs in (list(range(1, last + 1)), list(range(1, last + 21)))


def test_a_post_that_cannot_be_written_is_not_acknowledged(tmp_path):
    with BundledHQ(tmp_path) as hq:
        hq.token()
        resource.prlimit(hq.process.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        answers = (hq.post(1, [event(seq, "x" * 8000)]) for seq in range(1, 1000))
        stored = len(list(itertools.takewhile(lambda answer: answer.status_code != 503, answers)))
        assert 0 < stored == len(hq.events(1)) < 999
        resource.prlimit(hq.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert hq.post(1, [event(stored + 1)]).json() == {"stored": 1, "last_seq": stored + 1}


def test_a_backup_of_a_running_hq_restores(hq, item, tmp_path):
    hq.post(item, [event(1, "worth keeping")])
    assert hq.run("backup", tmp_path / "copy.db").returncode == 0
    assert "exists" in hq.run("backup", tmp_path / "copy.db").stderr
    piped = subprocess.run(
        [*OFFICERCTL, "hq", "--data", hq.data, "backup", "-"], capture_output=True, check=True
    )
    for name, content in {"file": (tmp_path / "copy.db").read_bytes(), "pipe": piped.stdout}.items():
        (tmp_path / name / "data").mkdir(parents=True)
        (tmp_path / name / "data/hq.db").write_bytes(content)
        with BundledHQ(tmp_path / name) as restored:
            assert restored.post(item, [event(2, "new")], token=hq.token()).json()["stored"] == 1
            assert restored.texts(item) == ["worth keeping", "new"]
            assert restored.view("/search", q="keeping")["hits"][0]["name"] == item


def test_old_events_go_and_are_not_stored_again(tmp_path):
    with BundledHQ(tmp_path, "--retain-age", "1d") as hq:
        hq.fill(1, [event(seq, "stale \x1b[31mred 日本語") for seq in range(1, 701)])
        eventually(lambda: not hq.view("/search", q="stale")["unindexed"])
        hq.post(2, [event(1, "fresh")])
        hq.stop()
        with closing(sqlite3.connect(hq.data / "hq.db")) as db, db:
            db.execute("UPDATE events SET received = received - 25 * 3600 * 1000 WHERE text != 'fresh'")
        hq.start()
        eventually(lambda: hq.events(1) == [])
        assert [hq.view("/search", q=word)["hits"] for word in ("stale", "red", "本")] == [[], [], []]
        assert hq.texts(2) == ["fresh"]
        assert [one["id"] for one in hq.view(f"/officers/{OFFICER}/items")["items"]] == ["2"]
        assert hq.post(1, [event(700)]).json() == {"stored": 0, "last_seq": 700}
        assert "retention" in hq.get(path_of(1)).text


def test_search_goes_on_after_every_event_has_expired(tmp_path):
    with BundledHQ(tmp_path, "--retain-age", "1s") as hq:
        hq.fill(1, [event(seq) for seq in range(1, 51)])
        eventually(lambda: hq.events(1) == [])
    with BundledHQ(tmp_path) as hq:
        hq.post(1, [event(51, "afterwards")])
        assert len(hq.view("/search", q="afterwards")["hits"]) == 1
        assert hq.view("/search", q="event")["hits"] == []


def test_a_size_limit_keeps_the_newest_that_fit(tmp_path):
    rng = random.Random(1)
    events = [event(seq, " ".join(rng.randbytes(4).hex() for _ in range(100))) for seq in range(1, 5001)]
    with BundledHQ(tmp_path) as hq:
        hq.fill(1, events)
    with BundledHQ(tmp_path, "--retain-size", "2Mi") as hq:

        def used():
            return float(
                hq.http.get("/metrics").text.partition("\nmuster_officer_hq_database_bytes ")[2].split()[0]
            )

        eventually(lambda: used() <= 2 << 20)
        kept = hq.texts(1)
        assert 500 < len(kept) < 2000
        assert kept == [one["text"] for one in events[-len(kept) :]]
        assert hq.view(f"/officers/{OFFICER}/items")["items"][0]["events"] == len(kept)
        assert len(hq.view("/search", q=kept[0][:8])["hits"]) == 1
        with closing(sqlite3.connect(hq.data / "hq.db")) as db:
            eventually(lambda: database.number(db, "PRAGMA freelist_count") == 0)
    assert (hq.data / "hq.db").stat().st_size <= 2 << 20


def test_the_first_schema_still_opens(tmp_path):
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(tmp_path / "data/hq.db")) as db:
        db.executescript(Path(__file__).with_name("schema-1.sql").read_text())
    with BundledHQ(tmp_path) as hq:
        assert hq.post(1, [event(1), event(2, "new")]).json() == {"stored": 1, "last_seq": 2}
        assert hq.texts(1) == ["from the first release", "new"]
        assert len(hq.view("/search", q="release")["hits"]) == 1


def test_a_server_and_commands_that_start_together_share_a_new_folder(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        for attempt in range(100):
            for db in pool.map(database.prepare, [tmp_path / str(attempt)] * 4):
                db.close()


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    database.prepare(tmp_path).close()
    steps = database.MIGRATIONS
    monkeypatch.setattr(database, "MIGRATIONS", [*steps, ["CREATE TABLE added (a)", "not SQL"]])
    with pytest.raises(database.OfficerError):
        database.prepare(tmp_path)
    monkeypatch.setattr(database, "MIGRATIONS", [*steps, ["CREATE TABLE added (a)"]])
    with closing(database.prepare(tmp_path)) as db:
        assert database.number(db, "PRAGMA user_version") == len(steps) + 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"PRAGMA application_id = {database.APPLICATION_ID}; PRAGMA user_version = 99", "schema version 99"),
        ("CREATE TABLE theirs (a)", "another program's"),
        (None, "not a database"),
    ],
)
def test_a_file_that_it_cannot_read_is_left_alone(tmp_path, script, cause):
    path = tmp_path / "hq.db"
    if script:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(script)
    else:
        path.write_text("some notes\n" * 100)
    before = path.read_bytes()
    done = officerctl("hq", "--data", tmp_path, "--listen", "127.0.0.1:0")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert cause in done.stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--retain-age", "30"], "with a unit"),
        (["--retain-age", "6M"], "with a unit"),
        (["--retain-size", "10k"], "1Mi"),
        (["--trusted-header", "X-User"], "go together"),
        (["--trusted-proxy", "proxy"], "'proxy'"),
        (["--tokens", "/nowhere"], "not a folder"),
        (["password"], "holds no HQ"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, flags, cause):
    done = officerctl("hq", "--data", tmp_path, "--listen", "127.0.0.1:0", *flags)
    assert done.returncode
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_port_in_use_is_named(hq, tmp_path):
    assert "cannot listen" in officerctl("hq", "--data", tmp_path, "--listen", f"127.0.0.1:{hq.port}").stderr
