from datetime import UTC, datetime

import pytest

from officer_operator.seat import outgoing
from officer_operator.transcript.events import Event
from officer_operator.wire.seats import Activity, Entry

NOW = datetime(2027, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see [Image: source: /var/tmp/a b.png] here", "see [image] here"),
        ("open '/home/me/My Files/a.jpeg' now", "open '[image]' now"),
        (r"open /home/me/My\ Files/a\ \(1\).jpg now", "open [image] now"),
        ("at /home/me/Desktop/Screenshot 2027-01-02 at 10.00.00.png, look", "at [image], look"),
        (r"C:\Users\me\a.PNG and ~/b.gif and ../c.webp", "[image] and [image] and [image]"),
        ("![shot](file:///home/me/a.png)", "![shot]([image])"),
        ("/usr/bin/convert /tmp/a.png /tmp/b.png", "/usr/bin/convert [image] [image]"),
        ("logo.png is at https://example.com/logo.png", None),
        ("src/a.pngcheck.py", None),
    ],
)
def test_image_paths_are_masked(text, expected):
    assert outgoing.without_image_paths(Event("text", text=text)).text == (expected or text)


@pytest.mark.parametrize(
    ("name", "value", "masked"),
    [
        ("DB_PASSWORD", "swordfish", True),
        ("SMTP_PASS", "swordfish", True),
        ("TOKEN_FOR_CI", "plum-orchard-lantern", True),
        ("AWS_SECRET_ACCESS_KEY", "/" + "x9Qz" * 5, True),
        ("DB_PASSWORD", "correct/horse/battery9", True),
        ("WEBHOOK_SECRET", "https://hooks.example.com/notify/" + "x9Qz" * 5, True),
        ("SONAR_PROJECT_KEY", "backend", False),
        ("DB_PASSWORD", "postgres", False),
        ("TOKEN_KIND", "personal", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/google/account.json", False),
        ("EDITOR", "plum-orchard-lantern", False),
    ],
)
def test_the_environments_secrets_are_masked(name, value, masked):
    result = outgoing.redactor_for({name: value}, "the-token").redact(f"say {value}")
    assert result == f"say {'[redacted:value]' if masked else value}"


@pytest.mark.parametrize(("count", "sizes"), [(0, [0]), (100, [100]), (250, [100, 100, 50])])
def test_activity_is_on_the_last_page_alone(count, sizes):
    stop = Activity("Stop", NOW)
    pages = list(outgoing.pages("host", [Entry(str(n), NOW, "user", "") for n in range(count)], [stop]))
    assert [len(page.entries) for page in pages] == sizes
    assert [page.activity for page in pages] == [None] * (len(sizes) - 1) + [stop]
