"""Tells what people write (words, names, paths, placeholders) from what a generator draws."""

import re

# For each letter, the letters that commonly follow it in English and in code.
_FOLLOWERS = """
    abcdfgiklmnprstuvwxyz bacdeijloprsuy cacdehiklmoprstuy dabcdefgilmnoprstuy eabcdefghiklmnopqrstuvwxy
    fadefilorstuy gaeghilmnorstu haeiortuy iabcdefgklmnoprstvxz jaeosu kaeilnsuw lacdefiklnopstuvy
    mabdeilmopstuy nacdefghiklmnoprstuvy oabcdefgiklmnoprstuvwxy pacdefhikloprstuy qlu
    rabcdefgiklmnoprstuvwy sacdefghiklmnopqrstuwy tabcdefhilmnoprstuwy uabcdefgilmnoprst vaeio
    waehinors xaceipty yeimnopst zaeio
"""
_RARE_PAIR = re.compile("|".join(f"{row[0]}(?=[^{row[1:]}])" for row in _FOLLOWERS.split()).encode())
_SHORT_WORDS = frozenset(b"id to by of in on is as at or if no my db up io js ts py go md ui us eu".split())
_PIECE = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SAMPLE = 160

_HASH_OR_UUID = re.compile(rb"(?i)[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PLACEHOLDER = re.compile(
    rb"""(?ix)
      \$[{(] | \$[a-z_]+\d{0,2}(?:$|[/:.]) | \$\d$ | \{\{ | \#\{ | \{[\w.\[\]'"()]*\}$ | <[\w .:/|-]*(?:>|$)
    | %\(?\w+[%)] | %[sdvq]$ | \[?redacted | \[(?:masked|hidden|filtered) | (?:your|insert|replace)[-_ ]
    | (?:[*x._\#-]|\xe2\x80[\xa2\xa6])+$ | [\w-]{0,12}(?:\.\.\.|\*\*\*+)$
    | (?:true|false|null|none|nil|undefined|unset|empty)$
    """
)
_SYSTEM_FOLDER = re.compile(rb"(?:/(?:Users|home|root|tmp|var|usr|etc|opt|mnt|run|private)|~|\.\.?)/")
_PATH_START = re.compile(rb"(?:~|\.\.?|[A-Za-z]:)?[/\\]")


def looks_random(word: bytes) -> bool:
    """Whether most of the letters and digits form no words."""
    pieces = _PIECE.findall(word[:_SAMPLE])
    if len(pieces) == 1 and word.isdigit():
        return len(word) >= 12
    wordy = sum(len(piece) for piece in pieces if _is_word(piece.lower()))
    return wordy < 0.6 * sum(map(len, pieces))


def _is_word(piece: bytes) -> bool:
    if len(piece) < 3 or piece.isdigit():
        return piece in _SHORT_WORDS
    return len(_RARE_PAIR.findall(piece)) <= (len(piece) + 2) // 8


def looks_generated(word: bytes) -> bool:
    """Whether a word is a key even where little says so: long, random, and no commit, digest or UUID."""
    return len(word) >= 16 and not is_hash_or_uuid(word) and not is_path(word) and looks_random(word)


def is_hash_or_uuid(word: bytes) -> bool:
    return bool(_HASH_OR_UUID.fullmatch(word))


def is_placeholder(value: bytes) -> bool:
    """Whether a value stands for a secret: `$TOKEN`, `<password>`, `***`, or one of our markers."""
    if value.startswith(b"$") and value[1:].isalnum() and not (value.isupper() or value.islower()):
        return not looks_random(value)
    return bool(_PLACEHOLDER.match(value))


def is_path(value: bytes) -> bool:
    """Base64 holds slashes too, so a path needs some words among its parts."""
    if b"/" not in value and b"\\" not in value:
        return False
    if _SYSTEM_FOLDER.match(value):
        return True
    parts = [part for part in re.split(rb"[/\\]", value[:_SAMPLE]) if part]
    words = sum(len(part) > 2 and not looks_random(part) for part in parts)
    if _PATH_START.match(value):
        return 2 * words >= len(parts) or words > 1
    return words > 1 and 2 * words >= len(parts) and b"\\" not in value
