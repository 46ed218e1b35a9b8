"""The dashboard in Chromium, which resolves no name."""

import io
import json
import shutil
import threading
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import TOKEN
from web import LOCAL, answer, ladder, linking, until

MARKUP = "<img src=/probe><b>bold</b>"
ESCAPED = MARKUP.replace("<", "&lt;")

expect.set_options(timeout=60_000)


def lamp(price, seller="Ann"):
    offer = {"@type": "Product", "name": "Lamp", "offers": {"price": price, "priceCurrency": "GBP"}}
    return answer(
        f'<title>Lamp {ESCAPED}</title><script type="application/ld+json">{json.dumps(offer)}</script>'
        '<script src="/probe.js"></script><link rel="stylesheet" href="/probe.css">'
        f'<main><h1>Lamp</h1><img src="/probe.png" onerror="alert(1)"><p>It costs £{price}, says {ESCAPED}</p>'
        f'<p>Your seller today is {seller}.</p><p class="motto">Light for all</p></main>'
    )


class User:
    """Someone at the dashboard, who presses keys and uses no mouse."""

    def __init__(self, page, api):
        self.page, self.api, self.requests, self.complaints = page, api, [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.complaints.append(error.message))
        page.on("console", lambda line: "Content Security" in line.text and self.complaints.append(line.text))

    def open(self, address):
        self.page.goto(f"{self.api.origin}/#{address}")

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).first.press("Enter")

    def field(self, label):
        return self.page.get_by_label(label, exact=True).last

    def choose(self, role, label):
        return self.page.get_by_role(role, name=label, exact=True).last

    def enter(self, label, text):
        self.field(label).fill(text)
        self.page.keyboard.press("Enter")

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def fits_a_phone(self):
        self.page.set_viewport_size({"width": 360, "height": 700})
        return self.page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--no-sandbox", "--no-proxy-server", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOCAL}"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield browser
        browser.close()


@pytest.fixture
def user(browser, serve):
    page = browser.new_page(locale="en-GB")
    page.set_default_timeout(60_000)
    user = User(page, serve(retries=0))
    user.open("/")
    user.enter("API token", TOKEN)
    user.sees("h1", "Overview")
    yield user
    page.close()
    assert user.complaints == []
    assert [url for url in user.requests if not url.startswith(user.api.origin) or "/probe" in url] == []


def watch(api, url, **options):
    api.wait(path := "/v1/crawls/" + api("POST", "/v1/watches", {"url": url, **options}, 202)["crawl_id"])
    return path


def check(api, path):
    api("POST", path + "/recrawl", force=True)
    until(lambda: not api.get(path)["stats"]["rechecks_queued"])


def test_a_price_watch_from_its_preview_to_its_history(user, site):
    web, page, api = site({"/": lamp(89), "/hook": answer()}), user.page, user.api
    user.enter("Page address", web / "")
    user.sees(".offer", "£89.00")
    user.sees(".page", MARKUP)
    page.locator(".page").press("End")
    page.keyboard.press("Enter")
    user.press("Ignore this")
    user.field("Every").fill("15")
    user.choose("combobox", "Unit").select_option(label="minutes")
    user.press("Add a condition")
    user.field("Value").fill("cheap")
    user.field("Webhook URL").fill(web / "hook")
    user.press("Send a test alert")
    user.sees(".editor form .notice", "The test reached webhook")
    user.press("Start watching")
    user.sees(".error", "Conditions: 'price < cheap' needs one number")
    user.field("Value").fill("50")
    expect(page.locator(".error")).to_be_hidden()
    assert user.fits_a_phone()
    user.press("Start watching")
    user.sees(".inbox", "Nothing to compare yet")
    user.sees("main", "Alerts only when price < 50.")
    path = "/v1/crawls/" + api.get("/v1/crawls")[0]["crawl_id"]
    options = api.get(path + "/options")
    assert (options["every"], options["when"], options["ignore_selector"]) == (900, ["price < 50"], ["p.motto"])

    web.pages["/"] = lamp(79)
    check(api, path)
    web.pages["/"] = lamp(49, "Bob")
    user.press("Check now")
    user.sees(".change .field-change", ["£79.00→£49.00", "£89.00→£79.00"])
    user.press("History", "link")
    expect(page.locator(".plot circle")).to_have_count(3)
    user.choose("combobox", "From version").select_option("1")
    user.sees(".field-change", "£89.00→£49.00")
    page.reload()
    line = page.locator(".diff .line", has_text="It costs")
    expect(line.locator("del, ins")).to_have_text(["89", "49"])
    user.sees(".diff", "offers.price")
    ignorable = page.locator(".diff .line", has=page.get_by_role("button", name="Ignore this"))
    expect(ignorable).to_contain_text(["seller"])
    assert ignorable.count() == 1, "ignoring a line with the price would not stop its alerts"
    assert user.fits_a_phone()
    page.locator(".diff .line", has_text="seller").get_by_role("button").press("Enter")
    user.press("Ignore")
    user.sees("#toast", "ignored from now on")
    web.pages["/"] = lamp(49, "Cy")
    check(api, path)
    assert len(api.get(path + "/changes")["items"]) == 2


def test_fields_of_a_listing_are_pointed_at_and_settings_keep_their_secrets(user, site):
    item = '<li class="item"><div class="top"><h2>Lamp {0}</h2></div><div class="foot"><b>£{0}0</b></div></li>'
    items = "".join(map(item.format, (1, 2, 3)))
    web, page, api = site({"/": answer(f"<main><h1>Lamps</h1><ul>{items}</ul></main>")}), user.page, user.api
    user.open(f"/add?url={web / ''}")
    for text in ("Lamp 2", "£30"):
        page.locator(".page").get_by_text(text).click()
        user.press("A field of each of 3 items")
    user.press("Start watching")
    user.press("Fields", "link")
    user.sees(".grid tbody tr", ["Lamp 110", "Lamp 220", "Lamp 330"])

    path = "/v1/crawls/" + api.get("/v1/crawls")[0]["crawl_id"]
    user.press("Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()
    user.press("Settings", "link")
    for section in ("Browser and steps", "Sign-in and requests"):
        page.get_by_text(section, exact=True).press("Enter")
    user.press("Add a step")
    user.field("Target of the step").fill("#more")
    user.field("Sign-in page").fill(web / "login")
    user.enter("Value of the sign-in field", "hunter2")
    user.sees(".inbox h2", "Changes")
    before = api.get(path + "/options")
    user.press("Settings", "link")
    user.sees(".editor", "click #more")
    user.enter("Title", "All lamps")
    user.sees("h1", "All lamps")
    assert api.get(path + "/options") == before | {"title": "All lamps"}
    assert api.get(path + "/secrets") == {"steps": ["click #more"], "login": ["password"], "header": []}


def test_the_first_screen_shows_what_changed_and_what_is_broken(user, site):
    web = site({"/a": lamp(30), "/b": lamp(20), "/c": lamp(10), "/hook": answer(status=500)})
    page, api, names = user.page, user.api, ".watches td .name a"
    paths = [
        watch(api, web / "a", title="Arc", tags="floor", webhook=web / "hook"),
        watch(api, web / "b", title="Bulb"),
        watch(api, web / "c", title="Cord"),
    ]
    web.pages |= {"/a": lamp(25), "/b": answer(status=503)}
    for path in paths:
        check(api, path)
    page.reload()
    user.sees(".watches .problem", ["Alerts are not reaching webhook", "The last check failed"])
    user.sees(".change.unread", "£30.00→£25.00")
    user.press("Mark as read: Arc")
    expect(page.locator(".unread")).to_have_count(0)
    user.press("Price")
    page.reload()
    expect(page.locator(names)).to_have_text(["Cord", "Bulb", "Arc"])
    expect(page.locator(".unread")).to_have_count(0)
    user.field("Search watches").fill("BUL")
    expect(page.locator(names)).to_have_text(["Bulb"])
    user.field("Search watches").fill("")
    user.field("Select all 3").press("Space")
    user.press("Pause")
    expect(page.locator("td.status")).to_have_text(["Paused"] * 3)
    user.press("Resume")
    user.sees("#toast", "Resumed 3 watches")
    assert user.fits_a_phone()
    user.choose("combobox", "Tag").select_option("floor")
    expect(page.locator(names)).to_have_text(["Arc"])
    user.press("Remove")
    page.get_by_role("dialog").get_by_role("button", name="Remove").press("Enter")
    until(lambda: sorted(status["title"] for status in api.get("/v1/crawls")) == ["Bulb", "Cord"])

    user.open(paths[1].removeprefix("/v1"))
    user.sees(".inbox", "Changes are unknown")
    page.route("**/v1/**", lambda route: route.abort())
    user.sees("#outage", "cannot be reached")
    page.unroute("**/v1/**")
    expect(page.locator("#outage")).to_be_hidden()


def test_a_crawl_from_its_start_to_its_links_and_families(user, site):
    gate, page = threading.Event(), user.page
    sign_out = '<a href="/logout">Sign out</a>'
    shelf = {f"/shelf/{n}": linking(f"Shelf {n}", "/gone", extra=sign_out) for n in (1, 2)}
    web = site({"/": linking("Home", *shelf), "/lamp": lamp(5), **shelf})
    user.press("New crawl", "link")
    user.field("Start URLs").fill(f"{web / ''},{web / 'lamp'}")
    user.enter("Name", "shop")
    expect(page.locator("tbody tr")).to_have_count(5)
    with page.expect_download() as saving:
        user.press("Download")
    assert len(saving.value.path().read_text().splitlines()) == 5
    user.press("Broken links", "link")
    user.sees("tbody tr", ["/goneBroken"])
    assert sorted(page.locator("tbody details a").all_inner_texts()) == ["/shelf/1", "/shelf/2"]
    user.press("Skipped", "link")
    user.sees("tbody tr", ["/logoutLink that acts"])
    assert "--" not in page.inner_text("main")
    user.press("Find", "link")
    user.enter("Words to find", "seller")
    user.sees(".hits li", MARKUP)
    user.press("URL families", "link")
    page.locator("tr", has_text="/shelf/").get_by_role("button").press("Enter")
    user.press("Forget")
    user.sees("#toast", "Forgot 2 pages")
    assert user.fits_a_phone()

    web.pages["/lamp"] = lambda _: gate.wait(100) and lamp(5)
    user.press("Changes", "link")
    user.sees(".inbox", "Nothing to compare yet")
    user.press("Check now")
    user.sees(".inbox", "Still checking")
    user.sees(".rate figcaption", "pages a second over the last")
    gate.set()
    user.sees(".inbox", "No changes")
    expect(page.locator(".rate")).to_be_hidden()

    user.press("New crawl", "link")
    user.field("Start URLs").fill(web / "")
    user.enter("Name", "shop")
    user.sees(".error", "a crawl named “shop” exists")


def test_a_toast_is_seen_where_its_action_leads_and_no_further(user, site):
    page, path = user.page, watch(user.api, site({"/": lamp(5)}) / "")
    user.open(path.removeprefix("/v1") + "/settings")
    page.evaluate("() => { const real = setTimeout; window.setTimeout = (call, ms) => ms !== 5000 && real(call, ms) }")
    user.enter("Title", "Mine")
    user.sees("h1", "Mine")
    user.sees("#toast", "Saved.")
    user.open("/")
    user.sees("h1", "Overview")
    assert page.locator("#toast").is_hidden()


def test_only_lines_that_show_no_changed_field_can_be_ignored(user):
    def line(start, old, new):
        return [["same", start], ["removed", old], ["added", new]]

    fields = {"price": {"old": 1299, "new": 49.5}, "in_stock": {"old": True, "new": False}}
    fields["name"] = {"old": ["Arc", "Bulb"], "new": ["Arc", "Cord"]}
    shown = [line("£", "1,299.00", "49.50"), line("€ ", "1.299", "49,50"), line("", "Bulb", "Cord")]
    shown += [line("offers.availability: ", "InStock", "OutOfStock"), [["added", "offers.lowPrice: 3"]]]
    others = [line("Views: ", "1299", "1300"), line("Arc was sold by ", "Ann", "Bob")]
    script = """async ([lines, fields]) => {
        const { showsFieldChange } = await import('./static/lib/ignoring.js');
        return lines.map((spans) => showsFieldChange(spans, fields));
    }"""
    assert user.page.evaluate(script, [shown + others, fields]) == [True] * len(shown) + [False] * len(others)


def test_going_back_closes_a_confirmation(user, site):
    page, web = user.page, site(ladder(2))
    for name in ("first", "second"):
        user.api.crawl(web, crawl_id=name, title=name)
        user.open(name)  # the first release's address
        user.sees("h1", name)
    user.press("Cancel")
    page.go_back()
    user.sees("h1", "first")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.go_forward()
    user.sees("h1", "second")
    user.press("Cancel")
    user.press("Cancel the crawl")
    user.sees(".identity .badge", "Cancelled")
    assert [status["state"] for status in user.api.get("/v1/crawls")] == ["completed", "cancelled"]


def test_a_large_backup_is_imported_and_a_wrong_token_is_refused(user, site):
    def upload(content):
        user.field("File").set_input_files({"name": "watches", "mimeType": "text/plain", "buffer": content})
        user.press("Import")

    user.press("Import", "link")
    upload(b"{{{")
    user.sees(".error", "nothing was added")
    with zipfile.ZipFile(backup := io.BytesIO(), "w") as archive:
        archive.writestr("a/history.txt", bytes(5 * 2**20))  # more than a request may have
        archive.writestr("a/watch.json", json.dumps({"title": "Lamp", "url": site({"/": lamp(5)}) / ""}))
    upload(backup.getvalue())
    user.sees("tbody tr", "LampAdded")
    user.press("Sign out")
    user.enter("API token", "wrong")
    user.sees(".error", "does not accept")


def test_lists_of_urls_are_split_as_people_mean_them(user):
    lists = {
        "a.example,b.example/x": ["a.example", "b.example/x"],
        "https://a.example/x,https://b.example; c.example,": ["https://a.example/x", "https://b.example", "c.example"],
        "https://a.example/map/51.5,-0.1,list.html": ["https://a.example/map/51.5,-0.1,list.html"],
    }
    script = "async (texts) => texts.map((await import('./static/lib/urls.js')).splitUrls)"
    assert user.page.evaluate(script, list(lists)) == list(lists.values())
