"""A watch as it is read from another monitor's file, with the settings that did not carry over."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from syndscrapy.errors import OptionError
from syndscrapy.settings.config import CrawlConfig

MAX_WATCHES = 20_000

_STEP = re.compile(r"(//?)(\*|[A-Za-z][\w-]*)((?:\[[^\[\]]*\])*)")
_EQUALS = re.compile(r"""@([\w-]+) *= *(["'])([^"'\\]*)\2""")
_CONTAINS = re.compile(r"""contains\( *@([\w-]+) *, *(["'])([^"'\\]*)\2 *\)""")


def css_for(xpath: str) -> str | None:
    """The CSS selector that matches the same elements, for a path of names, attributes and positions."""
    xpath = re.sub(r"/text\(\)$", "", xpath.strip())
    steps = list(_STEP.finditer(xpath))
    if not steps or "".join(step[0] for step in steps) != xpath:
        return None
    css = ""
    for step in steps:
        css += (" " if step[1] == "//" else " > ") + step[2]
        for place, test in enumerate(re.findall(r"\[([^\]]*)\]", step[3])):
            if test.isdigit() and place == 0:
                css += f":nth-{'child' if step[2] == '*' else 'of-type'}({test})"
            elif match := _EQUALS.fullmatch(test) or _CONTAINS.fullmatch(test):
                css += f'[{match[1]}{"*" if match.re is _CONTAINS else ""}="{match[3]}"]'
            else:
                return None
    return css.lstrip(" >")


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def text_of(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int | float) else ""


@dataclass
class Draft:
    """A watch that is yet to be stored."""

    #: Empty if it has none that could be watched.
    url: str
    #: What messages call it.
    name: str
    #: Tells it from other watches of the same URL, and stays the same in the next backup.
    key: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    is_paused: bool = False
    #: Each names a setting in the other monitor's words. It never quotes a value that may be a secret.
    lost: list[str] = field(default_factory=list)

    def lose(self, setting: str, why: str = "has no equal here") -> None:
        if (line := f"{setting[:120]}: {why}") not in self.lost:
            self.lost.append(line)

    def set(self, setting: str, option: str, value: Any) -> bool:
        """Whether the option takes the value. If not, the other monitor's `setting` is lost."""
        try:
            CrawlConfig(**{option: value})
        except OptionError as error:
            self.lose(setting, error.problem)
            return False
        self.options[option] = value
        return True

    def add(self, setting: str, option: str, value: Any) -> None:
        if value not in (values := self.options.get(option, [])):
            self.set(setting, option, [*values, value])

    def add_field(self, setting: str, name: str, spec: Mapping[str, Any]) -> bool:
        return self.set(setting, "fields", self.options.get("fields", {}) | {name: spec})

    def watch_value(self, setting: str, kind: str, selector: str) -> None:
        """For what no CSS selector can express: a field, whose changes are then the only alerts."""
        if "value" in self.options.get("fields", {}):
            self.lose(setting, "only one such filter carries over")
        elif self.add_field(setting, "value", {kind: selector, "all": True}):
            self.add(setting, "when", "value changes")

    def watch_xpath(self, setting: str, xpath: str) -> None:
        if css := css_for(xpath):
            self.add(setting, "watch_selector", css)
        else:
            self.watch_value(setting, "xpath", xpath)

    def ignore_xpath(self, setting: str, xpath: str) -> None:
        if css := css_for(xpath):
            self.add(setting, "ignore_selector", css)
        else:
            self.lose(setting, "this XPath has no equal in CSS")

    def add_headers(self, setting: str, headers: object) -> None:
        if headers and not isinstance(headers, dict):
            self.lose(setting, "is not a list of names and values")
        for name, value in headers.items() if isinstance(headers, dict) else ():
            if "{{" in text_of(value):
                self.lose(f"{setting} {name}", "is a template")
            elif str(name).lower() == "user-agent":
                self.set(setting, "user_agent", text_of(value))
            else:
                self.add(f"{setting} {name}", "header", f"{name}: {text_of(value)}")

    def ignore_lines_with(self, setting: str, pattern: str, flags: str = "") -> None:
        self.add(setting, "ignore_text", f"{f'(?{flags})' if flags else ''}^.*(?:{pattern}).*$")
