"""Photographs every page of a real HQ, wide and narrow, light and dark: python -m e2e.browser.screenshots DIR

docs/images/hq.png is its transcript-wide-light.png. The sessions are invented.
"""

import sys
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

from playwright.sync_api import sync_playwright

from e2e.browser.chromium import launch, sign_in
from tests.support.hq import OFFICER, BundledHQ, bearer, event, path_of

SCREENS = {"wide": {"width": 1280, "height": 860}, "narrow": {"width": 390, "height": 800}}
STORY = [
    ("user", "The 2.14 release job fails at the upload step. Find out why, fix it, and run the checks."),
    ("assistant", "I'll start with the failing job's log and the script that it runs."),
    ("tool_use", "Bash: ./scripts/upload.sh --dry-run dist/web-2.14.0.tar.gz"),
    (
        "tool_result",
        "[error] PUT https://artifacts.example.com/releases//web-2.14.0.tar.gz\n"
        "Authorization: Bearer [redacted:authorization-header]\n404 Not Found",
    ),
    ("tool_use", "Read: scripts/upload.sh"),
    ("tool_result", '#!/bin/sh\nset -e\n. ./scripts/common.sh\n\nsign "$1"\nupload "$BASE/$CHANNEL/$1"'),
    ("tool_use", "Grep: CHANNEL"),
    ("tool_result", "ci/release.yaml:31:      RELEASE_CHANNEL: stable\nscripts/upload.sh:6: $CHANNEL"),
    (
        "assistant",
        "The pipeline now sets `RELEASE_CHANNEL`, but the script still reads `CHANNEL`, so the path has an "
        "empty segment. I'll use the new name, and make an unset variable an error.",
    ),
    ("tool_use", "Edit: scripts/upload.sh"),
    ("tool_use", "Bash: UPLOAD_TOKEN=[redacted:assignment] make check"),
    ("tool_result", "214 passed in 11.8s\nshellcheck: no findings\ndry run: 201 Created"),
    ("assistant", "Fixed: the dry run uploads to `releases/stable/`, and all 214 checks pass."),
]


def session(steps, minutes):
    earlier = []
    for step in range(steps):
        failed = step % 23 == 9
        earlier += [("tool_use", f"Read: src/pages/part{step}.ts")]
        earlier += [("tool_result", "[error] No such file" if failed else "export function render() {\n}")]
    told = earlier + STORY
    gaps = [1 + (index * 7 % 11) * (index // 17 % 3) ** 2 for index in range(len(told))]
    start = datetime.now(UTC) - timedelta(minutes=minutes)
    times = [start + timedelta(minutes=minutes * sum(gaps[:n]) / sum(gaps)) for n in range(len(told))]
    return [event(n + 1, text, kind, times[n].isoformat()) for n, (kind, text) in enumerate(told)]


def populate(hq):
    hq.fill(4698, session(40, 90)[:-2], instance="release-agent-1")
    hq.fill(4711, session(110, 24), instance="release-agent-0")
    hq.fill("flaky-login-test", session(25, 8)[:-4], officer="triage:tests", instance="triage-7d9f-x2x4q")
    hq.token("docs:handbook")
    entries = [{"id": str(one.pop("seq"))} | one for one in session(30, 50)]
    activity = {"hook": "Stop", "at": entries[-1]["at"]}
    hq.http.post(
        f"/api/v1{path_of('5f0c1a52-8c1e-4b7a-9d55-0e6f3b2a7c41', collection='seats')}/transcript",
        json={"host": "build-laptop", "entries": entries, "activity": activity},
        headers=bearer(hq.token()),
    ).raise_for_status()


def main(folder):
    pages = {
        "officers": "/",
        "officer": f"/officers/{OFFICER}",
        "transcript": path_of(4711),
        "event": f"{path_of(4711)}?at=226",
        "nothing-yet": path_of(9000),
        "search": "/search?q=channel",
        "not-found": "/nowhere",
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        BundledHQ(Path(scratch)) as hq,
        sync_playwright() as driver,
    ):
        populate(hq)
        browser = launch(driver)
        for screen, scheme in product(SCREENS, ("light", "dark")):
            page = browser.new_page(viewport=SCREENS[screen], color_scheme=scheme, device_scale_factor=1.5)
            page.goto(hq.url)
            page.screenshot(path=folder / f"sign-in-{screen}-{scheme}.png")
            sign_in(page, hq.password)
            for name, path in pages.items():
                page.goto(hq.url + path)
                page.screenshot(path=folder / f"{name}-{screen}-{scheme}.png")
            page.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
