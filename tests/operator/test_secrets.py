"""No secret reaches HQ, a log, an Event or a status, and an Officer is no way to read one."""

import base64
import json
import re
import secrets
from urllib.parse import quote

import pytest

from officer_operator.api import names
from officer_operator.kube.resources import PODS, Resource
from tests.support.cluster import World, now
from tests.support.commands import eventually
from tests.support.secrets import leaks, planted
from tests.support.servers import JsonServer, Reply


def everything_visible(world, operator):
    eventually(lambda: any(event["reason"] == "Finished" for event in world.kube_events()))
    objects = [claim.get() for claim in world.claims()], world.release.get(), world.kube_events()
    return json.dumps([world.hq.events, objects], ensure_ascii=False) + operator.log + operator.metrics()


@pytest.mark.parametrize("ccd", ["ours", "plain"])
def test_values_are_masked_in_every_form_and_across_every_cut(world, operator, ccd):
    opaque = f'{secrets.token_hex(9)}/+"{secrets.token_hex(9)}'
    world.secret("app", {"plain-looking": opaque, "mode": "production"})
    world.release, agent = world.officer(), world.agent(ccd=ccd, secrets=["app"])
    claim, talk, forms = world.claim(1, agent), agent.conversation, []
    for value in (opaque, world.hq.token, world.bearer):
        forms += [
            value,
            base64.b64encode(value.encode()).decode(),
            quote(value, safe=""),
            json.dumps(value)[1:-1],
        ]
    for form in forms:
        agent.say(f"it is {form}, I think", f"({form})")
        for cut in (4096, 8165, 32768):
            filler = "lorem " * (cut // 6)
            agent.write(talk.result(f"{filler[: cut - 20]} {form} {filler}", at=now()))
        agent.write(talk.call("Bash", {"command": f"echo {'go ' * 19}{form}"}, at=now()))
    agent.say("production stays readable")

    claim.finish()
    visible = everything_visible(world, operator)
    leaks = [visible[max(0, at - 30) : at + 60] for form in forms if (at := visible.find(form[:12])) >= 0]
    assert leaks == []
    assert len(world.hq.texts(1)) == len(forms) * 6 + 1
    assert world.hq.texts(1)[0].startswith("it is [redacted:") and world.hq.texts(1)[0].endswith("], I think")
    assert world.hq.texts(1)[-1] == "production stays readable"
    assert "lorem" not in json.dumps([claim.get(), world.kube_events()]) + operator.log


def test_a_secret_of_every_known_shape_is_masked_and_its_line_kept(world, agent, operator):
    claim, plants = world.claim(1, agent), planted()
    for plant in plants:
        agent.write(agent.conversation.result(f"output:\n{plant.text}", at=now()))

    claim.finish()
    visible = everything_visible(world, operator)
    texts = world.hq.texts(1)
    assert [plant.kind for plant, text in zip(plants, texts, strict=True) if leaks(plant.secret, text)] == []
    assert [plant.kind for plant in plants if plant.secret in visible] == []
    assert all(text.startswith("output:\n") and "[redacted:" in text for text in texts)


def test_an_officers_own_patterns_are_applied(world):
    world.officer(transcript={"redact": {"patterns": [{"name": "ticket", "regex": "TK-[0-9]+"}]}})
    agent = world.agent(ccd="plain")
    world.claim(1, agent)
    agent.say("see TK-1234 now")
    world.expect(1, ["see [redacted:ticket] now"])


def test_a_rotated_token_is_picked_up_and_both_values_stay_masked(world, agent):
    world.claim(1, agent)
    world.expect(1, agent.say("before"))
    old, new = world.hq.token, secrets.token_hex(20)
    world.hq.token = new
    agent.say(f"old {old} new {new} end")
    eventually(lambda: len(world.hq.requests) > 3)
    world.rotate(world.token_secret, token=f"{new}\n")

    eventually(lambda: len(world.hq.texts(1)) == 2)
    assert world.hq.texts(1)[1].count("[redacted:") == 2


def test_a_token_goes_only_where_its_secret_says(world):
    elsewhere = World(world.api, world.folder)
    world.cleanup.callback(elsewhere.close)
    officer = world.officer(hq={"url": elsewhere.hq.url})
    agent = world.agent(ccd="plain")
    claim = world.claim(1, agent)
    said = agent.say("work")

    assert names.HQ_URL_ANNOTATION in claim.wait_for("SecretNotAllowed")
    officer.wait_for("SecretNotAllowed")
    assert elsewhere.hq.requests == agent.plain.requests == []
    officer.patch(hq={"url": world.hq.url})
    world.expect(1, said)


def test_a_pod_is_sent_only_a_bearer_that_it_already_has(world):
    world.secret("database", {"bearer": secrets.token_hex(16)})
    officer = world.officer(ccd={"bearerSecretRef": {"name": "database"}})
    agent = world.agent(ccd="plain")
    claim = world.claim(1, agent)

    claim.wait_for("SecretNotAllowed")
    assert agent.plain.requests == []
    officer.patch(ccd={"bearerSecretRef": {"name": "ccd"}})
    world.expect(1, agent.say("work"))


def test_a_redirect_is_not_followed(world):
    class Trap(JsonServer):
        def answer(self, request):
            return Reply(200, {"stored": 1, "last_seq": 2**50})

    trap = Trap()
    world.cleanup.callback(trap.stop)
    world.hq.intercept = lambda batch, store: Reply(
        307, None, [("Location", f"http://127.0.0.1:{trap.port}/")]
    )
    world.officer()
    agent = world.agent(ccd="plain")

    assert "status 307" in world.claim(1, agent).wait_for("HQUnreachable")
    assert trap.requests == []


def test_pods_of_another_namespace_need_a_grant(world):
    theirs = world.new_namespace("agents")
    world.secret("ccd", {"bearer": world.bearer}, namespace=theirs)
    agent = world.agent(ccd="plain", namespace=theirs)
    said = agent.say("work")
    world.officer()
    refused = world.claim(1, agent, instanceRef={"namespace": theirs})
    assert "--grant" in refused.wait_for("NamespaceNotAllowed")
    assert agent.plain.requests == []

    world.cleanup.callback(refused.delete)
    world.namespace = "granted"
    world.cleanup.callback(
        world.api.create(Resource("v1", "Namespace", "namespaces"), None, "granted").delete
    )
    world.secret("hq-token", {"token": world.hq.token}, hq_url=world.hq.url)
    world.officer()
    world.claim(2, agent, instanceRef={"namespace": theirs}, claimedAt=refused.get()["spec"]["claimedAt"])
    world.expect(2, said)
    assert world.hq.texts(1) == []


def test_a_word_is_masked_if_its_key_or_variable_says_that_it_is_a_password(world):
    world.secret("app", {"password": "swordfish", "value": "marmalade", "mode": "production"})
    world.officer()
    agent = world.agent(ccd="plain", pod=False)
    env = [
        {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}
        for name, secret, key in (
            ("CCD_BEARER", "ccd", "bearer"),
            ("FIRST", "app", "password"),
            ("DB_PASSWORD", "app", "value"),
            ("MODE", "app", "mode"),
        )
    ]
    spec = {"containers": [{"name": "agent", "image": "agent", "env": env}]}
    labels = {"labels": {names.OFFICER_LABEL: "release"}}
    agent.pod = world.api.create(PODS, world.namespace, agent.name, labels, spec=spec)
    agent.run_pod()
    world.claim(1, agent)
    agent.say("try swordfish or marmalade in production")
    (text,) = eventually(lambda: world.hq.texts(1))
    assert re.fullmatch(r"try \[redacted:\S+\] or \[redacted:\S+\] in production", text)


def test_a_pod_keeps_its_bearer_through_a_rotation_and_no_other_pod_is_offered_it(world):
    world.officer()
    old, new = world.agent("old", ccd="plain"), world.agent("new", ccd="plain")
    first = world.claim(1, old)
    world.expect(1, old.say("before"))
    world.rotate(world.bearer_secret, bearer=(rotated := secrets.token_hex(16)))

    # This one would take the former bearer, but has never shown that it has it.
    eventually(lambda: old.say(f"({rotated})") and "redacted" in world.hq.texts(1)[-1])
    stranger = world.claim(3, new)
    stranger.wait_for("CcdUnauthorized")

    first.finish()
    second = world.claim(2, old)
    world.expect(2, said := old.say("a later claim"))
    old.plain.bearer = rotated
    world.expect(2, said + old.say("after the ccd's restart"))
    assert second.finish()["events"]["dropped"] == 0
    assert not [event for event in world.kube_events() if event["reason"] == "CcdUnauthorized"][1:]
