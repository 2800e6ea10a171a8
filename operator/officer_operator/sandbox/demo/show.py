"""Runs the demo, and checks what arrived."""

import os
import shlex
import sysconfig
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from officer_operator.errors import OfficerError
from officer_operator.hq.client import Client, Reader
from officer_operator.sandbox.control_plane import ControlPlane, control_plane
from officer_operator.sandbox.demo.parts import Part, Planted, from_file, scripted
from officer_operator.sandbox.demo.stage import Stage
from officer_operator.wire.viewer import StoredEvent, transcript_path

_PATIENCE = 120


class Audience(Protocol):
    def step(self, text: str) -> None: ...

    def output(self, text: str) -> None: ...

    def event(self, officer_id: str, event: StoredEvent) -> None: ...


def run(transcript: Path | None, audience: Audience, live: bool, linger: Callable[[], None]) -> None:
    """Raises unless every event arrived and no planted secret did. A `live` run is paced for a person."""
    planted = Planted()
    parts = [from_file(transcript)] if transcript else scripted(planted)
    os.environ["no_proxy"] = "127.0.0.1"
    audience.step("Starting a Kubernetes control plane on 127.0.0.1")
    with control_plane() as plane, ExitStack() as cleanup:
        audience.step("Starting the operator and HQ")
        stage = Stage(plane, cleanup)
        stage.wait_until_listening()
        audience.step("Applying an Officer and a ClaimedItem for each agent, and starting its ccd")
        files = [stage.cast(part, planted.phrase) for part in parts]
        stage.wait_until_listening()
        plane.kubectl("wait", "claimeditems", "--all", "--for=condition=Ready", f"--timeout={_PATIENCE}s")

        audience.step("The agents are at work. This is what arrives at HQ:")
        arrived = _play(parts, files, stage, audience, pause=0.6 if live else 0.05)
        leaked = any(secret in event.text for event in arrived for secret in (planted.token, planted.phrase))
        expected = sum(part.events for part in parts)
        if leaked or len(arrived) != expected:
            audience.output(plane.kubectl("describe", "claimeditems"))
            raise OfficerError(
                "a planted secret reached HQ" if leaked else f"{len(arrived)} of {expected} events arrived"
            )
        masked = sum(event.text.count("[redacted:") for event in arrived)
        audience.step(f"All {expected} events arrived, with {masked} secrets masked.")
        if live:
            _invite(plane, stage, files[0], parts[0], audience)
            linger()
        else:
            _complete(plane, parts, audience)


def _play(
    parts: Sequence[Part], files: Sequence[Path], stage: Stage, audience: Audience, pause: float
) -> list[StoredEvent]:
    client = Client(f"{stage.hq}/api/v1")
    readers = {
        part.officer_id: Reader(
            client, stage.password, transcript_path(part.officer_id, "items", str(part.item)), ""
        )
        for part in parts
    }
    arrived: list[StoredEvent] = []

    def collect() -> None:
        time.sleep(pause)
        for officer_id, reader in readers.items():
            for event in (event for page in reader.pages() for event in page):
                arrived.append(event)
                audience.event(officer_id, event)

    for part, file in zip(parts, files, strict=True):
        for _ in part.play(file):
            collect()
        count, deadline = len(arrived), time.monotonic() + _PATIENCE
        while (
            len(arrived) < sum(x.events for x in parts[: parts.index(part) + 1])
            and time.monotonic() < deadline
        ):
            collect()
            if len(arrived) > count:
                count, deadline = len(arrived), time.monotonic() + _PATIENCE
    return arrived


def _invite(plane: ControlPlane, stage: Stage, file: Path, part: Part, audience: Audience) -> None:
    scripts = sysconfig.get_path("scripts")
    audience.output(
        f"\n  Watch it at   {stage.hq}\n"
        f"  Password      {stage.password}\n"
        f"  Try it        export KUBECONFIG={plane.kubeconfig} HQ_VIEWER_PASSWORD={stage.password}\n"
        f"                export PATH={shlex.quote(f'{plane.programs}:{scripts}')}:$PATH HQ_DATA={stage.hq_folder}\n"
        f"                officerctl status; officerctl logs {part.item}\n"
        f"  Transcript    {file}\n"
        f"                (lines that you append there show on the page of item {part.item})\n"
    )
    audience.step("Press Ctrl-C to stop and clean up.")


def _complete(plane: ControlPlane, parts: Sequence[Part], audience: Audience) -> None:
    audience.step("Completing the claims")
    claims = [f"claimeditem/{part.name}-{part.item}" for part in parts]
    plane.kubectl("patch", *claims, "--type=merge", "-p", '{"spec": {"state": "Completed"}}')
    plane.kubectl("wait", *claims, "--for=jsonpath={.status.phase}=Finished", f"--timeout={_PATIENCE}s")
    audience.output(plane.kubectl("get", "claimeditems"))
