"""A proposal as one POSIX shell script.

Secrets are made when it runs. They pass through pipes and the shell's own `printf`, so `ps` shows none.
"""

from collections.abc import Sequence
from shlex import join, quote

from officer_operator.api.names import HQ_URL_ANNOTATION
from officer_operator.errors import OfficerError
from officer_operator.kube.manifests import to_yaml
from officer_operator.onboard.proposal import Proposal


def script(proposal: Proposal, cluster_flags: Sequence[str]) -> str:
    """`cluster_flags` pick the cluster, for kubectl and officerctl alike."""
    workload = proposal.workload
    flags = [*cluster_flags, *([f"--namespace={workload.namespace}"] if workload.namespace else [])]
    kubectl = join(["kubectl", *flags])
    at_hq = join(["kubectl", *cluster_flags, f"--namespace={proposal.hq.namespace}"]) if proposal.hq else ""
    title = f"Forwards the transcripts of {workload.reference} as Officer {proposal.officer_name}."
    steps = [
        f"#!/bin/sh\n{_comment(title)}\n# It restarts the workload's pods. Running it twice is safe.\nset -eu",
        "" if workload.file else f"{kubectl} get {quote(workload.reference)} -o name >/dev/null",
        _token(proposal, kubectl, at_hq),
        _bearer(proposal, kubectl),
        f"{kubectl} apply -f - {_document(proposal.officer)}" if proposal.officer else "",
        _patch(proposal, kubectl),
        _closing(proposal, at_hq, join(["officerctl", "status", *flags])),
    ]
    return "\n\n".join(filter(None, steps)) + "\n"


def _comment(text: str) -> str:
    return "# " + "".join(char if char.isprintable() else "?" for char in text)


def _document(body: object) -> str:
    """No line of it can be the delimiter: each is a key, or indented."""
    return f"<<'EOF'\n{to_yaml(body)}EOF"


def _secret(kubectl: str, name: str, key: str, value: str, *afterwards: str) -> str:
    """One that exists is kept, with whatever it says about where it may be sent."""
    create = f"{kubectl} create secret generic {quote(name)} --from-file={quote(key)}=/dev/stdin"
    lines = [
        f"found=$({kubectl} get secret {quote(name)} --ignore-not-found -o name)",
        'if [ -z "$found" ]; then',
        f"  value={value}",
        f'  printf %s "${{value:?}}" | {create}',
        *(f"  {line}" for line in afterwards),
        "fi",
    ]
    return "\n".join(lines)


def _token(proposal: Proposal, kubectl: str, at_hq: str) -> str:
    spec, hq = proposal.spec, proposal.hq
    ref = spec.hq.token_secret_ref
    assert ref
    issue = ["exec", f"deployment/{hq.name}", "--", "officerctl", "hq", "token", spec.id] if hq else []
    value = (
        f"$({at_hq} {join(issue)})" if hq else '"${HQ_TOKEN:?set it to the token that HQ gave this officer}"'
    )
    consent = f"{kubectl} annotate secret {quote(ref.name)} {quote(f'{HQ_URL_ANNOTATION}={spec.hq.url}')}"
    return f"# The officer's token, for this HQ alone.\n{_secret(kubectl, ref.name, ref.key, value, consent)}"


def _bearer(proposal: Proposal, kubectl: str) -> str:
    ref = proposal.spec.ccd.bearer_secret_ref
    assert ref
    random = r"$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')"
    return f"# What the operator shows to the sidecar.\n{_secret(kubectl, ref.name, ref.key, random)}"


def _patch(proposal: Proposal, kubectl: str) -> str:
    workload = proposal.workload
    notes = ["The sidecar, as the agent's user, with its transcripts read-only.", *proposal.notes]
    lines, document = list(map(_comment, notes)), _document({"spec": proposal.patch["spec"]})
    if workload.kind == "Job":
        if not workload.file:
            raise OfficerError(
                "a Job is made anew from its file, which must hold nothing else: or use -o yaml"
            )
        patch = f"{kubectl} patch --local --filename={quote(workload.file)} -o yaml --patch-file=/dev/stdin"
        return "\n".join([*lines, f"start() {{ {patch} | {kubectl} apply -f -; }}", f"start {document}"])
    lines.append(f"{kubectl} patch {quote(workload.reference)} --patch-file=/dev/stdin {document}")
    spec = workload.body["spec"]
    if spec.get("paused") or spec.get("updateStrategy", {}).get("type") == "OnDelete":
        lines.append("echo 'Its pods get the sidecar once they are replaced.'")
    elif workload.kind != "CronJob":
        lines.append(f"{kubectl} rollout status {quote(workload.reference)} --timeout=10m")
    return "\n".join(lines)


def _closing(proposal: Proposal, at_hq: str, status: str) -> str:
    lines = ["", "To see what is forwarded, or why nothing is:", f"  {status}"]
    if hq := proposal.hq:
        lines += [
            "To watch it at http://localhost:8080, with the password that the first command prints:",
            f"  {at_hq} exec {quote(f'deployment/{hq.name}')} -- officerctl hq password",
            f"  {at_hq} port-forward {quote(f'service/{hq.name}')} 8080:{hq.port}",
        ]
    return " \\\n  ".join([r"printf '%s\n'", *map(quote, lines)])
