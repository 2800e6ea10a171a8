import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from officer_operator.errors import OfficerError
from officer_operator.transcript.decoder import Decoder
from officer_operator.transcript.hosts.local import LocalHost
from officer_operator.transcript.hosts.source import Source
from officer_operator.transcript.view.pages import Pager
from tests.support.transcripts import Claude, append, jsonl

KIB, MIB = 1 << 10, 1 << 20
TOO_LONG = "Skipped a line that is too long"


class Watched(Source):
    def __init__(self, path):
        super().__init__(LocalHost(), str(path.parent), path.name)
        self.reads = []

    def read(self, start, length):
        self.reads.append((start, length))
        return super().read(start, length)


def pager(path):
    return Pager(Watched(path))


def texts(page):
    return [(entry.event.text or entry.event.target or entry.event.output)[:40] for entry in page.entries]


def drain(path, cursor, **options):
    """Every page from a fresh pager, as from separate commands."""
    pages = [pager(path).after(cursor, **options)]
    while pages[-1].more:
        pages.append(pager(path).after(pages[-1].cursor, **options))
    return pages


@pytest.fixture
def claude():
    return Claude()


@pytest.fixture
def path(tmp_path, claude):
    return append(tmp_path / "s.jsonl", claude.bookkeeping(), claude.prompt("First"))


@pytest.mark.parametrize(
    ("limit", "widths", "count"),
    [(2, [256 * KIB], 2), (5, [256 * KIB, MIB], 5), (100, [256 * KIB, MIB, 4 * MIB], 40)],
)
def test_a_tail_widens_from_256_kib_to_4_mib(path, claude, limit, widths, count):
    append(path, [claude.reply(f"{n} " + "x" * 100 * KIB) for n in range(60)])
    reader = pager(path)
    page = reader.tail(limit)
    assert [length for start, length in reader.source.reads if start < 0] == widths
    assert [int(text.split()[0]) for text in texts(page)] == list(range(60 - count, 60))
    assert page.earlier


def test_a_tail_holds_9000_entries(path, claude):
    append(path, claude.assistant(*({"type": "text", "text": str(n)} for n in range(9500))))
    assert texts(pager(path).tail(10_000)) == [str(n) for n in range(500, 9500)]


def test_a_page_reports_only_what_changed(path, claude):
    append(path, claude.call("Bash", {"command": "make"}))
    tail = pager(path).tail()
    assert (texts(tail), tail.earlier) == (["First", "make"], False)
    assert pager(path).after(tail.cursor).entries == []
    append(path, claude.result("built"), claude.reply("Done"))
    page = pager(path).after(tail.cursor)
    assert texts(page) == ["make", "Done"]
    assert (page.entries[0].id, page.entries[0].result.output) == (tail.entries[1].id, "built")
    assert (page.known, page.removed, page.reset) == ({tail.entries[1].id}, [], False)


@pytest.mark.parametrize(("distance", "expected"), [(250 * KIB, "slow"), (260 * KIB, "late")])
def test_a_result_finds_its_call_in_the_256_kib_before_the_cursor(path, claude, distance, expected):
    slow = claude.call("Bash", {"command": "slow"}, "c1")
    append(path, slow, claude.reply("x" * distance), claude.call("Bash", {"command": "fast"}, "c2"))
    cursor = pager(path).tail().cursor
    append(path, claude.result("late", "c1", parentUuid=slow["uuid"]))
    page = pager(path).after(cursor)
    assert (texts(page), page.removed) == ([expected], [])


def test_a_rewind_removes_entries(path, claude):
    first = claude.last
    tail = pager(append(path, claude.reply("Wrong"))).tail()
    page = pager(append(path, claude.reply("Right", parentUuid=first))).after(tail.cursor)
    assert (texts(page), page.removed) == (["Right"], [tail.entries[1].id])


@pytest.mark.parametrize("size", ["smaller", "same", "larger", "empty"])
def test_a_replaced_file_restarts_from_its_tail(path, claude, size):
    reader = pager(path)
    cursor = reader.after(reader.tail().cursor).cursor
    same = path.read_bytes().replace(b"First", b"Other")
    content = {
        "smaller": jsonl(Claude("s").prompt("Other")),
        "same": same,
        "larger": same + b"\n",
        "empty": b"",
    }
    append(path.with_name("new"), content[size]).replace(path)
    page = reader.after(cursor)
    assert (page.reset, texts(page)) == (True, [] if size == "empty" else ["Other"])
    assert not reader.after(page.cursor).reset


def test_a_cursor_is_good_for_its_own_session_only(path):
    cursor = pager(path).tail().cursor
    twin = append(path.with_name("twin.jsonl"), path.read_bytes())
    with pytest.raises(OfficerError, match="another session"):
        pager(twin).after(cursor)
    for bad in ("", "12", cursor[:-1], cursor.replace("v1", "v2")):
        with pytest.raises(OfficerError, match="not a cursor"):
            pager(path).after(bad)


def test_a_partial_line_waits(path, claude):
    line = jsonl(claude.reply("Later"))
    tail = pager(append(path, line[:-1])).tail()
    assert (texts(tail), tail.unfinished) == (["First"], True)
    assert texts(pager(append(path, b"\n")).after(tail.cursor)) == ["Later"]


def test_pages_hold_at_most_their_limit_and_lose_nothing(path, claude):
    cursor = pager(path).tail().cursor
    append(path, [claude.reply(f"{n} " + "x" * 30 * KIB) for n in range(300)])
    for limit, most in ((100, 100), (9000, 4 * MIB // (30 * KIB))):
        pages = drain(path, cursor, limit=limit)
        assert [int(text.split()[0]) for page in pages for text in texts(page)] == list(range(300))
        assert max(len(page.entries) for page in pages) <= most


def test_a_line_beyond_the_read_cap_is_a_reported_gap(path, claude):
    reader = pager(path)
    cursor = reader.tail().cursor
    append(path, claude.reply("x" * 15 * MIB))
    assert texts(pager(path).tail()) == [TOO_LONG]
    append(path, claude.prompt("After"))
    assert texts(pager(path).tail()) == [TOO_LONG, "After"]
    pages = drain(path, cursor)
    assert [text for page in pages for text in texts(page)] == [TOO_LONG, "After"]
    assert not any(page.reset or page.removed for page in pages)


def test_a_cursor_taken_inside_a_long_line_resumes_after_it(path, claude):
    line = jsonl(claude.reply("x" * 5 * MIB))
    cursor = pager(append(path, line[:-9])).tail().cursor
    assert texts(pager(append(path, line[-9:], claude.prompt("After"))).after(cursor)) == [TOO_LONG, "After"]


def test_an_append_decodes_only_its_own_lines_in_a_2_mib_window(path, claude, monkeypatch):
    reader = pager(path)
    cursor = reader.tail().cursor
    fed = []
    records = Decoder.records
    monkeypatch.setattr(Decoder, "records", lambda *args: fed.append(args[1]) or records(*args))
    written = b""
    for name in ("far", "near"):
        for record in (claude.call("Bash", {"command": name}, name), claude.reply("x" * 1500 * KIB)):
            written += jsonl(record)
            append(path, record)
            cursor = reader.after(cursor).cursor
    results = jsonl(claude.result("outside", "far"), claude.result("inside", "near"))
    append(path, results)
    assert texts(reader.after(cursor)) == ["near", "outside"]
    assert b"".join(fed) == written + results


def test_an_idle_file_is_not_read_again(path):
    reader = pager(path)
    cursor = reader.after(reader.tail().cursor).cursor
    reader.source.reads.clear()
    assert reader.after(cursor).entries == []
    assert reader.source.reads == [(0, 0)]


def test_awkward_text_keeps_its_record_and_moves_no_cursor(path, claude):
    raw = jsonl(claude.reply("a@b\0c\ud800")).replace(b"@", "\u2028".encode())
    tail = pager(append(path, raw, {"type": "brand-new"})).tail()
    assert texts(tail)[1].replace("\0", "") == "a\u2028bc\ufffd"
    assert texts(pager(append(path, claude.prompt("Next"))).after(tail.cursor)) == ["Next"]


@settings(max_examples=40)
@given(cuts=st.lists(st.integers(0, 3500), max_size=10), keep_pager=st.booleans())
def test_pages_over_any_split_add_up_to_the_whole(tmp_path_factory, cuts, keep_pager):
    claude = Claude("s")
    path = append(tmp_path_factory.mktemp("split") / "s.jsonl", claude.prompt("Start"))
    calls = [claude.call("Bash", {"command": id}, id) for id in "ab"]
    results = [
        claude.result(id, id, parentUuid=call["uuid"]) for id, call in zip("ba", calls[::-1], strict=True)
    ]
    reply, dead = claude.reply("Done"), [claude.prompt("Dead"), claude.reply("End")]
    data = jsonl(calls, results, reply, dead, claude.prompt("Again", parentUuid=reply["uuid"]))
    reader = pager(path)
    page = reader.tail()
    held = {entry.id: entry for entry in page.entries}
    for begin, end in zip([0, *sorted(cuts)], [*sorted(cuts), len(data)], strict=True):
        append(path, data[begin:end])
        page = (reader if keep_pager else pager(path)).after(page.cursor)
        held = {id: entry for id, entry in held.items() if id not in page.removed}
        held |= {entry.id: entry for entry in page.entries}
    assert list(held.values()) == pager(path).tail().entries
