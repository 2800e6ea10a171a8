"""The right item: what lies outside a claim's window never arrives. Each test also shows what does."""

from tests.support.cluster import now
from tests.support.commands import eventually
from tests.support.transcripts import iso, jsonl


def test_lines_before_the_claim_and_after_its_end_stay_away(world, agent):
    start = now() - 60_000
    agent.say("long before", at=start - 3_600_000), agent.say("just before", at=start - 5001)
    inside = agent.say("within the slack", at=start - 5000)
    agent.write([jsonl({"type": "progress", "padding": "x" * 100_000})] * 30)
    inside += agent.say("at the end", at=start + 1000)
    agent.say("after", at=start + 1001)

    claim = world.claim(1, agent, claimedAt=iso(start), endedAt=iso(start + 1000), state="Completed")

    claim.wait_for("Finished")
    assert world.hq.texts(1) == inside


def test_an_untimed_line_goes_only_between_lines_of_the_window(world, agent):
    def untimed(text):
        return {key: value for key, value in agent.conversation.reply(text).items() if key != "timestamp"}

    agent.say("earlier work", at=now() - 60_000)
    agent.write(untimed("before"))
    claim = world.claim(1, agent)
    agent.say("one"), agent.write(untimed("between")), agent.say("two"), agent.write(untimed("after"))

    claim.finish()
    assert world.hq.texts(1) == ["one", "between", "two"]


def test_what_is_written_right_before_completion_arrives(world, agent):
    claim = world.claim(1, agent)
    claim.wait_for("NoTranscript")
    flushed_late = agent.conversation.reply("flushed late", at=now())
    last = agent.say(*(f"line {number}" for number in range(300)))
    claim.patch(state="Completed")
    agent.write(flushed_late)

    claim.wait_for("Finished")
    world.hq.complete(1)
    assert world.hq.texts(1) == [*last, "flushed late"]


def test_the_next_claim_on_a_pod_ends_the_one_before(world, agent):
    first = world.claim("a", agent)
    world.expect("a", for_a := agent.say("a 1"))
    second = world.claim("b", agent, claimedAt=None)
    second.wait_for("Forwarding")
    for_b = agent.say("b 1")
    assert "gave way" in first.wait_for("Finished")
    second.finish()
    agent.say("between claims", at=now() - 6000)

    third = world.claim("a", agent)
    for_a += agent.say("a 2")
    third.finish()
    assert (world.hq.texts("a"), world.hq.texts("b")) == (for_a, for_b)
    assert world.hq.events["a"][-1]["seq"] == agent.file.stat().st_size * 32768, "it keeps the segment"


def test_claims_made_and_ended_while_the_operator_was_down_get_their_own_lines(world, agent, operator):
    operator.kill()
    start = now() - 60_000
    for index, item in enumerate("abc"):
        world.claim(item, agent, claimedAt=iso(start + index * 1000))
        agent.say(f"for {item}", at=start + index * 1000)
    operator.start()

    for item in "abc":
        world.expect(item, [f"for {item}"])


def test_another_instance_takes_over_an_item(world, agent):
    other = world.agent("agent-1", ccd="plain" if agent.plain else "ours")
    first = world.claim(1, agent)
    world.expect(1, expected := agent.say("first 1", "first 2", "first 3"))
    first.patch(state="Released")
    assert "released" in first.wait_for("Finished")

    # Its lines have the same lengths, so HQ's last seq also names an event of this transcript.
    expected += other.say("other 1", "other 2", "other 3", "other 4")
    world.claim(1, other).finish()
    assert world.hq.texts(1) == expected


def test_a_lapsed_lease_ends_the_claim_for_good(world, agent):
    lease = now() + 3000
    claim = world.claim(1, agent, leaseExpiresAt=iso(lease))
    inside = agent.say("under the lease", at=lease - 1)
    agent.say("past it", at=lease)

    assert "lapsed" in claim.wait_for("Finished")
    claim.patch(leaseExpiresAt=iso(now() + 600_000))
    claim.wait_for("Finished")
    assert world.hq.texts(1) == inside


def test_a_lease_renewed_during_an_outage_is_the_same_claim(world, agent, operator):
    claim = world.claim(1, agent, leaseExpiresAt=iso(now() + 600_000))
    world.expect(1, expected := agent.say("before"))
    operator.kill()
    claim.patch(leaseExpiresAt=iso(now() - 1))
    expected += agent.say("past the old lease")
    claim.patch(leaseExpiresAt=iso(now() + 600_000))
    operator.start()

    world.expect(1, expected + agent.say("after"))
    assert "closesAt" not in claim.status["window"]


def test_a_closed_window_never_reopens(world, agent):
    claim = world.claim(1, agent)
    inside = agent.say("inside")
    window = claim.finish()["window"]
    claim.patch(state="Claimed")
    outside = agent.say("outside")

    world.claim(2, agent)
    world.expect(2, outside)
    claim.wait_for("Finished")
    assert (world.hq.texts(1), claim.status["window"]) == (inside, window)


def test_an_end_set_in_the_past_withdraws_what_was_waiting(world, agent):
    claim = world.claim(1, agent)
    world.expect(1, inside := agent.say("first"))
    world.hq.stop()
    end = now()
    inside += agent.say("inside", at=end)
    agent.say("outside", at=end + 1)
    claim.wait_for("HQUnreachable")
    claim.patch(state="Completed", endedAt=iso(end))
    eventually(lambda: claim.status["phase"] == "Draining")
    world.hq.start()

    claim.wait_for("Finished")
    assert world.hq.texts(1) == inside


def test_under_a_disabled_officer_nothing_is_read_or_sent(world):
    officer = world.officer(transcript={"enabled": False})
    agent = world.agent(ccd="plain")
    disabled = world.claim(1, agent)
    agent.say("private")
    disabled.patch(state="Completed")
    eventually(lambda: disabled.status.get("phase") == "Stopped")
    assert disabled.condition()["reason"] == "Disabled"
    assert agent.plain.requests == world.hq.requests == []

    officer.patch(transcript={"enabled": True})
    world.claim(2, agent)
    world.expect(2, agent.say("public"))
    assert world.hq.texts(1) == []


def test_a_deleted_claim_drains_and_then_sends_no_more(world, agent):
    claim = world.claim(1, agent)
    world.expect(1, inside := agent.say("first"))
    inside += agent.say("last")
    claim.delete()
    world.expect(1, inside)

    world.claim(2, agent).wait_for("Forwarding")
    world.expect(2, agent.say("next"))
    assert world.hq.texts(1) == inside


def test_a_claim_deleted_and_made_again_repeats_nothing(world, agent):
    claim = world.claim(1, agent)
    world.expect(1, expected := agent.say("one", "two"))
    claimed_at = claim.get()["spec"]["claimedAt"]
    claim.delete()

    again = world.claim(1, agent, claimedAt=claimed_at)
    expected += agent.say("three")
    again.finish()
    assert world.hq.texts(1) == expected


def test_a_pod_that_succeeds_ends_its_claim_and_is_asked_no_more(world):
    world.officer()
    agent = world.agent(ccd="plain")
    claim = world.claim(1, agent)
    world.expect(1, inside := agent.say("work"))
    agent.pod.patch_status({"phase": "Succeeded"})

    assert "ended with its pod" in claim.wait_for("Finished")
    assert claim.condition("PossiblyIncomplete")["reason"] == "TailUnconfirmed"
    assert world.hq.texts(1) == inside


def test_a_pod_that_takes_over_an_instance_name_goes_on_with_the_claim(world):
    world.officer(instances={"nameLabel": "instance"})
    old = world.agent("agent-abc", labels={"instance": "agent"})
    claim = world.claim(1, "agent")
    world.expect(1, expected := old.say("old pod"))
    old.pod.delete()

    new = world.agent("agent-def", labels={"instance": "agent"})
    world.expect(1, expected + new.say("new pod"))
    assert claim.finish()["pod"] == "agent-def"


def test_an_earlier_jobs_finished_pod_does_not_end_a_new_claim(world):
    world.officer(instances={"nameLabel": "instance"})
    earlier = world.agent("job-1", ccd=None, labels={"instance": "worker"})
    earlier.pod.patch_status({"phase": "Succeeded"})
    claim = world.claim(1, "worker")
    claim.wait_for("NoPods")

    world.expect(1, world.agent("job-2", ccd="plain", labels={"instance": "worker"}).say("work"))


def test_odd_times_neither_hold_a_claim_open_nor_break_it(world):
    world.officer()
    agent = world.agent(ccd="plain")
    claim = world.claim(1, agent, claimedAt="0001-01-01T00:00:00Z")
    world.expect(1, agent.say("from a clock that is ahead", at=now() + 3_600_000))
    agent.pod.patch_status({"phase": "Succeeded"})

    claim.wait_for("Finished")
