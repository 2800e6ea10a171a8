import os
import random
import shutil

import pytest
import zstandard

from officer_operator.errors import OfficerError
from officer_operator.transcript.harnesses import HARNESSES
from officer_operator.transcript.hosts import source
from officer_operator.transcript.hosts.catalog import Catalog
from officer_operator.transcript.hosts.host import READ_CAP, File, Missing, Refused, Search
from officer_operator.transcript.hosts.local import LocalHost
from officer_operator.transcript.hosts.source import open_source
from officer_operator.transcript.hosts.ssh import process_host, ssh_command
from tests.support.transcripts import Claude, append

CLAUDE = HARNESSES["claude"]
DATA = random.Random(1).randbytes(5 << 20)
AWKWARD = ["a b", "it's", 'say "hi"', "-rf", "$(touch made)", "`touch made`", "*", "{0}%s\\n", "é\udcff", "~"]


def listing(host, home):
    return host.search([Search(CLAUDE, str(home), CLAUDE.sessions)])[0]


def test_any_range_of_any_bytes_is_read(host, tmp_path):
    status = append(tmp_path / "a" / "file", DATA).stat()
    ranges = [
        (0, 0),
        (0, 10),
        (4095, 4098),
        (len(DATA) - 3, 10),
        (len(DATA) + 9000, 5),
        (-7, 7),
        (-(9 << 20), 9),
    ]
    for start, length in ranges:
        chunk = host.read(str(tmp_path), "a/file", start, length)
        assert chunk.data == DATA[start:][:length]
        assert (chunk.size, chunk.inode, chunk.modified // 1000) == (
            len(DATA),
            status.st_ino,
            int(status.st_mtime),
        )


def test_a_read_is_capped_at_4_mib(host, tmp_path):
    append(tmp_path / "file", DATA)
    assert host.read(str(tmp_path), "file", 1, len(DATA)).data == DATA[1 : 1 + READ_CAP]


def test_offsets_beyond_4_gib_are_reached_without_reading_up_to_them(host, tmp_path):
    with (tmp_path / "file").open("wb") as file:
        file.seek(1 << 40)
        file.write(b"the end")
    assert host.read(str(tmp_path), "file", -7, 7)[:2] == (1 << 40, b"the end")


def test_names_stay_names(host, tmp_path):
    for name in AWKWARD:
        home, path = tmp_path / name, f"projects/{name}/{name}.jsonl"
        os.utime(append(home / path, b"12345"), (7, 7))
        assert listing(host, home) == (str(home), [File(path, 5, 7000)])
        assert host.read(str(home), path, 1, 3).data == b"234"
    assert not os.path.exists("made") and not list(tmp_path.rglob("made"))


def test_nothing_leads_out_of_the_home(host, tmp_path):
    outside = append(tmp_path / "outside" / "s.jsonl", b"private")
    home = tmp_path / "home"
    append(home / "projects/p/real.jsonl", b"")
    append(home / "projects/p/real/subagents/deeper.jsonl", b"")
    (home / "projects/p/link.jsonl").symlink_to(outside)
    (home / "projects/linked").symlink_to(outside.parent)
    (home / "projects/p/folder.jsonl").mkdir()
    os.mkfifo(home / "projects/p/fifo.jsonl")
    assert [file.path for file in listing(host, home).files] == ["projects/p/real.jsonl"]
    inside = ["p/link.jsonl", "linked/s.jsonl", "p/fifo.jsonl", "p/folder.jsonl", "../../outside/s.jsonl"]
    for path in [*(f"projects/{path}" for path in inside), str(outside)]:
        with pytest.raises(Refused):
            host.read(str(home), path, 0, 10)


def test_the_home_itself_may_be_a_symlink(host, tmp_path):
    append(tmp_path / "disk/projects/p/s.jsonl", b"here")
    (tmp_path / "home").symlink_to("disk")
    home, (file,) = listing(host, tmp_path / "home")
    assert host.read(home, file.path, 0, 9).data == b"here"


def test_what_is_absent_is_missing(host, tmp_path):
    assert listing(host, tmp_path / "none").files == []
    for home, path in ((tmp_path, "a"), (tmp_path, "a/b"), (tmp_path / "none", "a")):
        with pytest.raises(Missing):
            host.read(str(home), path, 0, 1)


def test_a_shell_finds_the_homes_from_its_own_environment(tmp_path):
    searches = [Search(CLAUDE, root, ()) for root in (None, "~/x", "relative")]
    for variables, home in (([], "/home/far/.claude"), (["CLAUDE_CONFIG_DIR=/a b"], "/a b")):
        script = 'cd / && echo "Welcome!" && exec sh'
        with process_host("sh", ["env", "-i", "HOME=/home/far", *variables, "/bin/sh", "-c", script]) as host:
            assert [found.home for found in host.search(searches)] == [home, "/home/far/x", "/relative"]


def test_bsd_stat_is_given_its_own_flags(tmp_path):
    """The stand-in takes only what stat(1) of FreeBSD and macOS documents: -f, with %z %m %i %N."""
    stat = append(
        tmp_path / "bin/stat",
        b"""#!/bin/sh
        [ "$1" = -f ] || exit 1
        format=$(echo "$2" | sed 's/%[sYn]/?/g; s/%z/%s/; s/%m/%Y/; s/%N/%n/'); shift 2
        exec STAT -c "$format" "$@"
        """.replace(b"STAT", shutil.which("stat").encode()),
    )
    stat.chmod(0o755)
    os.utime(append(tmp_path / "projects/p/s.jsonl", b"12345"), (7, 7))
    with process_host("bsd", ["env", f"PATH={stat.parent}:{os.environ['PATH']}", "sh"]) as host:
        assert listing(host, tmp_path).files == [File("projects/p/s.jsonl", 5, 7000)]
        assert host.read(str(tmp_path), "projects/p/s.jsonl", -2, 2).data == b"45"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (
            "echo 'Permission denied (publickey).' >&2",
            r"cannot read from far: Permission denied \(publickey\)",
        ),
        ("PATH=/none exec /bin/sh", "far has no `(stat|find|dd)` command"),
        ("exec yes", "far answered with over 64 MiB"),
    ],
)
def test_a_host_that_cannot_serve_says_why(tmp_path, script, cause):
    with process_host("far", ["sh", "-c", script]) as host, pytest.raises(OfficerError, match=cause):
        listing(host, tmp_path)


def test_a_destination_is_never_an_option_of_ssh():
    with pytest.raises(OfficerError, match="not an SSH destination"):
        ssh_command("-V")


def test_a_compressed_file_reads_as_its_content(host, tmp_path):
    content = DATA + DATA[:777]
    append(tmp_path / "s.jsonl.zst", zstandard.compress(DATA), zstandard.compress(DATA[:777]))
    packed = open_source(host, str(tmp_path), "s.jsonl.zst")
    assert packed.head() == content[: 64 << 10]
    for start, length in ((-100, 100), (5, (1 << 20) + 9), (0, 0), (len(content) + 1, 1)):
        assert packed.read(start, length)[1:3] == (content[start:][:length], len(content))


def test_damaged_or_explosive_compression_is_refused(tmp_path, monkeypatch):
    append(tmp_path / "damaged.zst", b"not zstd")
    append(tmp_path / "bomb.zst", zstandard.compress(bytes(8 << 20)))
    monkeypatch.setattr(source, "MAX_UNPACKED_BYTES", 4 << 20)
    for name, cause in (("damaged.zst", "damaged"), ("bomb.zst", "unpacks to over")):
        with pytest.raises(OfficerError, match=cause):
            open_source(LocalHost(), str(tmp_path), name).read(-1, 1)


def test_a_session_is_found_by_id_prefix_or_path(host, tmp_path):
    paths = {id: Claude(id).write(tmp_path, b"") for id in ("abc", "abcd", "xyz")}
    os.utime(paths["abcd"], (2**32, 2**32))
    catalog = Catalog(host, [CLAUDE], str(tmp_path))
    xyz = paths["xyz"]
    wanted = {"abc": "abc", "x": "xyz", "": "abcd", str(xyz): "xyz", str(xyz.relative_to(tmp_path)): "xyz"}
    for name, id in wanted.items():
        assert str(catalog.find(name)) == str(paths[id])
    refusals = {
        "ab": "2 sessions match",
        "q": "no session",
        "../s.jsonl": "refused",
        f"{tmp_path}/../s": "refused",
    }
    for name, cause in refusals.items():
        with pytest.raises(OfficerError, match=cause):
            catalog.find(name)
