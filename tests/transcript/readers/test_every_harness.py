"""What holds for all harnesses: damaged input, and any split into appends."""

import io
import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from officer_operator.transcript.decoder import MAX_LINE_BYTES, Options
from officer_operator.transcript.events import MAX_EVENTS_PER_LINE, MAX_TEXT_BYTES
from officer_operator.transcript.files import blocks
from officer_operator.transcript.harnesses import HARNESSES, detect, identify
from tests.support.transcripts import FILE_BUILDERS, START, Claude, exchange, flatten, jsonl
from tests.transcript.readers.decoding import decode, read, said, tokens

each_builder = pytest.mark.parametrize("builder", FILE_BUILDERS)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "id"]), inner)
    ),
    max_leaves=4,
)


@each_builder
def test_an_exchange_has_times_and_tokens(builder):
    agent = builder()

    lines = decode(agent, agent.header(), exchange(agent))

    assert [kind for kind, _ in said(lines)] == ["prompt", "tool_call", "tool_result", "text"]
    assert (lines[0].at, tokens(lines)) == (START, 12)


@each_builder
@pytest.mark.parametrize(
    ("written", "text"),
    [
        (rb"a\ud83d b", "a\ufffd b"),
        (rb"\udc00\ud83d\ude00\\ud800", "\ufffd😀\\ud800"),
        (b"a\xff b", "a\ufffd b"),
        ("a\u2028b\u0085c".encode(), "a\u2028b\u0085c"),
    ],
)
def test_odd_characters_cost_no_record_and_move_no_position(builder, written, text):
    agent = builder()
    data = jsonl(agent.call("t", {}), agent.result("MARK")).replace(
        b"MARK", written if builder is Claude else b"x"
    )
    data += jsonl(agent.prompt("MARK")).replace(b"MARK", written)

    lines = decode(agent, data)

    assert said(lines)[-1] == ("prompt", text)
    assert all(data[line.end - 1] == ord("\n") and not line.fault for line in lines)


@each_builder
def test_corrupt_and_unknown_lines_are_counted_and_passed_over(builder):
    agent = builder()
    decoder = HARNESSES[agent.harness].decoder(Options())
    damage = [b'{"type":"user","mess\n', b"[1]\n", b'{"a":' * 100_000 + b"\n", b" \r\n"]
    unknown = [
        {"type": "hologram", "payload": {}},
        {"type": "hologram", "message": 1, "payload": 2, "params": 3},
    ]

    lines = decoder.lines(jsonl(damage, unknown, agent.prompt("after")))

    assert said(lines) == [("fault", "corrupt")] * 3 + [("prompt", "after")]
    assert decoder.unknown == {"hologram": 2}


def test_a_long_line_is_read_up_to_the_cap_and_reported_past_it(tmp_path):
    agent = Claude()
    path = agent.write(
        tmp_path, agent.result("x" * 15_000_000), agent.result("x" * MAX_LINE_BYTES), agent.prompt("next")
    )

    long, too_long, last = read(path)

    assert (len(long.events[0].output.encode()), long.events[0].full_bytes) == (MAX_TEXT_BYTES, 15_000_000)
    assert (too_long.fault, last.end) == ("too_long", path.stat().st_size)


def test_a_line_with_more_events_than_seqs_is_reported():
    agent = Claude()

    assert said(decode(agent, agent.assistant(*["a"] * (MAX_EVENTS_PER_LINE + 1)))) == [("fault", "too_long")]


@each_builder
@settings(max_examples=60)
@given(data=st.data())
def test_any_split_into_appends_gives_the_same_lines(builder, data):
    agent = builder(session="s")
    texts = st.text(min_size=1, max_size=8)
    records = [agent.header()]
    for step, text in data.draw(st.lists(st.tuples(st.integers(0, 5), texts), max_size=12)):
        makers = (agent.prompt, agent.reply, agent.result, lambda text: agent.call("t", {"path": text}))
        records.append(makers[step](text) if step < 4 else records[-1] if step == 4 else b"torn")
    content = jsonl(records)
    stream = io.BytesIO(content)
    decoder = HARNESSES[agent.harness].decoder(Options())

    pieces = blocks(lambda _: stream.read(data.draw(st.integers(1, 900))))

    assert [line for block in pieces for line in block.decode(decoder)] == decode(agent, content)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def seeds(name):
    if name == "opencode":
        state = {"status": "error", "input": {"a": "b"}, "error": {"data": {"message": "m"}}}
        tool = {"type": "tool", "tool": "t", "state": state, "_role": "assistant", "_ts": START}
        return [
            tool,
            {"type": "assistant", "content": [tool], "tokens": {"cache": {"read": 1}}, "error": "e"},
        ]
    agent = next(builder for builder in FILE_BUILDERS if builder.harness == name)(session="s")
    return list(flatten([agent.header(), exchange(agent)]))


@pytest.mark.parametrize("name", HARNESSES)
@settings(max_examples=200)
@given(data=st.data())
def test_no_value_in_any_field_stops_a_reader(name, data):
    records = json.loads(json.dumps(seeds(name)))
    for _ in range(3):
        holder, key = data.draw(st.sampled_from(list(places(records))))
        holder[key] = data.draw(values)
    content = jsonl(records)

    lines = HARNESSES[name].decoder(Options(whole=True)).lines(content)

    assert (
        msgspec.json.decode(msgspec.json.encode(lines), type=list[type(lines[0])] if lines else list) == lines
    )
    assert all(0 <= line.tokens < 1 << 32 for line in lines)
    assert len(identify(detect(content) or HARNESSES[name], content).session_ids) <= len(records)
