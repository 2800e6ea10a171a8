"""Officers, agent pods and claims, made from the examples."""

import secrets
import time

import yaml

from deploy.programs import ROOT
from e2e.node.harness.hq import URL
from officer_operator.api.names import API_VERSION, HQ_URL_ANNOTATION
from tests.support.commands import eventually
from tests.support.transcripts import Claude, jsonl

EXAMPLES = ROOT / "examples"
OFFICER, OFFICER_ID = "release-web", "release:example-web"
TRANSCRIPT = "/claude/projects/-work/session.jsonl"


def example(path):
    return yaml.safe_load((EXAMPLES / path).read_text())


def secret(name, annotations=None, **values):
    metadata = {"name": name, "annotations": annotations or {}}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values}


def hq_token(hq):
    return secret("hq-token", {HQ_URL_ANNOTATION: URL}, token=hq.token(OFFICER_ID))


def officer(**spec):
    """The example's Officer, with these fields replaced."""
    found = example("agent/officer.yaml")
    return found | {"spec": found["spec"] | spec}


def pod(name, labels=None):
    """A pod of the example's Deployment. Its agent says Started, and Stopping as it ends."""
    template = example("agent/deployment.yaml")["spec"]["template"]
    metadata = {"name": name, "labels": template["metadata"]["labels"] | (labels or {})}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def claim(item, instance):
    spec = {"officerRef": {"name": OFFICER}, "itemID": item, "instanceRef": {"name": instance}}
    return {"apiVersion": API_VERSION, "kind": "ClaimedItem", "metadata": {"name": item}, "spec": spec}


class Agents:
    """A namespace with the two Secrets that the examples need."""

    def __init__(self, kubectl, hq):
        self.kubectl, self._hq = kubectl, hq
        self.bearer = secrets.token_hex(16)
        kubectl.apply(hq_token(hq), secret("ccd", bearer=self.bearer))

    def say(self, pod, *texts):
        lines = jsonl(*(Claude().reply(text, at=time.time_ns() // 10**6) for text in texts)).decode()
        self.kubectl.append(pod, "agent", TRANSCRIPT, lines)

    def texts(self, item):
        """All tests share one HQ, so an item's name must be one test's alone."""
        return self._hq.texts(OFFICER_ID, item)

    def arrives(self, item, texts):
        def arrived():
            assert self.texts(item) == texts
            return True

        eventually(arrived)

    def claim_of(self, item):
        def made():
            return [found for found in self.kubectl.get("claimeditems") if found["spec"]["itemID"] == item]

        return f"claimeditem/{eventually(made)[0]['metadata']['name']}"
