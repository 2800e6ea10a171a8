"""Each harness goes through our ccd and the operator to HQ."""

import json
from collections import Counter

import pytest

from tests.support.cluster import now
from tests.support.commands import SAMPLES, eventually, officerctl
from tests.support.transcripts import EXCHANGE, FILE_BUILDERS, Claude, Grok, OpenCode, exchange


def kinds_and_texts(world, item):
    return [(event["kind"], event["text"]) for event in world.hq.events[str(item)]]


@pytest.mark.parametrize("builder", FILE_BUILDERS)
def test_a_file_harness_is_forwarded_with_its_tokens(world, builder):
    world.officer()
    agent = world.agent(builder=builder)
    agent.enter(builder(start=now() - 30_000))
    claim = world.claim(1, agent, claimedAt="2020-01-01T00:00:00Z")
    agent.write(exchange(agent.conversation))
    eventually(lambda: len(world.hq.texts(1)) >= 4)
    if builder is Grok:  # a compaction replaces the chat history
        agent.file.with_name("chat_history.jsonl").write_text('{"type": "assistant", "content": "summary"}\n')

    assert claim.finish()["tokens"] == 12
    assert kinds_and_texts(world, 1) == EXCHANGE


def test_opencodes_changing_rows_arrive_once(world):
    world.officer()
    talk = (agent := world.agent(builder=OpenCode)).conversation
    claim = world.claim(1, agent)
    talk.prompt("build it", at=now())
    message = talk.message("assistant", now())
    state = {"status": "running", "input": {"command": "make all"}}
    part = talk.part(message, "tool", now(), tool="shell", callID="c", state=state)
    eventually(lambda: world.hq.texts(1))
    talk.change("part", part, state={"status": "error", "error": "no rule", "time": {"end": now()}})
    talk.change("message", message, time={"completed": now()})
    eventually(lambda: len(world.hq.texts(1)) >= 3)
    talk.change("part", part, state={"metadata": {"later": True}})
    talk.reply("It fails.", at=now())

    claim.finish()
    assert kinds_and_texts(world, 1) == EXCHANGE


def test_status_shows_the_running_subagents(world, operator):
    world.officer()
    agent = world.agent()
    claim, talk = world.claim(1, agent), agent.conversation
    spawns = [{"type": "tool_use", "id": id, "name": "Agent", "input": {"description": id}} for id in "ab"]
    agent.write(talk.assistant(*spawns, at=now()), talk.result("found it", id="a", at=now()))
    eventually(lambda: len(world.hq.texts(1)) == 3)

    operator.terminate()  # which saves status without waiting for its turn
    assert claim.status["subagents"] == 1


@pytest.mark.skipif(not SAMPLES.exists(), reason="no real transcripts at hand")
def test_real_claude_conversations_arrive_whole(world):
    def is_main(path):
        return (
            "subagents" not in path.parts
            and "synthetic" not in str(path)
            and not path.name.startswith("agent-")
        )

    world.officer()
    agent, totals = world.agent(pod=False), Counter()
    samples = sorted(filter(is_main, (SAMPLES / "claude").rglob("*.jsonl")))
    for item, sample in enumerate(samples):
        # One ccd stands behind each sample's pod in turn.
        agent.file.unlink(missing_ok=True)
        agent.name = f"sample-{item}"
        agent.enter(Claude())
        agent.file.parent.mkdir(parents=True, exist_ok=True)
        agent.file.write_bytes(sample.read_bytes() + b"\n")
        agent.create_pod()
        claim = world.claim(item, agent, claimedAt="2020-01-01T00:00:00Z")
        printed = [json.loads(line) for line in officerctl("read", sample, "--json").stdout.split("\n")[:-1]]
        world.expect(item, [event["text"] for event in printed], timeout=30)
        totals.update(event["kind"] for event in world.hq.events[str(item)])
        agent.pod.patch_status({"phase": "Succeeded"})
        claim.wait_for("Finished")

    assert totals.keys() == {"user", "assistant", "tool_use", "tool_result", "system"}
    print(len(samples), totals)
