"""How many planted secrets each tool finds, and how many real events it alters.

Run: python -m e2e.bench.redaction_accuracy FOLDER, where FOLDER holds real transcripts. The comparison
needs `pip install detect-secrets`. Neither peer is asked to verify a finding, so nothing leaves the machine.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from officer_operator.errors import OfficerError
from officer_operator.forward.render import HQ_KINDS
from officer_operator.redact import Finding, Redactor
from officer_operator.redact.findings import markers, mask
from officer_operator.transcript.files import open_transcript
from tests.support.secrets import HEX, Draw, Plant, b64, leaks, measured_set

SEED = 2027
ROUNDS = 5
PASSWORD_SETTINGS = {
    "compose": "    environment:\n      POSTGRES_PASSWORD: {}\n",
    "postgres": "CREATE ROLE app LOGIN PASSWORD '{}';",
    "mysql": "CREATE USER app IDENTIFIED BY '{}';",
    "go dsn": 'sql.Open("mysql", "app:{}@tcp(db:3306)/shop")',
    "redis.conf": "port 6379\nrequirepass {}\n",
    "sqlcmd": "sqlcmd -S db -U sa -P {} -Q 'select 1'",
    "htpasswd": "htpasswd -b users bob {}",
}


def passwords_and_own_tokens(draw):
    """Passwords, drawn or made of words, where only the place gives them away."""
    for _ in range(ROUNDS):
        worded = "".join(draw.sample(["Correct", "Horse", "Battery", "Staple", "Summer", "Rain"], 3))
        for password in (draw.password(), worded):
            yield from (
                Plant(kind, password, text.format(password)) for kind, text in PASSWORD_SETTINGS.items()
            )
            yield Plant("cut Secret", b64(password), f"apiVersion: v1\ndata:\n  db: {b64(password)}\n  z…")
        token = "hqt_" + draw.chars(48, HEX)
        yield Plant("HQ token", token, f"I tried {token}, which was refused")


def event_texts(path):
    """The bodies of the events that would be forwarded."""
    with open_transcript(path) as transcript:
        events = [event for lines in transcript.batches for line in lines for event in line.events or ()]
    return [
        event.output or event.target or event.input or event.text
        for event in events
        if event.kind in HQ_KINDS
    ]


def sample_texts(folder):
    texts = []
    for path in sorted(folder.rglob("*.json*")):
        try:
            texts += event_texts(path)
        except OfficerError:
            continue  # metadata beside a transcript
    return texts


def kingfisher(texts):
    from kingfisher_sdk import Scanner

    scanner = Scanner()
    for data in (text.encode(errors="replace") for text in texts):
        places = [finding.location for finding in scanner.scan(data)]
        found = [Finding(place["start_offset"], place["end_offset"], "found") for place in places]
        yield mask(data, found).decode(errors="replace")


def detect_secrets(texts):
    """It reports lines, so a line counts as masked whole, and a key's first line as the whole key."""
    from detect_secrets.core.scan import scan_file
    from detect_secrets.settings import default_settings

    with default_settings() as settings, tempfile.TemporaryDirectory() as folder:
        assert not any("verification" in name for name in settings.filters)
        path = Path(folder, "event.txt")
        for text in texts:
            path.write_text(text, errors="replace")
            found = list(scan_file(str(path)))
            numbers = {secret.line_number for secret in found}
            lines = [line for number, line in enumerate(text.split("\n"), 1) if number not in numbers]
            yield "" if any(secret.type == "Private Key" for secret in found) else "\n".join(lines)


def main(folder):
    plants = [*measured_set(SEED, ROUNDS), *passwords_and_own_tokens(Draw(SEED))]
    events = sample_texts(folder)
    print(f"{len(plants)} planted secrets, {len(events)} real events")
    redactor = Redactor()
    for name, tool in [
        ("ours", redactor.redact_all),
        ("Kingfisher", kingfisher),
        ("detect-secrets", detect_secrets),
    ]:
        results = zip(plants, tool([plant.text for plant in plants]), strict=True)
        missed = Counter(plant.kind for plant, result in results if leaks(plant.secret, result))
        altered = sum(text != result for text, result in zip(events, tool(events), strict=True))
        print(
            f"{name:15} found {1 - missed.total() / len(plants):7.2%}, altered {altered:4}; most missed:",
            end=" ",
        )
        print(missed.most_common(4), flush=True)

    print("What ours alters, to be judged by eye:")
    for number, text in enumerate(events):
        if (result := redactor.redact(text).encode()) != text.encode(errors="replace"):
            for start, end, _ in markers(result):
                print(f"  event {number}:", result[max(0, start - 40) : end + 5])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
