"""A real API server, the operator as a process, and a namespace of agents for each test."""

import base64
import itertools
import os
import secrets
import signal
import ssl
import time
from contextlib import ExitStack

import httpx
from prometheus_client.parser import text_string_to_metric_families

from officer_operator.api import names
from officer_operator.kube.resources import CLAIMED_ITEMS, EVENTS, OFFICERS, PODS, SECRETS, Resource
from officer_operator.sandbox.processes import Process
from tests.support.commands import OFFICERCTL, eventually, free_port
from tests.support.plain_ccd import PlainCcd
from tests.support.strict_hq import StrictHq
from tests.support.transcripts import Claude, OpenCode, iso

NAMESPACES = Resource("v1", "Namespace", "namespaces")


def now():
    return int(time.time() * 1000)


def merged(base, changes):
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return {
        k: v
        for k, v in (base | {k: merged(base.get(k), v) for k, v in changes.items()}).items()
        if v is not None
    }


def answers(url):
    try:
        return httpx.get(url, verify=False, trust_env=False).status_code == 200
    except httpx.TransportError:
        return False


class Api:
    """The API server without kubectl's start-up time."""

    def __init__(self, plane):
        self.client = httpx.Client(
            base_url=f"https://127.0.0.1:{plane.port}",
            headers={"Authorization": f"Bearer {plane.token}"},
            verify=ssl.create_default_context(cafile=plane.ca),
            timeout=60,
            trust_env=False,
        )

    def call(self, method, path, body=None):
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        response = self.client.request(method, path, json=body, headers=headers)
        assert response.is_success, response.text
        return response.json()

    def create(self, resource, namespace, name, metadata=None, **fields):
        body = {
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": {"name": name} | (metadata or {}),
        }
        self.call("POST", resource.path(namespace), body | fields)
        return Handle(self, resource, namespace, name)


class Handle:
    """One object in the cluster."""

    def __init__(self, api, resource, namespace, name):
        self.api, self.namespace, self.name, self.path = api, namespace, name, resource.path(namespace, name)

    def get(self):
        return self.api.call("GET", self.path)

    def patch(self, **spec):
        self.api.call("PATCH", self.path, {"spec": spec})

    def patch_metadata(self, **metadata):
        self.api.call("PATCH", self.path, {"metadata": metadata})

    def patch_status(self, status):
        self.api.call("PATCH", f"{self.path}/status", {"status": status})

    def delete(self):
        self.api.call("DELETE", self.path)

    @property
    def status(self):
        return self.get().get("status", {})

    def condition(self, type="Ready"):
        return next((found for found in self.status.get("conditions", ()) if found["type"] == type), {})

    def wait_for(self, reason, type="Ready", timeout=90):
        """Returns the condition's message."""

        def reached():
            body = self.get()
            found = next((x for x in body["status"].get("conditions", ()) if x["type"] == type), {})
            assert found.get("reason") == reason, body["status"]
            assert found["observedGeneration"] == body["metadata"]["generation"]
            return found["message"]

        return eventually(reached, timeout)

    def finish(self, **spec):
        """Completes a claim, and returns its last status."""
        self.patch(state="Completed", **spec)
        self.wait_for("Finished")
        return self.status


class Operator:
    def __init__(self, kubeconfig, log, *flags, level="debug"):
        self.port = free_port()
        command = [*OFFICERCTL, "run", "--metrics-port", self.port, "--kubeconfig", kubeconfig, *flags]
        self.process = Process([*command, "--log-level", level], log)
        self.wait_until_ready()

    def wait_until_ready(self):
        self.process.wait_until(lambda: answers(f"http://127.0.0.1:{self.port}/readyz"))

    def kill(self):
        self.process.stop()

    def terminate(self):
        return self.process.stop(signal.SIGTERM)

    def start(self):
        """Does nothing if it is running."""
        if self.process.child.poll() is not None:
            self.process.start()
            self.wait_until_ready()

    @property
    def log(self):
        return self.process.log.read_text()

    def metrics(self):
        return httpx.get(
            f"http://127.0.0.1:{self.port}/metrics", verify=False, trust_env=False, timeout=60
        ).text

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.metrics())
        samples = (sample for family in families for sample in family.samples)
        return sum(x.value for x in samples if x.name == name and labels.items() <= x.labels.items())

    def events(self, result):
        return self.metric("muster_officer_transcript_events_total", result=result)


class Agent:
    """A pod's transcript folder, the ccd over it, and its Pod object."""

    def __init__(self, world, name, ccd, builder):
        self.world, self.name = world, name
        self.ip = f"127.0.0.{next(world.addresses)}"
        self.home = world.folder / f"{name}-{self.ip}"
        self.home.mkdir()
        self.conversation = builder(self.home) if builder is OpenCode else builder()
        self.plain = PlainCcd(self.ip, world.ccd_port, world.bearer) if ccd == "plain" else None
        self.sidecar = None
        if self.plain:
            world.cleanup.callback(self.plain.stop)
        elif ccd == "ours":
            listen = f"{self.ip}:{world.ccd_port}"
            command = [
                *OFFICERCTL,
                "ccd",
                "--listen",
                listen,
                "--harness",
                builder.harness,
                "--root",
                self.home,
            ]
            self.sidecar = Process(
                command, self.home.with_suffix(".ccd.log"), os.environ | {"CCD_BEARER": world.bearer}
            )
            world.cleanup.callback(self.sidecar.stop)
            self.sidecar.wait_until(lambda: answers(f"http://{listen}/healthz"))
        self.enter(self.conversation)

    def enter(self, conversation):
        """Makes it the primary one, as /clear and /resume do."""
        self.conversation = conversation
        if self.plain:
            self.plain.primary = conversation.path(self.home)
        elif isinstance(conversation, Claude):
            conversation.mark_live(self.home, pid=4_000_001)

    @property
    def file(self):
        return self.conversation.path(self.home)

    def write(self, *records):
        self.conversation.write(self.home, *records)

    def say(self, *texts, at=None):
        self.write([self.conversation.reply(text, at=at or now()) for text in texts])
        return list(texts)

    def create_pod(self, namespace=None, labels=None, annotations=None, secrets=(), ip=True):
        env = [{"name": "CCD_BEARER", "valueFrom": {"secretKeyRef": {"name": "ccd", "key": "bearer"}}}]
        sources = [{"secretRef": {"name": name}} for name in secrets]
        self.pod = self.world.api.create(
            PODS,
            namespace or self.world.namespace,
            self.name,
            {
                "labels": merged({names.OFFICER_LABEL: "release"}, labels or {}),
                "annotations": annotations or {},
            },
            spec={"containers": [{"name": "agent", "image": "agent:2.0", "env": env, "envFrom": sources}]},
        )
        if ip:
            self.run_pod()

    def run_pod(self):
        self.pod.patch_status({"phase": "Running", "podIP": self.ip})


class World:
    """A namespace with an HQ, its Secrets, and whatever the test adds."""

    def __init__(self, api, folder, hq=None):
        self.api, self.folder, self.cleanup = api, folder, ExitStack()
        self.namespace = self.new_namespace()
        self.hq = hq or StrictHq()
        self.cleanup.callback(self.hq.stop)
        self.bearer, self.ccd_port = secrets.token_urlsafe(24), free_port()
        self.addresses, self._claims = itertools.count(2), itertools.count(1)
        self.token_secret = self.secret("hq-token", {"token": self.hq.token}, hq_url=self.hq.url)
        self.bearer_secret = self.secret("ccd", {"bearer": self.bearer})

    def new_namespace(self, prefix="test"):
        namespace = self.api.create(NAMESPACES, None, f"{prefix}-{secrets.token_hex(4)}")
        self.cleanup.callback(namespace.delete)
        return namespace.name

    def close(self):
        for resource in (OFFICERS, CLAIMED_ITEMS):
            self.api.call("DELETE", resource.path(self.namespace))
        self.cleanup.close()

    def secret(self, name, data, hq_url=None, namespace=None):
        annotations = {names.HQ_URL_ANNOTATION: hq_url} if hq_url else {}
        return self.api.create(
            SECRETS, namespace or self.namespace, name, {"annotations": annotations}, stringData=data
        )

    def rotate(self, secret, **data):
        encoded = {key: base64.b64encode(value.encode()).decode() for key, value in data.items()}
        self.api.call("PATCH", secret.path, {"data": encoded})

    def officer(self, name="release", **changes):
        spec = {
            "id": self.hq.officer,
            "hq": {"url": self.hq.url, "tokenSecretRef": {"name": "hq-token", "key": "token"}},
            "ccd": {"port": self.ccd_port, "bearerSecretRef": {"name": "ccd", "key": "bearer"}},
            "transcript": {"enabled": True},
        }
        return self.api.create(OFFICERS, self.namespace, name, spec=merged(spec, changes))

    def agent(self, name="agent-0", ccd="ours", builder=Claude, pod=True, **pod_options):
        agent = Agent(self, name, ccd, builder)
        if pod:
            agent.create_pod(**pod_options)
        return agent

    def claim(self, item, instance, at_hq=True, officer="release", **spec):
        name = getattr(instance, "name", instance)
        if at_hq:
            self.hq.claim(item, name)
        base = {
            "officerRef": {"name": officer},
            "itemID": item,
            "instanceRef": {"name": name},
            "claimedAt": iso(now()),
        }
        return self.api.create(
            CLAIMED_ITEMS, self.namespace, f"claim-{next(self._claims)}", spec=merged(base, spec)
        )

    def claims(self):
        listed = self.api.call("GET", CLAIMED_ITEMS.path(self.namespace))["items"]
        return [Handle(self.api, CLAIMED_ITEMS, self.namespace, item["metadata"]["name"]) for item in listed]

    def kube_events(self):
        return self.api.call("GET", EVENTS.path(self.namespace))["items"]

    def expect(self, item, texts, timeout=90):
        """Waits until HQ has as many events, and checks that they are exactly these."""
        eventually(lambda: len(self.hq.texts(item)) >= len(texts) or self._fail(item, texts), timeout)
        assert self.hq.texts(item) == texts

    def _fail(self, item, texts):
        got = self.hq.texts(item)
        raise AssertionError(
            f"HQ has {len(got)} of {len(texts)} events, ending in {[x[:60] for x in got[-3:]]}"
        )
