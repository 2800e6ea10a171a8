"""HQ's pages in a real Chromium."""

import json
import threading

from playwright.sync_api import expect

from e2e.browser.chromium import sign_in
from e2e.browser.screenshots import populate
from tests.support.commands import eventually
from tests.support.hq import AT, OFFICER, bearer, event, path_of

ROWS = "#events > li"
HOSTILE = [
    "<script>document.title = 'ran'</script>",
    "<img src=/loaded onerror=\"document.title = 'ran'\">",
    "[click](/loaded) ![image](/loaded) <a href=/loaded>link</a>",
    "</p></div></details></li><link rel=stylesheet href=/loaded><meta http-equiv=refresh content=0;/loaded>",
    "**<i>bold `<b>code</b>` [redacted:a]** `<b>code</b>` [redacted:<i>rule</i>] {{ 7 * 7 }} &lt; &amp;",
]


def shows(page, seqs):
    expect(page.locator(f"#e{seqs[-1]}")).to_be_attached()
    assert page.locator(ROWS).evaluate_all("rows => rows.map(row => Number(row.id.slice(1)))") == list(seqs)


def connected(page):
    expect(page.locator("body[data-connected]")).to_be_attached()


def test_signing_in_and_out(stranger, hq):
    page = stranger
    hq.post(1, [event(1, "private words")])
    page.goto(path_of(1))
    sign_in(page, hq.token())
    expect(page.get_by_role("alert")).to_have_text("That is not the password.")
    sign_in(page, hq.password)
    expect(page.locator(ROWS)).to_contain_text("private words")
    expect(page.locator(f"{ROWS} time")).to_have_text("19:00:00")
    assert page.evaluate("document.cookie") == ""

    other = page.context.new_page()
    other.goto("/")
    other.get_by_role("button", name="Sign out").click()
    expect(other.get_by_label("password")).to_be_visible()
    hq.post(1, [event(2)])
    expect(page.get_by_label("password")).to_be_visible()


def test_events_arrive_live(page, hq):
    expect(page.get_by_text("No officer has a token yet")).to_be_visible()
    hq.post(1, [event(1, "first words")])
    expect(page.get_by_role("link", name="first words")).to_contain_text("Live")
    page.goto(path_of(2))
    expect(page.get_by_text("Nothing has arrived yet")).to_be_visible()
    connected(page)
    hq.fill(2, [event(seq) for seq in range(1, 251)])
    shows(page, range(1, 251))
    expect(page.locator("#e250")).to_be_in_viewport()
    expect(page.locator("#head")).to_contain_text("250 events")
    expect(page.get_by_text("Nothing has arrived yet")).to_be_hidden()


def test_a_page_opened_in_mid_stream_and_reconnected_has_no_gap_or_repeat(page, hq):
    hq.post(1, [event(1)])
    poster = threading.Thread(target=lambda: [hq.post(1, [event(seq)]) for seq in range(2, 101)])
    poster.start()
    page.goto(path_of(1))
    poster.join()
    shows(page, range(1, 101))
    for last, crash in ((400, hq.kill), (700, hq.stop)):
        crash()
        expect(page.locator("#offline")).to_be_visible()
        page.context.set_offline(True)  # so that these are stored before the page is back
        hq.start()
        hq.fill(1, [event(seq) for seq in range(1, last + 1)])
        page.context.set_offline(False)
        shows(page, range(1, last + 1))
        expect(page.locator("#offline")).to_be_hidden()


def test_a_reader_is_not_carried_off_and_a_follower_keeps_a_bounded_page(page, hq):
    hq.fill(1, [event(seq) for seq in range(1, 101)])
    page.goto(path_of(1))
    connected(page)
    page.locator("#e10").scroll_into_view_if_needed()
    expect(page.locator("#latest")).to_be_visible()
    hq.post(1, [event(101)])
    shows(page, range(1, 102))
    expect(page.locator("#e10")).to_be_in_viewport()
    page.locator("#latest").click()
    expect(page.locator("#e101")).to_be_in_viewport()
    hq.fill(1, [event(seq) for seq in range(102, 2301)])
    shows(page, range(301, 2301))
    page.get_by_role("link", name="Earlier events").click()
    expect(page.locator("#e201")).to_be_attached()
    shows(page, range(201, 2301))
    expect(page.locator("#e301")).to_be_in_viewport()


def test_search_leads_to_the_event_and_on_to_the_live_end(page, hq):
    hq.fill(
        1, [event(seq, "one\nthe needle" if seq == 150 else None, "tool_result") for seq in range(1, 301)]
    )
    page.keyboard.press("/")
    page.keyboard.type("NEEDLE\n")
    expect(page.locator(".hits mark")).to_have_text("needle")
    page.locator(".hits a").click()
    expect(page.locator("#e150").get_by_text("the needle")).to_be_in_viewport()
    shows(page, range(125, 225))
    page.get_by_role("link", name="Later events").click()
    connected(page)
    hq.post(1, [event(301)])
    shows(page, range(125, 302))


def test_filters_folds_and_the_timeline(page, hq):
    hq.post(
        1,
        [
            event(1, "Bash: make", "tool_use"),
            event(2, "first line\nkey [redacted:github-token]", "tool_result"),
            event(3, "[error] failed\nthe reason", "tool_result", at="2027-01-02T10:30:00Z"),
        ],
    )
    page.goto(path_of(1))
    connected(page)
    expect(page.get_by_text("the reason")).to_be_visible()
    expect(page.locator("mark.redacted")).to_be_hidden()
    expect(page.get_by_text("1 redacted", exact=True)).to_be_visible()
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("mark.redacted")).to_be_visible()

    page.locator(".timeline a").last.focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator("#e1.chosen")).to_be_visible()

    page.get_by_role("link", name="Errors").click()
    expect(page.locator(ROWS)).to_have_count(1)
    hq.post(1, [event(4), event(5, "API error: 529", "system")])
    shows(page, [3, 5])


def test_export(page, hq):
    hq.fill("a/b", [event(seq) for seq in range(1, 151)])
    page.goto(path_of("a/b"))
    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    assert download.value.suggested_filename == "release.example-web-a_b.jsonl"
    assert [json.loads(line) for line in download.value.path().read_text().splitlines()] == hq.events("a/b")


def test_markup_in_texts_and_ids_stays_text(page, hq):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    name = "\"'><img src=/loaded> {#?%}"
    texts = [(kind, text) for kind in ("user", "tool_use", "tool_result") for text in HOSTILE]
    events = [event(seq, text, kind) for seq, (kind, text) in enumerate(texts * 2, 1)]

    def is_inert():
        assert page.locator("main :is(img, script, link, meta, i), .text a, .text b").count() == 0
        assert page.title() != "ran"
        assert f"{hq.url}/loaded" not in asked

    hq.post(name, events[:15], officer=name, instance=name)
    page.get_by_role("heading", name=name).get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(name)
    is_inert()
    page.locator(".rows a").click()
    connected(page)
    expect(page.locator(ROWS)).to_have_count(15)
    hq.post(name, events[15:], officer=name, instance=name)  # these come by the stream
    expect(page.locator("#events .text")).to_have_text([text for _, text in texts * 2])
    is_inert()
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_role("searchbox").fill('"<img src=/loaded')
    page.keyboard.press("Enter")
    expect(page.locator(".hits .text")).to_have_text([HOSTILE[1]] * 6)
    is_inert()


def test_the_policy_would_stop_markup_that_got_through(page):
    page.evaluate(
        """document.body.insertAdjacentHTML("beforeend", "<b id=in onclick='this.remove()'>in</b>")"""
    )
    page.locator("#in").click()
    eventually(lambda: page.locator("#in").is_visible() and page.faults)
    page.faults.clear()


def test_a_seats_state_is_live(page, hq):
    for activity, state in (
        ({"hook": "UserPromptSubmit", "turnStart": True}, "Working"),
        ({"hook": "Stop"}, "Waiting"),
    ):
        hq.http.post(
            f"/api/v1{path_of('session', collection='seats')}/transcript",
            json={"host": "laptop", "entries": [], "activity": activity | {"at": AT}},
            headers=bearer(hq.token()),
        )
        expect(page.get_by_role("link", name="seat on laptop")).to_contain_text(state)


def test_every_page_fits_a_phone_and_keeps_a_chosen_theme(page, hq):
    populate(hq)
    long = "w" * 300
    hq.post(
        long,
        [event(1, long, "user"), event(2, long, "tool_use"), event(3, long, "tool_result")],
        instance=long,
    )
    page.set_viewport_size({"width": 340, "height": 700})
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.get_by_role("button", name="light and dark").click()
    for path in ("/", f"/officers/{OFFICER}", path_of(4711), path_of(long), f"/search?q={long}"):
        page.goto(path)
        assert page.evaluate(background) != light
        assert page.evaluate("Math.max(document.documentElement.scrollWidth, content.scrollWidth)") <= 340, (
            path
        )


def test_the_pages_work_without_scripts(browser, hq):
    hq.fill(1, [event(seq) for seq in range(1, 151)])
    with browser.new_context(base_url=hq.url, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(path_of(1))
        sign_in(page, hq.password)
        page.get_by_role("link", name="Earlier events").click()
        expect(page.locator(ROWS)).to_have_count(50)
