"""The short syntax of a field, `SELECTOR[@ATTRIBUTE][@all][:TYPE][!]`, and checking selectors."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from syndscrapy.lazy import lazy_pattern

KINDS = ("css", "xpath", "json_ld", "json_path")
TYPES = ("text", "int", "float", "money", "date", "url")
SCHEMA_SUFFIXES = (".json", ".yaml", ".yml")
MAX_SELECTOR = 2000
#: Even on an empty page, each level of predicates can triple an XPath's cost.
MAX_PREDICATE_DEPTH = 5

_QUOTED = r"""\\.|"[^"]*"|'[^']*'"""
_FIELD = lazy_pattern(rf"(?:{_QUOTED}|[^;\n])+")
_PREFIX = lazy_pattern(r"(css|xpath|json[_-]?ld|json[_-]?path):\s*")
_XPATH = lazy_pattern(r"\.{0,2}/|\.\.?$|\(|[a-z-]+\(|[a-z-]+::(?!text|attr)")
_TYPE = lazy_pattern(rf"(?<![\\:]):({'|'.join(TYPES)})$")
# After a slash or a dot, "@" belongs to the XPath or to the JSON-LD path.
_ATTRIBUTE = lazy_pattern(r"(?<![\\/.])@([^\W\d][\w:.-]*)$|::attr\(\s*([\w:.-]+)\s*\)$")
_PATH = lazy_pattern(r"[^.\[\]\s]+(?:\.[^.\[\]\s]+|\[[0-9]{1,9}\])*")
#: A `$` that starts a word, outside quotes. No CSS selector has one.
_JSON_PATH = lazy_pattern(rf"((?:{_QUOTED}|[^\"'\\])*?)(?<!\S)(\$(?:[.\[].*)?)", re.DOTALL)
_PREFIXED_NAME = lazy_pattern(r"(?<![\w.-])([A-Za-z_][\w.-]*):(?!:)")


class JsonSelector(NamedTuple):
    """A JSONPath, and where its JSON is: in the answer itself, or in the text or an attribute of an element."""

    #: As in `#app@data-page`. Empty for the answer itself, or for the item under `each`.
    element: str
    path: str

    @property
    def css(self) -> str:
        return _ATTRIBUTE.sub("", self.element)

    @property
    def attribute(self) -> str | None:
        return match[1] or match[2] if (match := _ATTRIBUTE.search(self.element)) else None

    def __str__(self) -> str:
        return f"{self.element} {self.path}".lstrip()


def json_selector(text: str) -> JsonSelector | None:
    """None if the text has no JSONPath."""
    match = _JSON_PATH.fullmatch(text.strip()) if "$" in text else None
    return JsonSelector(match[1].strip(), match[2]) if match else None


def split_fields(text: str) -> Iterator[tuple[str, str]]:
    for part in filter(str.strip, _FIELD.findall(text)):
        name, equals, selector = part.partition("=")
        if not equals and part.strip().lower().endswith(SCHEMA_SUFFIXES):
            raise ValueError("a schema file is read only by --fields, -a fields= and syndscrapy.read_schema()")
        if not equals or "[" in name:
            raise ValueError(f"{part.strip()[:80]!r} has no name; write NAME=SELECTOR, as in title=h1")
        yield name.strip(), selector.strip()


def read_short(text: str) -> dict[str, Any]:
    """The keys of a `FieldSpec`. The suffixes may come in any order."""
    keys: dict[str, Any] = {}
    if prefix := _PREFIX.match(text):
        keys["kind"] = re.sub("^json[_-]?", "json_", prefix[1])
        text = text[prefix.end() :]
    while len(text := text.strip()) <= MAX_SELECTOR:
        if text.endswith("!"):
            keys["required"], text = True, text[:-1]
        elif text.endswith("@all") and not text.endswith("/@all"):
            keys["all"], text = True, text.removesuffix("@all")
        elif text.endswith("::text"):
            text = text.removesuffix("::text")
        elif "type" not in keys and (match := _TYPE.search(text)):
            keys["type"], text = match[1], text[: match.start()]
        elif "attribute" not in keys and (match := _ATTRIBUTE.search(text)):
            keys["attribute"], text = match[1] or match[2], text[: match.start()]
            if ":" in keys["attribute"] and not keys["attribute"].startswith(("xlink:", "xml:")):
                raise ValueError(f"{keys['attribute'].rpartition(':')[2]!r} is not one of the types {' '.join(TYPES)}")
        else:
            break
    return {
        "kind": "xpath" if _XPATH.match(text) else "json_path" if json_selector(text) else "css",
        "selector": text,
        **keys,
    }


def _check_css(selector: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(selector)
        # The parser closes whatever is left open, as browsers do in a style sheet.
        bare = re.sub(_QUOTED, "", selector)
        if bare.count("[") != bare.count("]") or bare.count("(") != bare.count(")") or "::" in bare:
            raise SelectolaxError
    except SelectolaxError:
        hint = f"; the types are {' '.join(TYPES)}" if re.search(r":\w+$", selector) else ""
        raise ValueError(f"{selector[:80]!r} is not a CSS selector{hint}") from None


def _check_xpath(selector: str) -> None:
    from lxml import etree

    brackets = re.findall(r"[][]", re.sub(r"\"[^\"]*\"|'[^']*'", "", selector))
    if max(accumulate(1 if each == "[" else -1 for each in brackets), default=0) > MAX_PREDICATE_DEPTH:
        raise ValueError(f"an XPath's predicates nest at most {MAX_PREDICATE_DEPTH} deep")
    try:
        prefixes = dict.fromkeys(_PREFIXED_NAME.findall(selector), "urn:any")  # an XML document declares them
        etree.XPath(selector, namespaces=prefixes)(etree.Element("html"))
    except etree.XPathError as error:
        raise ValueError(f"{selector[:80]!r} is not an XPath 1.0 expression: {error}") from None


def _check_json_path(text: str) -> None:
    import jsonpath_rfc9535 as jsonpath

    if not (selector := json_selector(text)):
        raise ValueError(f"{text[:80]!r} is not a JSONPath such as $.props.price")
    if selector.css:
        _check_css(selector.css)
    try:
        jsonpath.compile(selector.path)
    except (jsonpath.JSONPathError, RecursionError) as error:
        raise ValueError(
            f"{selector.path[:80]!r} is not a JSONPath: {str(error)[:120]}; write an unusual key as in $['in-stock']"
        ) from None


def check_selector(kind: str, selector: str) -> None:
    if len(selector) > MAX_SELECTOR or not selector.replace("\n", "").replace("\t", "").isprintable():
        raise ValueError(f"a selector has at most {MAX_SELECTOR:,} characters, all of them printable")
    if kind == "css":
        _check_css(selector)
    elif kind == "xpath":
        _check_xpath(selector)
    elif kind == "json_path":
        _check_json_path(selector)
    elif not _PATH.fullmatch(selector):
        raise ValueError(f"{selector[:80]!r} is not a JSON-LD path such as Product.offers.price")
