"""Real git repositories, a harness's home and a store, all in one temporary folder."""

import hashlib
import json
import random
import string
import subprocess
from pathlib import Path

from click.testing import CliRunner

from officer_operator.cli.main import main
from tests.support.transcripts import Claude, jsonl


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", "-C", folder, *identity, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def noise(length, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


def token(seed=0):
    return "ghp" + "_" + noise(36, seed)


def key_of(repository):
    return git(repository, "rev-list", "--max-parents=0", "HEAD")


def configure(repository, name, settings, folder=".officer"):
    path = repository / folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(settings if isinstance(settings, bytes) else json.dumps(settings).encode())
    return path


def reasons(report):
    return [entry["reason"] for entry in report["skipped"]]


class Record:
    """Parsed without the product's own reader."""

    def __init__(self, path):
        self.path = Path(path)
        self.text = self.path.read_text()
        head, self.body = self.text.removeprefix("---\n").split("\n---\n", 1)
        self.fields = dict(line.split(": ", 1) for line in head.split("\n"))

    def lines(self):
        return [json.loads(line) for line in self.body.split("\n")[:-1]]


class World:
    def __init__(self, root, home):
        self.root, self.home = root, home
        self.store = root / "store"
        self.claude = root / "claude"
        self.projects = self.claude / "projects"
        self.repo = self.repository("app")

    def repository(self, name, *options):
        folder = self.root / name
        git(self.root, "init", "-q", *options, folder)
        git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {name}")
        return folder

    def session(self, cwd=None, text="Fix the build", **options):
        """A Claude conversation on disk."""
        talk = Claude(cwd=str(cwd or self.repo), **options)
        talk.file = talk.write(self.claude, talk.prompt(text), talk.reply("Done"))
        return talk

    def run(self, command, *arguments, input=None):
        words = ["history", command, "--store", self.store, *arguments]
        return CliRunner().invoke(main, list(map(str, words)), input=input, catch_exceptions=False)

    def ingest(self, *arguments, into=None, sources=None, status=0, input=None):
        sources = [self.projects] if sources is None else sources
        options = ["--into", into or self.repo, "--json", "--jobs", 1]
        result = self.run("ingest", *options, *arguments, *sources, input=input)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    def refusal(self, into=None):
        """The message of an ingest that must not start."""
        result = self.run("ingest", "--into", into or self.repo, self.projects)
        assert result.exit_code == 1
        assert not self.records()
        return result.stderr

    def stored(self, *records, talk=None):
        """The record that a transcript with these lines becomes."""
        talk = talk or Claude(cwd=str(self.repo))
        path = talk.write(self.claude, talk.prompt("Start"), *records)
        return Record(self.ingest(sources=[path])["captured"][0]["record_path"])

    def records(self):
        return [Record(path) for path in sorted(self.store.glob("*/transcripts/*.md"))]

    def snapshot(self):
        return {path: (path.read_bytes(), path.stat().st_ino) for path in self.store.rglob("*.md")}

    def plant(self, session_id, *lines, **fields):
        """A record as another program wrote it."""
        body = jsonl(*lines)
        header = {
            "schema": 1,
            "session_id": session_id,
            "root_commit": key_of(self.repo),
            "captured_at": "2026-08-01T10:00:00.5Z",
            "source_kind": "native",
            "source_sha256": hashlib.sha256(body).hexdigest(),
            "redacted_secrets": 2,
            "redacted_home_paths": 0,
            **fields,
        }
        path = (
            self.store / header["root_commit"] / "transcripts" / f"20260801T100000.500000000Z-{session_id}.md"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            "".join(["---\n", *(f"{k}: {v}\n" for k, v in header.items()), "---\n"]).encode() + body
        )
        return Record(path)
