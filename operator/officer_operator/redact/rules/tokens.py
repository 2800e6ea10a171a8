"""Keys that a prefix gives away. Unlike the vendors' shapes, these hold for any length and letter case."""

import re

from officer_operator.redact.rules.rule import Rule, anywhere
from officer_operator.redact.words import looks_random

# A name, the prefixes, and the least that follows.
_PREFIXED = [
    ("github-token", rb"gh[pousr]_|github_pat_", rb"\w{20}"),
    ("gitlab-token", rb"gl(?:pat|dt|rt|ptt|cbt)-", rb"[\w-]{20}"),
    ("slack-token", rb"xox[abeprs]-", rb"[\w-]{10}"),
    ("stripe-key", rb"[sr]k_(?:live|test)_|whsec_", rb"\w{10}"),
    ("google-key", rb"AIza|GOCSPX-|ya29\.", rb"[\w-]{28}"),
    ("huggingface-token", rb"hf_", rb"[a-z0-9]{30}"),
    ("npm-token", rb"npm_", rb"[a-z0-9]{36}"),
    ("pypi-token", rb"pypi-", rb"[\w-]{50}"),
    ("vault-token", rb"hv[sbr]\.", rb"[\w-]{24}"),
    ("hq-token", rb"hqt_", rb"[0-9a-f]{16}"),
    ("tailscale-key", rb"tskey-", rb"[\w-]{20}"),
]
_WORD_START = rb"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
KNOWN_PREFIX = re.compile(
    _WORD_START + rb"(?:(?i:%b|sk-)|AKIA|ASIA|eyJ)" % b"|".join(prefixes for _, prefixes, _ in _PREFIXED)
)


def _is_key(word: bytes) -> bool:
    """`task_test_results_are_kept` and `sk-learn-model-selection` are names."""
    parts = re.split(rb"[-_]", word)
    return (
        len(parts) < 4
        or any(len(part) >= 16 or (len(part) >= 8 and looks_random(part)) for part in parts)
        or looks_random(word)
    )


def _prefixed(name: str, prefixes: bytes, body: bytes) -> Rule:
    shape = rb"(?i)(?:%b)%b" % (prefixes, body)
    return anywhere(name, shape, shape + rb"[\w-]*+(?>(?:\.[\w-]{8,}+)*)", _is_key)


RULES = [
    *(_prefixed(*row) for row in _PREFIXED),
    anywhere(
        "api-key",
        rb"(?i)(?:[^a-z0-9\xff]|\\[nrt])sk-[\w-]{20}",
        _WORD_START + rb"(?i:sk)-[\w-]{20,}+",
        _is_key,
    ),
    anywhere(
        "aws-key-id",
        rb"(?i)A[KS]IA[A-Z0-9]{16}",
        _WORD_START + rb"(?i:A[KS]IA[A-Z0-9]{16}(?![A-Z0-9]{5})[A-Z0-9]*)",
        lambda word: word.isupper() or looks_random(word),
    ),
    anywhere(
        "jwt",
        rb"eyJ[\w-]{7}",
        rb"(?:(?<![\w-])|(?<=\\[nrt]))eyJ[\w-]{7,}+=*+\.(?:[\w-]*+=*+\.(?=[\w.-])){0,3}[\w-]++=*+",
        lambda word: word.count(b".") > 1 or b".eyJ" in word,
    ),
    anywhere("telegram-token", rb"\d{8}:AA[\w-]{32}", rb"(?<!\d)\d{8,12}+:AA[\w-]{32,}+"),
]
