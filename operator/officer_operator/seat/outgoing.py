"""Decides what leaves the host."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from officer_operator.forward.render import HQ_KINDS, moment, render
from officer_operator.redact import Redactor, is_credential_name
from officer_operator.redact.words import is_path
from officer_operator.transcript.build import IMAGE
from officer_operator.transcript.events import Event
from officer_operator.transcript.view import entries as view
from officer_operator.wire.hq import MAX_EVENTS
from officer_operator.wire.seats import TURN_ENDS, Activity, Entry, Upload

_ENDING = r"\.(?:png|jpe?g|gif|webp|bmp|tiff?|heic|avif)"
_HAS_IMAGE = re.compile(_ENDING, re.IGNORECASE)
_ROOT = r"(?:~?/|[a-z]:\\)"
_EDGE = r"""\s'"`()\[\]<>=,"""
_IMAGE_PATH = re.compile(
    rf"""\[Image(?:\ \#\d+)?:?\ source:[^\]\n]{{1,1024}}\]          # how Claude records a pasted image
    | (?:^|(?<=['"`])){_ROOT}                                     # quoted, or alone on its line
      (?:(?!\ [~.]*/)[^'"`\n]){{0,300}}?{_ENDING}(?=['"`]|$)
    | (?<![^{_EDGE}])(?<!\\\ )(?!https?:)(?=[^{_EDGE}]*[/\\])        # a word with a folder in it
      (?:screen\ ?shot\ [\w\s.-]{{1,40}}?|\\[ ()]|[^{_EDGE}]){{1,1024}}?{_ENDING}\b""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_MAY_HOLD_A_SECRET = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|(?:API|ACCESS|PRIVATE)_?KEY", re.IGNORECASE)


def redactor_for(environment: Mapping[str, str], token: str) -> Redactor:
    """A hook has its agent's environment, as a pod has its Secrets."""
    settings = [(name, value) for name, value in environment.items() if not _names_a_file(value)]
    return Redactor(
        values=[value for name, value in settings if _MAY_HOLD_A_SECRET.search(name)],
        credentials=[token, *(value for name, value in settings if is_credential_name(name))],
    )


def _names_a_file(value: str) -> bool:
    """A URL or a passphrase can hold slashes too, and a key in base64 can begin with one."""
    return value.startswith(("/", "~/", "./", "../")) and is_path(os.fsencode(value))


def without_image_paths(event: Event) -> Event:
    found = {
        field: _IMAGE_PATH.sub(IMAGE, text)
        for field in ("text", "target", "input", "output")
        if _HAS_IMAGE.search(text := getattr(event, field))
    }
    return replace(event, **found) if found else event


def entries(shown: Sequence[view.Entry], redactor: Redactor, now: datetime) -> list[Entry]:
    """Only the kinds that HQ has, which leaves out injected context and channel deliveries."""
    parts = [
        (f"{entry.id}{suffix}", now if entry.at is None else moment(entry.at), without_image_paths(event))
        for entry in shown
        for suffix, event in (("", entry.event), (".result", entry.result))
        if event and event.kind in HQ_KINDS
    ]
    texts = render([event for _, _, event in parts], redactor) if parts else []
    return [
        Entry(id, at, HQ_KINDS[event.kind], text) for (id, at, event), text in zip(parts, texts, strict=True)
    ]


def telling(activities: Sequence[Activity]) -> list[Activity]:
    """Of the hooks that piled up, the last one, after the last that opened or closed a turn."""
    turns = [one for one in activities if one.turn_start or one.hook in TURN_ENDS]
    return turns[-1:] + [one for one in activities[-1:] if one not in turns[-1:]]


def pages(host: str, fresh: Sequence[Entry], activities: Sequence[Activity]) -> Iterator[Upload]:
    """Activity rides on the last page, so that HQ never says "waiting" before it has the reply."""
    uploads = [Upload(host, list(fresh[at : at + MAX_EVENTS])) for at in range(0, len(fresh), MAX_EVENTS)]
    last = uploads.pop() if uploads and activities else Upload(host, [])
    yield from uploads
    for activity in activities:
        yield replace(last, activity=activity)
        last = Upload(host, [])
