"""Secrets that the redactor is told about."""

import json

import pytest

from officer_operator.redact import Redactor, is_credential_name
from tests.support.secrets import Draw, b64, encodings, leaks, pem

draw = Draw(11)
PHRASE = "correct horse battery staple"
WORDY = "plum-orchard-lantern"


@pytest.mark.parametrize("given_as", ["values", "credentials"])
@pytest.mark.parametrize("value", [PHRASE, WORDY, 'a/b+c "d" \\ <é>&?~~~>>>😀', draw.chars(40)])
def test_a_value_is_masked_in_every_encoding(given_as, value):
    redactor = Redactor(**{given_as: [value + "\n"]})
    for kind, secret, text in encodings(value):
        result = redactor.redact(text)
        assert not leaks(secret, result, piece=5), kind
        assert result.startswith("got ") and result.endswith(" back")


def test_a_busy_redactor_finds_what_a_new_one_does():
    texts = [text for _, _, text in encodings(PHRASE)]
    assert Redactor([PHRASE]).redact_all(texts * 1000)[: len(texts)] == Redactor([PHRASE]).redact_all(texts)


def test_only_the_value_is_replaced():
    assert Redactor([WORDY]).redact(f"a{WORDY}b ({b64(WORDY)})") == "a[redacted:value]b ([redacted:value])"
    assert Redactor().redact(f"a{WORDY}b") == f"a{WORDY}b"


@pytest.mark.parametrize(
    "word", ["", "\n", "true", "admin", "5432", "postgres", "Production", "WARNING", "us-east-1"]
)
def test_short_ordinary_values_are_left_alone(word):
    text = f"connect to {word} now"
    assert Redactor([word]).redact(text) == text


@pytest.mark.parametrize(
    "value",
    ["hunter2", "qzjxkvbn", "83920174", "p@ss!x", "SwordFish", "MyDogRex", "Summer.Rain", "BlueHorse-7"],
)
def test_short_unusual_values_are_masked(value):
    assert Redactor([value]).redact(f"it is {value}.") == "it is [redacted:value]."


@pytest.mark.parametrize(
    "name",
    ["password", "DB_PASSWORD", "PGPASSWORD", "password.txt", "api-key", "apiKey", "token", "bearer"],
)
def test_a_name_tells_a_credential(name):
    assert is_credential_name(name)


@pytest.mark.parametrize(
    "name",
    [
        "",
        "username",
        "host",
        "ca.crt",
        "token_url",
        "password_file",
        "MAX_TOKENS",
        "PWD",
        "OLDPWD",
        "SORT_KEY",
        "SMTP_AUTH",
    ],
)
def test_other_names_tell_none(name):
    assert not is_credential_name(name)


@pytest.mark.parametrize("value", ["swordfish", "tiger", "4711", "blue-horse"])
def test_a_credential_is_masked_however_ordinary(value):
    assert Redactor(credentials=[value, ""]).redact(f"the {value}") == "the [redacted:value]"


@pytest.mark.parametrize(
    "value", ["a", "1", "the", " \n", "\u00a0" * 4, "a    b", "true", "Admin", "postgres"]
)
def test_a_trivial_credential_shreds_nothing(value):
    text = "it is true that the Admin has 1 postgres database, and a backup"
    assert Redactor(credentials=[value]).redact(text) == text


@pytest.mark.parametrize("value", ["value", "redacted", "[redacted:"])
def test_a_credential_that_a_marker_spells_is_masked_once(value):
    assert Redactor(credentials=[value]).redact(f"say {value} now") == "say [redacted:value] now"


@pytest.mark.parametrize(
    "file",
    ["DB_PASSWORD={}\nUSER=app", "postgres://app:{}@db/app", '{{"password": "{}"}}', "db:5432:app:app:{}"],
)
def test_a_password_inside_a_value_is_masked_unless_trivial(file):
    redactor = Redactor([file.format("swordfish"), file.format("postgres")])
    assert redactor.redact("postgres took swordfish") == "postgres took [redacted:value]"


@pytest.mark.parametrize("gap", ["  ", "\t", "\n", " \r\n ", "\u00a0"])
def test_a_value_is_masked_with_its_blanks_collapsed(gap):
    assert Redactor([PHRASE.replace(" ", gap)]).redact(f"say {PHRASE}.") == "say [redacted:value]."


@pytest.mark.parametrize(
    "file",
    [
        f"HOST=db.example.com\r\nDB_PASSWORD={WORDY}\r\n",
        f"\ufeffexport DB_PASSWORD='{WORDY}'\nHOST=db.example.com",
        json.dumps({"host": "db.example.com", "nested": {"client_secret": WORDY}}, indent=2),
        json.dumps({"auths": {"db.example.com": {"auth": b64(f"deploy:{WORDY}")}}}),
        f"host: db.example.com\npassword: {WORDY}\n",
        f"postgres://app:{WORDY.replace('-', '%2D')}@db.example.com/app",
        f"Server=db.example.com;Password={WORDY};Encrypt=true",
        f"db.example.com:5432:app:app:{WORDY}\n",
        f"machine db.example.com login app password {WORDY}\n",
        f"{WORDY}\n{PHRASE}\n",
    ],
)
@pytest.mark.parametrize("given_as", ["values", "credentials"])
def test_the_secret_inside_a_file_is_masked_on_its_own(given_as, file):
    assert (
        Redactor(**{given_as: [file]}).redact(f"db.example.com took {WORDY}")
        == "db.example.com took [redacted:value]"
    )


def test_one_line_of_a_key_file_is_masked():
    _, body, text = pem(draw)
    assert Redactor([text]).redact(f"got {body.split()[3]} back") == "got [redacted:value] back"


@pytest.mark.parametrize("value", [PHRASE, WORDY, draw.chars(30), "/" + draw.base64(30)])
def test_a_cut_through_a_value_leaks_no_head(value):
    redactor = Redactor([value])
    for size in range(8, len(value)):
        assert redactor.redact(f"say {value[:size]}…") == "say [redacted:cut]…"


@pytest.mark.parametrize("value", [PHRASE, WORDY, draw.chars(30)])
def test_a_cut_does_not_tell_a_right_guess_from_a_wrong_one(value):
    redactor = Redactor(credentials=[value])
    for size in range(8, len(value) - 1):
        assert redactor.redact(f"{value[: size + 1]}…") == redactor.redact(f"{value[:size]}Z…")
    for size in range(1, 8):
        assert redactor.redact(f"{value[:size]}…") == Redactor().redact(f"{value[:size]}…")


def test_a_secret_url_does_not_mask_every_cut_url():
    text = "see https://example.com/do…"
    assert Redactor([f"https://hooks.internal/{WORDY}"]).redact(text) == text
