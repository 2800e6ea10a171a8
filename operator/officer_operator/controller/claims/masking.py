"""The redactor of one claim, kept in step with the Secrets and patterns that it masks."""

from functools import lru_cache

from officer_operator.controller import access
from officer_operator.controller.claims.steering import Steering
from officer_operator.controller.reasons import Verdict
from officer_operator.forward.steps import Cause, Trouble
from officer_operator.redact import Pattern, Redactor

_Rules = tuple[access.Masks, tuple[Pattern, ...]]


class Masking:
    def __init__(self, steering: Steering, vault: access.Vault) -> None:
        self._steering, self._vault = steering, vault
        self._in_use: tuple[_Rules, Redactor] | None = None

    def redactor(self) -> Redactor | Trouble:
        rules = self._rules()
        if isinstance(rules, Verdict):
            return Trouble(Cause.REDACTION_FAILED, rules.message)
        if not self._in_use or self._in_use[0] != rules:
            self._in_use = rules, _redactor_for(*rules)
        return self._in_use[1]

    def drop_if_outdated(self) -> bool:
        """If so, what it has redacted must be redacted again."""
        outdated = self._in_use is not None and self._in_use[0] != self._rules()
        if outdated:
            self._in_use = None
        return outdated

    def _rules(self) -> _Rules | Verdict:
        claim, spec = self._steering.claim, self._steering.spec
        assert spec
        masks = access.masks(claim.officer[0], spec, self._steering.pods_read, claim.instance[1], self._vault)
        patterns = tuple(Pattern(found.name, found.regex) for found in spec.transcript.redact.patterns)
        return masks if isinstance(masks, Verdict) else (masks, patterns)


@lru_cache(maxsize=64)
def _redactor_for(masks: access.Masks, patterns: tuple[Pattern, ...]) -> Redactor:
    return Redactor(values=masks.values, credentials=masks.credentials, patterns=patterns)
