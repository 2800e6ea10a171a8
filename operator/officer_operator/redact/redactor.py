"""Runs the steps of redaction in order."""

from collections.abc import Iterable, Sequence

from officer_operator.redact import catalogue
from officer_operator.redact.findings import Finding, marker_name, markers, replace, resolve
from officer_operator.redact.patterns import Pattern, PatternError, compile_by_line, line_matches
from officer_operator.redact.search import ENCODED, search
from officer_operator.redact.text import encode
from officer_operator.redact.values import VALUE, KnownValues

WITHHELD = "text"
_MAX_ROUNDS = 8


def warm_up() -> None:
    """Loads the built-in rules now rather than at the first text, and saves them in the cache."""
    catalogue.shared()


class Redactor:
    """Masks known secrets, then secrets by shape, then users' patterns. Cheap to build; safe in threads.

    `values` are whole Secret values, of which short ordinary words are left alone. `credentials` are
    known to be secret, so only one under 4 bytes or a stock word such as `postgres` is.
    """

    def __init__(
        self, values: Iterable[str] = (), patterns: Iterable[Pattern] = (), credentials: Iterable[str] = ()
    ) -> None:
        self._known = KnownValues(values, credentials)
        self._patterns = []
        for name, regex in patterns:
            try:
                self._patterns.append((marker_name(name), compile_by_line(regex)))
            except PatternError as error:
                raise PatternError(f"{name}: {error}") from None

    def redact(self, text: str) -> str:
        return self.redact_all([text])[0]

    def redact_all(self, texts: Sequence[str]) -> list[str]:
        """Each text as `redact` would give it, for the price of one scan."""
        results = list(texts)
        try:
            encoded = list(map(str.encode, results))
        except UnicodeEncodeError:
            encoded = list(map(encode, results))
            results = list(map(bytes.decode, encoded))
        found = search(encoded, self._known)
        for index in range(len(results)) if self._patterns else found:
            if found.get(index) or "\0" in results[index] or self.find_patterns(encoded[index]):
                results[index] = self._settle(encoded[index], found.get(index, []))
        return results

    def find_secrets(self, data: bytes) -> list[Finding]:
        """Where the first two steps would mask, in order."""
        return self._resolve(data, search([data], self._known).get(0, []))

    def find_patterns(self, data: bytes) -> list[Finding]:
        """Where the users' patterns would mask, in order."""
        found = [
            Finding(match.start(), match.end(), name)
            for name, regex in self._patterns
            for match in line_matches(regex, data)
        ]
        return self._resolve(data, found)

    def _settle(self, data: bytes, found: list[Finding]) -> str:
        """Masks until nothing is found, since a marker changes the words around it."""
        found = self._resolve(data, found)
        for _ in range(_MAX_ROUNDS):
            before = data
            data = replace(data, found).replace(b"\0", b"")
            data = replace(data, self.find_patterns(data))
            if data == before or (not (found := self.find_secrets(data)) and not self.find_patterns(data)):
                return data.decode()
        return replace(data, [Finding(0, len(data), WITHHELD)]).decode()

    def _resolve(self, data: bytes, found: list[Finding]) -> list[Finding]:
        if not found:
            return found
        # Only the markers of real rules are spared, so that no secret can pass as a rule's name.
        own = {VALUE, ENCODED, WITHHELD, *(name for name, _ in self._patterns)}
        spared = markers(data, lambda name: name in own or name in catalogue.shared().names)
        return resolve((_whole_characters(data, finding) for finding in found), spared)


def _whole_characters(data: bytes, finding: Finding) -> Finding:
    start, end, rule = finding
    for _ in range(3):
        start -= 0 < start < len(data) and data[start] & 0xC0 == 0x80
        end += end < len(data) and data[end] & 0xC0 == 0x80
    return Finding(start, end, rule)
