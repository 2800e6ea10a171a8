"""The redactor's speed beside `json.loads`, its fixed costs, and its growth on awkward texts.

Run: python -m e2e.bench.redaction TRANSCRIPT. It fails if any cost grows faster than its text.
"""

import gc
import json
import resource
import sys
import time
from pathlib import Path

from e2e.bench.redaction_accuracy import event_texts
from officer_operator.redact import Pattern, Redactor, warm_up
from tests.support.secrets import Draw, b64, planted

BATCH = 500
DASHES = "-" * 5
REPEATED = [
    *(
        "a",
        "a=",
        "A_B=",
        "token=",
        "token=$",
        'token="',
        "token ",
        "password: ",
        "key1",
        "--token ",
        "secret>",
    ),
    *(
        "://",
        "://a:",
        "://a:@",
        "@",
        "curl ",
        "mysql ",
        "cookie: a=",
        "authorization: a b=",
        "Bearer ",
        "?sig=",
    ),
    *(
        "eyJaaaaaaa",
        "eyJaaaaaaa.",
        "sk-",
        "ghp_",
        "AKIA",
        "xoxb-1",
        "xapp-1-A-1-",
        "ATAT",
        "a…",
        "…",
        "\n+ a ",
    ),
    *(
        f"{DASHES}BEGIN A{DASHES}",
        "kind: Secret\ndata:\n",
        '"data":{"kind":"Secret"',
        "\\",
        "\\n",
        "%25",
        "\x1b[",
        "\0",
    ),
    *(
        "A_PASS: ",
        "A_PASS: a a",
        "password '",
        "IDENTIFIED BY ",
        "identified with ",
        "a:@tcp(",
        "requirepass ",
    ),
    *("htpasswd -b ", "chpasswd", "sqlplus a/", "\na:*:a:a:", "apiVersion: v1\ndata:\n", "hqt_0"),
    *("[redacted:value]", b64(b64(b64("layers " * 9))) + " ", "plum-orc", "plum-orc…", "a" * 40 + "\n"),
]
OPENINGS = ["", f"{DASHES}BEGIN A{DASHES}\n", '\n+ run password="https://a:']


def cpu(work, times=1):
    """The least of some runs, in CPU seconds."""
    costs = []
    for _ in range(times):
        start = time.process_time()
        work()
        costs.append(time.process_time() - start)
    return min(costs)


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def pods_redactor(draw):
    return Redactor([draw.chars(40), draw.password()], credentials=[draw.chars(32), draw.chars(32)])


def fixed_costs():
    before = resident_mib()
    print(f"loading the rules: {cpu(warm_up) * 1e3:.0f} ms, {resident_mib() - before:.0f} MiB")
    draw, before = Draw(0), resident_mib()
    redactors = [pods_redactor(draw) for _ in range(1000)]

    def call_each():
        for redactor in redactors:
            redactor.redact_all(["Reading the file that the test names.", "Bash"])

    print(
        f"1,000 redactors: first call {cpu(call_each):.2f} ms each, {resident_mib() - before:.0f} MiB in all"
    )
    print(f"a call with two short texts: {cpu(call_each, 5) * 1e3:.0f} µs")


def throughput(path):
    texts, lines, redactor = event_texts(path), path.read_bytes().splitlines(), pods_redactor(Draw(1))
    ours = cpu(lambda: [redactor.redact_all(texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)], 3)
    baseline = cpu(lambda: sum(json.loads(line) is None for line in lines), 3)
    size, text_size = path.stat().st_size / 1e6, sum(len(text.encode()) for text in texts) / 1e6
    print(f"{size / ours:.0f} transcript MB a CPU second ({text_size / ours:.0f} of event text),", end=" ")
    print(f"{ours / baseline:.2f} of the time of json.loads")
    secrets = [plant.text for plant in planted()]
    print(f"a text with a secret: {cpu(lambda: redactor.redact_all(secrets), 5) / len(secrets) * 1e6:.0f} µs")


def growth():
    """Eight times the text may cost eight times as much, and twice that for noise."""
    gc.freeze()  # a full collection would be charged to whichever text set it off
    plain = Redactor(["plum-orchard-lantern"])
    cases = [(plain, opening, unit) for opening in OPENINGS for unit in REPEATED]
    cases += [
        (Redactor(patterns=[Pattern("p", regex)]), "", "a ") for regex in ("a.*b|a", "(a+ )+b", r"(.*a){20}b")
    ]
    results = []
    for redactor, opening, unit in cases:
        small, large = (opening + unit * (size // len(unit)) for size in (8192, 65536))
        costs = [
            cpu(lambda r=redactor, t=text: r.redact(t), times) for text, times in ((small, 2), (large, 1))
        ]
        results.append((costs[1] / max(costs[0], 1e-3), costs[1], opening + unit))
    print("steepest:", [(round(ratio, 1), text) for ratio, _, text in sorted(results)[-3:]])
    print(
        "slowest on 64 KiB:",
        [(round(cost, 2), text) for _, cost, text in sorted(results, key=lambda r: r[1])[-5:]],
    )
    return max(results)[0] <= 16


if __name__ == "__main__":
    fixed_costs()
    throughput(Path(sys.argv[1]))
    sys.exit(0 if growth() else "a cost grows faster than its text")
