"""A second opinion from gitleaks, for repositories that ask for it."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Final

import msgspec

from officer_operator.errors import OfficerError

TIMEOUT_SECONDS: Final = 30


class Leak(msgspec.Struct, rename={"rule": "RuleID", "secret": "Secret", "match": "Match"}):
    rule: str = ""
    secret: str = ""
    match: str = ""


def scan(program: str, text: str) -> list[Leak]:
    """Runs in an empty folder, so that no other project's allow-list applies. Its output is never shown."""
    with tempfile.TemporaryDirectory(prefix="officer-gitleaks-") as scratch:
        source, report = Path(scratch, "source"), Path(scratch, "report.json")
        source.mkdir()
        (source / "transcript.txt").write_bytes(text.replace("gitleaks:allow", "").encode())
        arguments = ["--no-git", "--no-banner", "--exit-code", "0", "--report-format", "json"]
        try:
            done = subprocess.run(
                [program, "detect", "--source", source, "--report-path", report, *arguments],
                cwd=scratch,
                env={name: value for name, value in os.environ.items() if not name.startswith("GITLEAKS_")},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=TIMEOUT_SECONDS,
            )
            if done.returncode:
                raise OfficerError(f"gitleaks failed with exit status {done.returncode}")
            return msgspec.json.decode(report.read_bytes(), type=list[Leak] | None) or []
        except subprocess.TimeoutExpired:
            raise OfficerError(f"gitleaks did not finish within {TIMEOUT_SECONDS} s") from None
        except (FileNotFoundError, msgspec.DecodeError, UnicodeError):
            raise OfficerError("gitleaks left no readable report") from None
