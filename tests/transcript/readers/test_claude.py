import pytest

from officer_operator.transcript.decoder import LOOK_BACK, Options
from officer_operator.transcript.files import identify_file
from officer_operator.transcript.harnesses import HARNESSES
from tests.support.transcripts import Claude, append, jsonl
from tests.transcript.readers.decoding import decode, read, said, tokens


@pytest.fixture
def agent():
    return Claude()


def test_content_is_a_string_or_blocks(agent):
    blocks = [{"type": "text", "text": "a"}, {"type": "image", "source": {"data": "AAAA"}}]
    records = [
        agent.prompt("a"),
        agent.prompt(blocks),
        agent.prompt(blocks[1:]),
        agent.result("a"),
        agent.result(blocks),
    ]

    assert [body for _, body in said(decode(agent, records))] == ["a", "a", "[image]", "a", "a\n[image]"]


@pytest.mark.parametrize(
    ("text", "fields", "events"),
    [
        (
            "<command-name>/model</command-name><command-args>opus</command-args>",
            {},
            [("prompt", "/model opus")],
        ),
        ("<local-command-stdout>Set</local-command-stdout>", {}, [("notice", "Set")]),
        ("<bash-input>ls</bash-input>", {}, [("notice", "!ls")]),
        ("<task-notification><summary>Done</summary></task-notification>", {}, [("notice", "Done")]),
        ("<system-reminder>x</system-reminder>", {}, [("injected", "")]),
        ("<system-reminder>x</system-reminder>\ngo", {}, [("injected", ""), ("prompt", "go")]),
        ("<div> is not centred", {}, [("prompt", "<div> is not centred")]),
        ("wake up", {"promptSource": "system"}, [("injected", "")]),
        ("Caveat", {"isMeta": True}, []),
        ("So far", {"isCompactSummary": True}, []),
        ("a child's", {"isSidechain": True}, []),
        ('<channel source="chat">hi</channel>', {"isMeta": True}, []),
        (" \n", {}, []),
    ],
)
def test_only_what_was_typed_is_a_prompt(agent, text, fields, events):
    assert said(decode(agent, agent.prompt(text, **fields))) == events


def test_sidechains_and_deliveries_are_read_on_request(agent):
    records = [agent.prompt("child", isSidechain=True), agent.prompt("<channel>hi</channel>", isMeta=True)]

    lines = decode(agent, records, sidechains=True, deliveries=True)

    assert said(lines) == [("prompt", "child"), ("delivery", "<channel>hi</channel>")]


@pytest.mark.parametrize(
    ("tool", "arguments", "body"),
    [
        ("Bash", {"description": "d", "command": "\n  make \t all\nrest"}, "make all"),
        ("Grep", {"path": "src", "pattern": "TODO"}, "TODO"),
        ("Other", {"url": "u", "path": "p"}, "p"),
        ("Other", {"z": "last", "b": " ", "c": "first", "a": 1}, "first"),
        ("TodoWrite", {"todos": [1]}, '{"todos":[1]}'),
    ],
)
def test_a_call_s_target(agent, tool, arguments, body):
    assert said(decode(agent, agent.call(tool, arguments))) == [("tool_call", body)]


def test_an_api_error_gives_its_message_but_not_its_headers(agent):
    error = {"status": 429, "headers": {"cookie": "c"}, "error": {"error": {"message": "slow down"}}}
    records = [
        agent.record("system", subtype="api_error", error=error),
        agent.reply("gone", isApiErrorMessage=True),
    ]

    assert said(decode(agent, records)) == [("error", "429 slow down"), ("error", "gone")]


def test_a_split_reply_s_tokens_count_once(agent):
    records = [agent.reply("a", message_id="m", tokens=count) for count in (5, 9, 9, 7)]

    assert tokens(decode(agent, records, agent.reply("b", tokens=1))) == 10


@pytest.mark.parametrize("count", ["n/a", 1.5, -1, 1 << 70])
def test_an_odd_token_count_costs_no_reply(agent, count):
    lines = decode(agent, agent.reply("kept", tokens=count))

    assert (said(lines), tokens(lines)) == ([("text", "kept")], 0)


@pytest.mark.parametrize(("between", "count"), [(LOOK_BACK - 1, 1), (LOOK_BACK, 2)])
def test_a_record_that_is_appended_again_is_read_once_within_the_look_back(agent, between, count):
    old = agent.reply("old", tokens=1)

    assert said(decode(agent, b"\n" * 30_000, old, b"\n" * between, old)) == [("text", "old")] * count


def test_a_prompt_typed_mid_turn_is_read_once(agent):
    records = [
        agent.queued("only queued"),
        agent.queued("linked", source_uuid="u1"),
        agent.reply("working"),
        agent.prompt("linked", uuid="u1"),
        agent.queued("again"),
        agent.prompt("again"),
        agent.reply("done"),
        agent.prompt("again"),
    ]

    prompts = [body for kind, body in said(decode(agent, records)) if kind == "prompt"]

    assert prompts == ["only queued", "linked", "again", "again"]


def test_links_pass_through_bookkeeping_and_compaction(agent):
    first, progress = agent.prompt("a"), agent.record("progress")
    boundary = agent.record("system", parentUuid=None, logicalParentUuid=progress["uuid"])

    records = (
        HARNESSES["claude"].decoder(Options()).records(jsonl(first, agent.bookkeeping(), progress, boundary))
    )

    ids = [first["uuid"], progress["uuid"], boundary["uuid"]]
    assert [(record.parent, record.id) for record in records] == list(zip(["", *ids], ids, strict=False))


def test_a_loop_of_parents_is_read_in_file_order(agent):
    records = [agent.prompt("a", uuid="1", parentUuid="2"), agent.reply("b", uuid="2", parentUuid="1")]

    assert said(decode(agent, records)) == [("prompt", "a"), ("text", "b")]


def test_a_file_with_two_session_ids_is_one_transcript(tmp_path):
    path = append(tmp_path / "t", Claude("one").prompt("a"), Claude("two", cwd="/b").prompt("b"))

    identity = identify_file(path)[1]

    assert said(read(path)) == [("prompt", "a"), ("prompt", "b")]
    assert (identity.session_ids, identity.cwds) == (["one", "two"], ["/work/app", "/b"])


def test_a_sub_agent_s_own_file_reads(tmp_path):
    child = Claude("parent", agent="a1")
    path = child.write(tmp_path, child.prompt("look"))

    identity = identify_file(path)[1]

    assert said(read(path)) == [("prompt", "look")]
    assert (identity.subagent, identity.parent_session_id, identity.agent_ids) == (True, "parent", ["a1"])
