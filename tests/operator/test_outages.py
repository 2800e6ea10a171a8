"""The API server goes away, credentials change, and other things around the operator break."""

import ctypes
import errno
import socket
import struct

import pytest

from officer_operator.api import crds, names
from officer_operator.net.keepalive import probed_socket
from tests.support.cluster import Operator, now
from tests.support.commands import eventually, officerctl
from tests.support.relay import Relay
from tests.support.tls import self_signed
from tests.support.transcripts import iso


@pytest.fixture
def relay(world, plane, operator):
    """Replaces the operator with one, `relay.operator`, that reaches the API server through a relay."""
    operator.terminate()
    made = Relay(plane.port)
    world.cleanup.callback(made.close)
    plane.write_kubeconfig(kubeconfig := world.folder / "kubeconfig", plane.token, made.port)
    made.operator = Operator(kubeconfig, world.folder / "operator.log", "-n", world.namespace)
    world.cleanup.callback(made.operator.kill)
    return made


def watch_broken(operator):
    return eventually(lambda: operator.metric("muster_officer_watch_healthy") == 0)


@pytest.mark.parametrize("fault", ["cut", "freeze"])
def test_while_the_watch_is_broken_new_lines_wait(world, relay, fault):
    world.officer()
    agent = world.agent()
    first = world.claim(1, agent)
    world.expect(1, for_first := agent.say("for 1"))
    getattr(relay, fault)()
    watch_broken(relay.operator)

    for_first += agent.say("also for 1", at=now() - 1)
    world.claim(2, agent)
    world.hq.claim(1, agent.name)  # this HQ would take the lines under either item
    for_second = agent.say("for 2")
    relay.mend()

    world.expect(2, for_second)
    first.wait_for("Finished")
    assert world.hq.texts(1) == for_first


def test_a_completion_that_is_seen_late_still_ends_the_window_when_it_happened(world, relay):
    world.officer()
    agent = world.agent(ccd="plain")
    claim = world.claim(1, agent)
    world.expect(1, inside := agent.say("first"))
    relay.cut()
    watch_broken(relay.operator)
    inside += agent.say("last")
    claim.patch(state="Completed")
    later = now() + 2000
    agent.say("after completion", at=later)
    eventually(lambda: now() > later)
    relay.mend()

    claim.wait_for("Finished")
    assert world.hq.texts(1) == inside


def test_a_lease_that_could_not_be_renewed_during_an_api_outage_survives_it(world, relay):
    world.officer()
    agent = world.agent(ccd="plain")
    claim = world.claim(1, agent, leaseExpiresAt=iso(now() + 600_000))
    world.expect(1, expected := agent.say("before"))
    relay.cut()
    watch_broken(relay.operator)
    claim.patch(leaseExpiresAt=iso(now() - 1))
    expected += agent.say("past the lease")
    eventually(lambda: "cannot renew" in relay.operator.log and relay.operator.log.count("will retry") >= 9)
    relay.mend()
    claim.wait_for("Forwarding")

    claim.patch(leaseExpiresAt=iso(now() + 600_000))
    world.expect(1, expected)


def test_a_deletion_missed_by_an_expired_watch_is_noticed(world, relay, plane):
    world.officer(claims="PerPod")
    world.hq.claim("agent-0", "agent-0")
    agent = world.agent(ccd="plain")
    world.expect("agent-0", agent.say("work"))
    relay.cut()
    watch_broken(relay.operator)
    asked = len(agent.plain.requests)
    agent.pod.delete()
    world.agent("bystander", ccd=None, labels={names.OFFICER_LABEL: None})
    # A new API server has no history before its start, so the old watch cannot be resumed.
    plane.api_server.stop()
    plane.api_server.start()
    plane.wait_until_ready()
    relay.mend()

    assert "ended with its pod" in world.claims()[0].wait_for("Finished")
    assert len(agent.plain.requests) <= asked + 1, "its IP may be another pod's by now"


def test_a_pods_ip_that_goes_to_another_pod_gets_no_bearer(world):
    world.officer()
    agent = world.agent(ccd="plain")
    claim = world.claim(1, agent)
    world.expect(1, agent.say("work"))
    agent.plain.stop()
    agent.pod.patch_status({"phase": "Failed"})
    claim.wait_for("NoPods")

    agent.plain.requests.clear()
    agent.plain.start()
    claim.finish()
    assert agent.plain.requests == []


def test_status_that_is_wiped_or_rolled_back_under_a_running_operator_repeats_nothing(world, agent):
    claim = world.claim(1, agent)
    world.expect(1, expected := agent.say("one"))
    old = eventually(lambda: claim.status.get("checkpoint", {}).get("numbered") and claim.status)
    for status in (None, old):
        claim.patch_status(None), claim.patch_status(status)
        world.expect(1, expected := expected + agent.say(f"after {bool(status)}"))

    assert claim.finish()["events"]["posted"] == 3
    assert world.hq.texts(1) == expected


def test_hqs_ca_and_the_ccds_bearer_can_rotate(world):
    def serve_with_new_certificate():
        world.hq.stop()
        world.hq.tls, authority = self_signed()
        world.hq.start()
        return authority

    authority = world.secret("hq-ca", {"ca.crt": serve_with_new_certificate()})
    world.token_secret.patch_metadata(annotations={names.HQ_URL_ANNOTATION: world.hq.url})
    world.officer(hq={"caSecretRef": {"name": "hq-ca"}})
    agent = world.agent(ccd="plain")
    claim = world.claim(1, agent)
    world.expect(1, expected := agent.say("one"))

    new_authority = serve_with_new_certificate()
    expected += agent.say("two")
    assert "TLS certificate is not trusted" in claim.wait_for("HQUnreachable")
    world.rotate(authority, **{"ca.crt": new_authority})
    world.expect(1, expected)

    agent.plain.bearer = world.bearer[::-1]
    claim.wait_for("CcdUnauthorized")
    world.rotate(world.bearer_secret, bearer=agent.plain.bearer)
    world.expect(1, expected + agent.say("three"))


def test_a_field_from_a_later_release_stalls_that_officer_alone(world, plane):
    definition = crds.definitions()[0]
    spec = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec["properties"]["later"] = {"type": "string"}
    plane.kubectl("apply", "-f", "-", stdin=crds.to_yaml(definition))
    world.cleanup.callback(plane.kubectl, "apply", "-f", "-", stdin=crds.to_yaml(crds.definitions()[0]))
    newer = world.officer("newer")
    eventually(lambda: newer.patch(later="yes") or "later" in newer.get()["spec"])

    assert "spec.later: unknown field" in newer.wait_for("InvalidSpec", "Stalled")
    world.officer()
    agent = world.agent(ccd="plain")
    world.claim(1, agent)
    world.expect(1, agent.say("unaffected"))


def test_a_checkpoint_from_a_later_release_is_left_as_it_is(world, operator):
    operator.kill()
    world.officer()
    claim = world.claim(1, world.agent(ccd="plain"))
    claim.patch_status({"checkpoint": {"version": 2, "novelty": "kept"}})
    operator.start()

    assert "later release" in claim.wait_for("InvalidSpec")
    assert claim.status["checkpoint"]["novelty"] == "kept"


def test_the_operator_leaves_no_mark_on_what_it_watches_and_writes_nothing_when_idle(world, operator):
    officer, agent = world.officer(), world.agent(ccd="plain")
    agent.say("long ago", at=now() - 60_000)
    claim = world.claim(1, agent)
    claim.wait_for("Forwarding"), officer.wait_for("Forwarding", "Forwarding")
    eventually(lambda: claim.status["checkpoint"].get("place", {}).get("cursor", {}).get("offset"))
    before, polls = [claim.get(), officer.get()], len(agent.plain.requests)
    eventually(lambda: len(agent.plain.requests) >= polls + 4)

    assert [claim.get(), officer.get()] == before
    for watched in (officer, claim, agent.pod, world.bearer_secret):
        assert not {"finalizers", "annotations"} & watched.get()["metadata"].keys()
    assert world.namespace not in operator.metrics() and agent.name not in operator.metrics()


def test_a_metrics_port_that_is_taken_is_named_with_its_flag(plane):
    with socket.create_server(("", 0)) as taken:
        port = taken.getsockname()[1]
        done = officerctl("run", "--kubeconfig", plane.kubeconfig, "--metrics-port", port, timeout=60)
    assert done.returncode == 1
    assert f":{port} (Address already in use): choose another with --metrics-port" in done.stderr


def test_a_watchs_connection_ends_by_itself_once_its_packets_vanish():
    drop_all = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0))  # BPF: return 0
    so_attach_filter = 26
    with socket.create_server(("127.0.0.1", 0)) as server:
        (address,) = socket.getaddrinfo(*server.getsockname(), type=socket.SOCK_STREAM)
        with probed_socket(address) as watch:
            watch.settimeout(60)
            watch.connect(server.getsockname())
            with server.accept()[0] as peer, pytest.raises(OSError) as raised:
                peer.setsockopt(
                    socket.SOL_SOCKET, so_attach_filter, struct.pack("HP", 1, ctypes.addressof(drop_all))
                )
                watch.recv(1)
    assert raised.value.errno == errno.ETIMEDOUT
