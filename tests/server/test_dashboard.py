"""The dashboard in Chromium, which resolves no name."""

import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import TOKEN
from web import LOCAL, ladder, linking

MARKUP = "<img src=/probe><b>bold</b>"
ESCAPED = MARKUP.replace("<", "&lt;")

expect.set_options(timeout=60_000)


def shop(price):
    return linking(ESCAPED, extra=f"<main><h1>Lamp</h1><p>It costs {price} euros, says {ESCAPED}</p></main>")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        flags = ["--no-sandbox", "--no-proxy-server", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOCAL}"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield browser.new_page()
        browser.close()


def test_a_crawl_from_start_to_cancel_by_keyboard(serve, site, page):
    gate = threading.Event()
    web = site(ladder(30) | {"/28": lambda _: gate.wait(100) and linking("late"), "/29": shop(20)})
    api, requests, complaints = serve(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("console", lambda line: "Content Security" in line.text and complaints.append(line.text))

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).press("Enter")

    def enter(label, text):
        page.get_by_label(label).fill(text)
        page.keyboard.press("Enter")

    page.goto(api.origin)
    enter("API token", "wrong")
    expect(page.locator("#sign-in-error")).to_contain_text("does not accept")
    enter("API token", TOKEN)
    enter("Start URLs", "ftp://x")
    expect(page.locator("#start-error")).to_contain_text("only http and https")
    enter("Start URLs", web / "")
    expect(page.locator("#figures dd").first).to_have_text("29")
    press("Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()
    gate.set()
    page.keyboard.press("Enter")
    expect(page.locator("#state")).to_have_text("completed")
    expect(page.locator("#shown")).to_have_text("1–25 of 30")
    expect(page.locator("#chart > *")).to_have_count(60)
    press("Next")
    expect(page.locator("#rows tr")).to_have_count(5)
    enter("Filter by URL or title", "PROBE")
    expect(page.locator("#rows td span[title]")).to_have_text([MARKUP])
    press(f"Explain {web / '29'}")
    expect(page.locator("#explanation")).to_contain_text(f"linked from {web / '14'}")

    web.pages["/29"] = shop(25)
    press("Recheck now")
    page.get_by_role("tab", name="Explain a URL").press("ArrowLeft")
    expect(page.locator(".diff del, .diff ins")).to_have_text(["20", "25"])
    expect(page.locator(".diff")).to_contain_text(MARKUP)
    with page.expect_download() as saving:
        press("Download")
    assert len(saving.value.path().read_text().splitlines()) == 30

    page.set_viewport_size({"width": 360, "height": 700})
    press("Pages", "tab")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    press("Cancel")
    press("Cancel the crawl")
    expect(page.locator("#state")).to_have_text("cancelled")
    assert complaints == []
    assert [url for url in requests if not url.startswith(api.origin) or "/probe" in url] == []
