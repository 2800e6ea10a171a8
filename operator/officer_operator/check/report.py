"""Everything that is wrong with a set of manifests."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from officer_operator.check.findings import Finding, Manifest
from officer_operator.check.neighbours import Found
from officer_operator.check.relations import Relations, is_related
from officer_operator.check.resources import check_resource


class Report(NamedTuple):
    findings: list[Finding]
    objects: Counter[str]

    @property
    def faults(self) -> int:
        return sum(finding.is_fault for finding in self.findings)

    @property
    def summary(self) -> str:
        checked = [_count(self.objects[noun], noun) for noun in ("Officer", "ClaimedItem", "other object")]
        warnings = len(self.findings) - self.faults
        found = _count(self.faults, "fault") + (f", {_count(warnings, 'warning')}" if warnings else "")
        return f"Checked {checked[0]}, {checked[1]} and {checked[2]}: {found}."


def check(inputs: Iterable[Manifest | Finding]) -> Report:
    """A Finding among the inputs is about something that could not be read."""
    findings: list[Finding] = []
    objects: Counter[str] = Counter()
    officers: list[Found] = []
    related: list[Manifest] = []
    for item in inputs:
        if isinstance(item, Finding):
            findings.append(item)
        elif item.is_ours:
            officer, its_findings = check_resource(item)
            findings += its_findings
            officers += [Found(item, officer)] if officer else []
            objects[item.kind] += 1
        else:
            related += [item] if is_related(item) else []
            objects["other object"] += 1
    relations = Relations(officers)
    findings += [finding for manifest in related for finding in relations.check(manifest)]
    return Report(sorted(dict.fromkeys(findings), key=lambda f: (f.source, f.line or 0)), objects)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
