"""Compares HQ with the transcript files. It shares no code with the product."""

import json
from collections import Counter
from datetime import datetime

from e2e.chaos.agents import PLANTS, WORK
from tests.support.secrets import b64

SLACK = 5000


def lines_on_disk(home):
    """The time and first line of each record's text, in the order written."""
    found = []
    for raw in (raw for file in home.rglob("*.jsonl") for raw in file.read_bytes().splitlines()):
        record = json.loads(raw)
        content = record["message"]["content"]
        text = content if isinstance(content, str) else content[0].get("text") or content[0]["content"]
        found.append((round(datetime.fromisoformat(record["timestamp"]).timestamp() * 1000), label(text)))
    return sorted(found, key=lambda line: number(line[1]))


def label(text):
    return text.partition("\n")[0]


def number(line):
    return int(line.rpartition(" ")[2])


def compare(expected, arrived):
    """What is wrong with an item's transcript, by kind."""
    wanted, seen = set(expected), Counter(arrived)
    own = [line for line in seen if line in wanted]
    found = {
        "lost": [line for line in expected if line not in seen],
        "repeated": [line for line, count in seen.items() if count > 1],
        "misfiled": [line for line in seen if line not in wanted],
        "out of order": [x for x, y in zip(own, sorted(own, key=number), strict=True) if x != y],
    }
    return {kind: lines for kind, lines in found.items() if lines}


class Checker:
    def __init__(self, stage, statuses, visible):
        """`visible` is every status, Event and metric."""
        self.faults, self.figures = [], Counter()
        self._stage, self._statuses = stage, statuses
        self._secrets = [stage.app_secret, b64(stage.app_secret), *(plant.secret for plant in PLANTS)]
        for agent in stage.agents:
            lines, previous_end = lines_on_disk(agent.home), 0
            self.figures.update(pods=1, lines=len(lines))
            for claim in agent.claims:
                opens, previous_end = max(claim.claimed - SLACK, previous_end), claim.ended
                self._check_claim(claim, [line for at, line in lines if opens <= at < claim.ended])
        self._check_operators(visible)

    def _check_claim(self, claim, expected):
        texts, status = claim.agent.hq.texts(claim.item), self._statuses[claim.item]
        wrong = compare(expected, [label(text) for text in texts])
        flagged = any(x["type"] == "PossiblyIncomplete" for x in status["conditions"])
        self.figures.update(claims=1, events=len(texts), flagged=flagged)
        self.figures["redacted"] += sum("[redacted:" in text for text in texts)
        # A pod takes its files with it. That may cost the end of a transcript, if status says so.
        if claim.lost_its_pod and flagged and wrong.get("lost") == expected[len(texts) :]:
            self.figures.update(claims_cut_short=1, lost_with_their_pod=len(wrong.pop("lost")))
        for kind, lines in wrong.items():
            self.faults.append(f"{claim.item}: {len(lines)} {kind}, from {lines[0]!r}. {claim}, {status}")
        counts = status["events"]
        if not (claim.lost_its_pod or claim.lost_its_status) and (
            counts["posted"] != len(texts) or counts["dropped"] or status["phase"] != "Finished"
        ):
            self.faults.append(f"{claim.item}: HQ has {len(texts)} events, and status is {status}")
        self._search(f"{claim.item} at HQ", "\n".join(texts), self._secrets)

    def _check_operators(self, visible):
        stage = self._stage
        logs = {path.name: path.read_text(errors="replace") for path in stage.folder.glob("*.log")}
        for where, text in (logs | {"the cluster or the metrics": visible}).items():
            self._search(where, text, [*self._secrets, *stage.credentials, WORK])
        for replica in stage.replicas:
            lines = logs[replica.process.log.name].splitlines()
            ours = [x for x in lines if not x.startswith("{") or ('"error"' in x and '"kopf' not in x)]
            self.faults += [f"{replica.name} logged {line[:2000]}" for line in ours[:1]]
            if replica.exits:
                self.faults.append(f"{replica.name} exited by itself, with {replica.exits}")
        counted = any(replica.losses_counted for replica in stage.replicas)
        if self.figures["claims_cut_short"] and not counted:
            self.faults.append("a loss shows in no metric")
        self.faults += [f"the strict HQ refused a post: {code}" for code in stage.strict.server.violations]

    def _search(self, where, text, forbidden):
        if leaked := [value for value in forbidden if value in text]:
            self.faults.append(f"{where} holds {leaked[0]!r}")
