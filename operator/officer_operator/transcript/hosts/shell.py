"""A host behind a POSIX shell, with nothing installed there: GNU, BSD and busybox tools all do.

One shell serves every request. Paths reach it on standard input, so no login shell parses them.
"""

import posixpath
import secrets
from collections.abc import Sequence
from fnmatch import fnmatchcase
from shlex import quote
from typing import Final, Protocol

from officer_operator.errors import OfficerError
from officer_operator.transcript.hosts.host import (
    READ_CAP,
    Chunk,
    File,
    Listing,
    Missing,
    Refused,
    Search,
    first_byte,
    names,
)

MAX_REPLY_BYTES: Final = 64 << 20
SILENCE_SECONDS: Final = 120

_BLOCK: Final = 4096
_PRELUDE: Final = """
export LC_ALL=C; unset CDPATH
for tool in stat find dd; do command -v $tool >/dev/null || { echo "lacks $tool"; exit; }; done
if stat -c %s / >/dev/null; then flag=-c format='%s %Y %i' name=%n; else flag=-f format='%z %m %i' name=%N; fi
"""
# The shell stands in each folder before it looks at the next name, and checks where it has arrived.
_STEP: Final = """
[ -L {name} ] && {{ echo refused; exit; }}
[ -d {name} ] || {{ echo missing; exit; }}
expected=${{PWD%/}}/{bare}
cd -P {name} || {{ echo unreadable; exit; }}
[ "$PWD" = "$expected" ] || {{ echo refused; exit; }}
"""
# dd, because the tail of BSD and busybox reads its way to an offset.
_READ: Final = """
[ -L {name} ] && {{ echo refused; exit; }}
[ -e {name} ] || {{ echo missing; exit; }}
[ -f {name} ] || {{ echo refused; exit; }}
[ -r {name} ] || {{ echo unreadable; exit; }}
exec 3<{name}
set -- $(stat $flag "$format" {name})
[ -L {name} ] && {{ echo refused; exit; }}
echo "file $*"
from=$(( {start} < 0 ? $1 + {start} : {start} ))
dd bs={block} skip=$(( from > 0 ? from / {block} : 0 )) count={count} <&3
"""


class Shell(Protocol):
    """A running `sh`. Both calls raise OfficerError, with the cause, once it is gone."""

    name: str

    def send(self, script: bytes) -> None: ...

    def receive(self) -> bytes:
        """The next bytes of its standard output."""


class ShellHost:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def search(self, searches: Sequence[Search]) -> list[Listing]:
        sections = self._run("".join(map(_search_script, searches))).split(b"\0")
        if len(sections) != 2 * len(searches) + 1:
            raise self._garbled()
        return [
            Listing(posixpath.normpath(_text(home)), _files(found, search.globs))
            for search, home, found in zip(searches, sections[0::2], sections[1::2], strict=False)
        ]

    def read(self, home: str, path: str, start: int, length: int) -> Chunk:
        length = min(length, READ_CAP)
        status, _, data = self._run(_read_script(home, path, start, length)).partition(b"\n")
        whole = posixpath.join(home, path)
        match status.split():
            case [b"file", *numbers] if len(numbers) == 3 and all(map(bytes.isdigit, numbers)):
                size, modified, inode = map(int, numbers)
            case [b"missing"]:
                raise Missing(whole)
            case [b"refused"]:
                raise Refused(whole)
            case [b"unreadable"]:
                raise OfficerError(f"{whole}: Permission denied")
            case _:
                raise self._garbled()
        start = first_byte(start, size)
        data = data[start % _BLOCK :][: max(0, min(length, size - start))]
        return Chunk(start, data, size, modified * 1000, inode)

    def _run(self, script: str) -> bytes:
        """A fresh mark sets the reply apart from whatever a profile printed, and no file can hold it."""
        mark = secrets.token_hex(16)
        framed = f"echo '<{mark}'; ({_PRELUDE}{script}) </dev/null 2>/dev/null; echo '{mark}>'\n"
        self._shell.send(framed.encode(errors="surrogateescape"))
        received = bytearray()
        while not received.endswith(closing := f"{mark}>\n".encode()):
            received += self._shell.receive()
            if len(received) > MAX_REPLY_BYTES:
                raise OfficerError(f"{self._shell.name} answered with over {MAX_REPLY_BYTES >> 20} MiB")
        reply = bytes(received[: -len(closing)]).partition(f"<{mark}\n".encode())[2]
        for tool in ("stat", "find", "dd"):
            if reply == f"lacks {tool}\n".encode():
                raise OfficerError(f"{self._shell.name} has no `{tool}` command")
        return reply

    def _garbled(self) -> OfficerError:
        return OfficerError(f"{self._shell.name} did not answer as a POSIX shell does")


def _search_script(search: Search) -> str:
    harness = search.harness
    if search.root is None:
        moved = f"${{{harness.home_variable}}}"
        home = f'if [ -n "{moved}" ]; then home={moved}/{quote(harness.under_variable)}; '
        home += f"else home=$HOME/{quote(harness.default_home)}; fi"
    elif search.root.partition("/")[0] == "~":
        home = f"home=$HOME/{quote(search.root[2:])}"
    else:
        home = f"home={quote(search.root)}"
    finds = "".join(
        f"find {quote('./' + glob.partition('/')[0])} -maxdepth {glob.count('/')} -type f "
        f"-path {quote('./' + glob)} ! -path '*\n*' -exec stat $flag \"$format $name\" {{}} +\n"
        for glob in search.globs
    )
    return (
        f"{home}\ncase $home in /*) ;; *) home=${{PWD%/}}/$home;; esac\n"
        f"printf '%s\\0' \"$home\"\n(cd \"$home\" || exit\n{finds})\nprintf '\\0'\n"
    )


def _read_script(home: str, path: str, start: int, length: int) -> str:
    *folders, file = names(path)
    steps = "".join(_STEP.format(name=quote(f"./{folder}"), bare=quote(folder)) for folder in folders)
    read = _READ.format(name=quote(f"./{file}"), start=start, block=_BLOCK, count=length // _BLOCK + 2)
    return f"cd -P {quote(home)} || {{ echo missing; exit; }}{steps}{read}"


def _files(found: bytes, globs: Sequence[str]) -> list[File]:
    """find's `*` also matches slashes, so each path is matched again, one name at a time."""
    patterns = [glob.split("/") for glob in globs]
    files = []
    for line in _text(found).split("\n"):
        match line.split(" ", 3):
            case [size, modified, _, path] if size.isdecimal() and modified.isdecimal():
                steps = path.split("/")[1:]
                if any(len(steps) == len(glob) and all(map(fnmatchcase, steps, glob)) for glob in patterns):
                    files.append(File("/".join(steps), int(size), int(modified) * 1000))
    return files


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
