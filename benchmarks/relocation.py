"""Seeded redesigns of real pages: is a field whose selector broke found again, and never wrongly?

Each trial picks an element, gives the field an ordinary selector for it, and rebuilds the page with lxml until that
selector matches nothing. In some trials the value changes too, or the element is removed.
"""

import argparse
import random
import re
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from lxml import etree, html
from targets import at_least, at_most, finish

from syndscrapy.extract.fields.reader import read_fields
from syndscrapy.extract.fields.relocation import relocate_fields
from syndscrapy.extract.html.charset import decode, find_encoding
from syndscrapy.extract.html.document import Document
from syndscrapy.records import Page
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import schema_of
from syndscrapy.store.base import Capture

URL = "https://example.com/"
FATES = ("same value", "new value", "same value", "new value", "removed")
SWAPS = {"div": "section", "span": "b", "p": "div", "h1": "h2", "h2": "h3", "h3": "h4", "strong": "span", "li": "div"}
WORDS = [
    *("amber", "brisk", "cedar", "delta", "ember", "fjord", "grove", "haven", "ivory", "jolly", "kiosk", "lunar"),
    *("maple", "noble", "olive", "prime"),
]


def text_of(element) -> str:
    return "".join(element.text_content().split())


def targets(body) -> list[tuple[etree.ElementBase, str]]:
    """Elements with a short text that a tag and a class, or an id, single out."""
    named = defaultdict(list)
    for element in body.iterdescendants(etree.Element):
        for name in [f".{name}" for name in element.get("class", "").split()] + [f"#{element.get('id', '')}"]:
            if re.fullmatch(r"[.#][A-Za-z][\w-]*", name) and element.tag.isalnum():
                named[element.tag + name].append(element)
    single = {found[0]: selector for selector, found in named.items() if len(found) == 1}
    return [
        (element, selector)
        for element, selector in single.items()
        if (element.text or "").strip()
        and 2 <= len(text_of(element)) <= 200
        and not element.xpath("ancestor-or-self::*[self::nav or self::footer or self::select or self::textarea]")
    ]


def phrase(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


def reworded(text: str, rng: random.Random) -> str:
    """Other digits if it has any, as a price or a date would get; else other words altogether."""
    if re.search(r"\d", text):
        return re.sub(r"\d", lambda digit: str((int(digit[0]) + rng.randint(1, 9)) % 10), text)
    return phrase(rng, round(len(text.split()) * rng.uniform(0.7, 1.3)))


def wrap(element) -> None:
    wrapper = html.Element("span" if element.tag in ("a", "span", "b", "strong", "em") else "div")
    wrapper.tail, element.tail = element.tail, None
    element.addprevious(wrapper)
    wrapper.append(element)


def redesign(body, target, rng: random.Random) -> None:
    """All names change. Each other kind of change comes in half the trials, and hits the target in half of those."""
    elements, salt, is_hashed = list(body.iterdescendants(etree.Element)), rng.random(), rng.random() < 0.5
    for element in elements:
        for key in {"class", "id"} & set(element.keys()):
            names = element.get(key).split()
            hashed = (f"x{random.Random(f'{salt}{name}').getrandbits(24):x}" for name in names)
            element.set(key, " ".join(hashed if is_hashed else (f"new-{name}" for name in names)))

    def some(share: float) -> list:
        if rng.random() < 0.5:
            return []
        chosen = (element for element in elements if rng.random() < (0.5 if element is target else share))
        return [element for element in chosen if element.tag in SWAPS or element.tag == "a"]

    for element in some(0.15):
        wrap(element)
    for element in some(0.05):
        element.addprevious(added := html.Element("span"))
        if rng.random() < 0.5:
            added.set("class", phrase(rng, 1))
        added.text = phrase(rng, rng.randint(1, 8))
    for element in some(0.05):
        if (previous := element.getprevious()) is not None:
            previous.addprevious(element)
    for element in some(0.1):
        if element.text and target not in (element, *element.iterancestors()):
            element.text = reworded(element.text, rng) if element.text.strip() else element.text
    for element in some(0.2):
        if element.attrib.pop("id", None) is None:
            element.set("data-component", phrase(rng, 1))
    for element in some(0.5):
        element.tag = SWAPS.get(element.tag, element.tag)


def capture(root, config: CrawlConfig) -> Capture:
    body = html.tostring(root, encoding="utf-8", doctype="<!doctype html>")
    values, notes = read_fields(Document(body, URL, "utf-8"), schema_of(config.fields))
    page = Page(url=URL, final_url=URL, outcome="ok", content_type="text/html")
    return Capture(replace(page, fields=values, field_notes=notes), body=body, encoding="utf-8")


def trial(source: bytes, result: str, rng: random.Random) -> tuple[str, float] | None:
    root = html.document_fromstring(source, parser=html.HTMLParser(encoding="utf-8"))
    etree.strip_elements(root, "script", "style", "template", "noscript", "svg", with_tail=False)
    if (body := root.find("body")) is None or not (choices := targets(body)):
        return None
    target, selector = rng.choice(choices)
    config = CrawlConfig(fields={"value": {"css": selector}})
    old = capture(root, config)
    if "".join((old.page.fields["value"] or "").split()) != text_of(target):
        return None  # the two parsers disagree about this element
    redesign(body, target, rng)
    if result == "new value":
        target.text = reworded(target.text, rng)
    wanted = None if result == "removed" else text_of(target)
    if result == "removed":
        target.drop_tree()
    new = capture(root, config)
    started = time.process_time()
    value = relocate_fields(config, old, new).fields["value"]
    seconds = time.process_time() - started
    return "right" if (value and "".join(value.split())) == wanted else "wrong" if value else "broken", seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of HTML files")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--half", choices=("tuning", "held-out"), help="every other page, by name")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.rglob("*.html"))
    results, seconds = defaultdict(Counter), 0.0
    for path in {"tuning": paths[::2], "held-out": paths[1::2], None: paths}[arguments.half]:
        source = decode(body := path.read_bytes(), find_encoding(body)).encode()
        for number, fate in enumerate(FATES):
            if result := trial(source, fate, random.Random(f"{arguments.seed} {path.name} {number}")):
                seconds += result[1]
                for group in (fate, "all"):
                    results[group][result[0]] += 1
    for group, counts in sorted(results.items()):
        shares = ", ".join(f"{name} {counts[name] / counts.total():.1%}" for name in ("right", "broken", "wrong"))
        print(f"{group:11} {counts.total():5} trials: {shares}")
    print(f"{1000 * seconds / results['all'].total():.0f} ms of CPU a relocation")
    at_least("the share that is right", results["all"]["right"] / results["all"].total(), 0.9)
    at_most("the share that is silently wrong", results["all"]["wrong"] / results["all"].total(), 0.01)
    finish()


if __name__ == "__main__":
    main()
