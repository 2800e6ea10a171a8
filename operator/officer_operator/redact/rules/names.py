"""What a name says of its value."""

import functools
import re
from enum import IntEnum

CREDENTIAL_WORD = (
    rb"(?i:pass(?:word|wd|phrase|code)?|pwd|_pw|secret|token|key|credentials?|creds|auth|bearer|_pat|salt)"
)


class Hint(IntEnum):
    NOT_SECRET = 0
    NONE = 1
    WEAK = 2
    """A credential's word is in it, as in `key` or `token_cache`."""
    TOKEN = 3
    PASSWORD = 4


QUALIFIER = rb"(?i:[_.-]?(?:value|data|base|b64|string|plain|prod|production|staging|dev|old|new|\d{1,4}))"
_NAME_END = rb"%b{0,3}$" % QUALIFIER
_PASSWORD = re.compile(
    rb"(?:(?i:pass(?:word|wd|phrase|code)|secret|[a-z_.-]pwd|(?<![a-z])(?:pass|pw)|requirepass|masterauth)"
    rb"|Pass|[Pp]wd)" + _NAME_END
)
_TOKEN = re.compile(
    rb"(?i:token|bearer|credentials?|creds|(?<![a-z])auth"
    rb"|(?:api|access|secret|private|auth|account|client|master|signing|encryption|license|app|application"
    rb"|admin|service|session|subscription|shared|deploy|consumer|write|ssh|functions)[_.-]?key)" + _NAME_END
)
_NOT_SECRET = re.compile(
    rb"(?i)(?:page|next|continuation|cancel|idempotency|public|pub|cache)[_.-]?(?:token|key)$|^OLDPWD$"
    rb"|(?:(?<![a-z])id|(?-i:Id|ID)|name|path|file|dir|url|uri|ref|type|sha\d*|hash|sum|digest|version|commit)s?$"
)


@functools.lru_cache(maxsize=1024)
def hint(name: bytes) -> Hint:
    name = name[-80:]
    if _NOT_SECRET.search(name):
        return Hint.NOT_SECRET
    if _PASSWORD.search(name):
        return Hint.PASSWORD
    if _TOKEN.search(name) or (name.upper().endswith((b"_KEY", b"-KEY")) and name.isupper()):
        return Hint.TOKEN
    return Hint.WEAK if re.search(CREDENTIAL_WORD, name) else Hint.NONE


@functools.lru_cache(maxsize=1024)
def is_credential_name(name: str) -> bool:
    """Whether a Secret's key or a variable's name says that even a word under it is a secret.

    `SORT_KEY` and `SMTP_AUTH` do not.
    """
    word = name.removesuffix(".txt").encode(errors="replace")[-80:]
    token = _TOKEN.search(word)
    is_token = token is not None and token[0].lower() != b"auth"
    return hint(word) is Hint.PASSWORD or (is_token and hint(word) is Hint.TOKEN)
