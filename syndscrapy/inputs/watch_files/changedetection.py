"""One of changedetection.io's watches, with what it inherits from its tags and the global settings."""

import re
from collections.abc import Mapping
from typing import Any

from syndscrapy.inputs.watch_files.draft import Draft, listed, text_of

Settings = Mapping[str, Any]

_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_DEFAULT_INTERVAL = 3 * 3600
_REGEX = re.compile(r"/(.*)/([a-z]*)")
#: Its own kinds of receiver, which Apprise does not have.
_OWN_RECEIVERS = re.compile(r"(?:get|post|put|delete|patch|head)s?://|.*\{[{%]", re.IGNORECASE)
#: Settings that have no equal. Those that are empty or off are not mentioned.
_UNEQUALLED = (
    *("extract_text", "extract_lines_containing", "check_unique_lines", "remove_duplicate_lines", "proxy"),
    *("ignore_status_codes", "webdriver_js_execute_code", "notification_title", "notification_body", "link_to_open"),
    *("notification_screenshot", "llm_intent", "llm_change_summary", "history_snapshot_max_length"),
)


def _object(value: object) -> Settings:
    return value if isinstance(value, dict) else {}


def _seconds(value: object) -> float:
    parts = _object(value)
    return sum(float(parts.get(unit) or 0) * seconds for unit, seconds in _SECONDS.items())


class _Reader:
    def __init__(self, key: str, watch: Settings, tags: Mapping[str, Settings], settings: Settings) -> None:
        self.watch, self.application = watch, _object(settings.get("application"))
        self.requests = _object(settings.get("requests"))
        self.tags = [tags[uuid] for uuid in listed(watch.get("tags")) if uuid in tags]
        url = text_of(watch.get("url"))
        self.title = " ".join(text_of(watch.get("title") or watch.get("page_title")).split())
        self.draft = Draft(url, self.title or url or key, key)

    def merged(self, name: str) -> list[str]:
        """The watch's own entries, then its tags', then the global ones."""
        sources = [self.watch.get(name), *(tag.get(name) for tag in self.tags), self.application.get(f"global_{name}")]
        return [text for source in sources for text in map(text_of, listed(source)) if text]

    def read(self) -> Draft:
        draft, watch = self.draft, self.watch
        if "{{" in draft.url or "{%" in draft.url:
            draft.url = ""
            draft.lose("url", "is a template")
        elif text_of(watch.get("method")).upper() not in ("", "GET"):
            draft.url = ""
            draft.lose("method and body", "a watch sends only GET requests")
        else:
            if draft.url.startswith("source:"):
                draft.url = draft.url.removeprefix("source:")
                draft.lose("source:", "the page's content is watched, and not its source")
            for part in (self.basics, self.browser, self.filters, self.triggers, self.conditions, self.receivers):
                part()
            for name in filter(watch.get, _UNEQUALLED):
                draft.lose(name)
        return draft

    def basics(self) -> None:
        draft, watch = self.draft, self.watch
        draft.is_paused = bool(watch.get("paused") or self.application.get("all_paused"))
        if self.title:
            draft.set("title", "title", self.title)
        for name in [*(text_of(tag.get("title")) for tag in self.tags), *text_of(watch.get("tag")).split(",")]:
            if name.strip():
                draft.add("tags", "tags", name.strip())
        own = 0 if watch.get("time_between_check_use_default") else _seconds(watch.get("time_between_check"))
        seconds = own or _seconds(self.requests.get("time_between_check")) or _DEFAULT_INTERVAL
        draft.set("time_between_check", "every", seconds)
        limits = self.requests if watch.get("time_between_check_use_default") else watch
        if _object(limits.get("time_schedule_limit")).get("enabled"):
            draft.lose("time_schedule_limit", "it is checked at all hours; --schedule takes a cron expression")
        draft.add_headers("headers", watch.get("headers"))
        if watch.get("processor") == "restock_diff":
            self.restock()
        elif watch.get("processor") not in (None, "text_json_diff"):
            draft.lose(f"processor {text_of(watch['processor'])}", "the page's text is watched instead")

    def restock(self) -> None:
        draft, own = self.draft, _object(self.watch.get("restock_diff") or self.watch.get("restock_settings"))
        overriding = (tag.get("processor_config_restock_diff") for tag in self.tags if tag.get("overrides_watch"))
        rules = _object(next(overriding, own))
        below, above = (text_of(rules.get(f"price_change_{end}") or "") for end in ("min", "max"))
        if rules.get("follow_price_changes") is False:
            is_any = rules.get("in_stock_processing") == "all_changes"
            draft.add("in_stock_processing", "when", "in_stock changes" if is_any else "in_stock = true")
        elif below or above:
            draft.add("price_change_min", "when", f"price < {below}" if below else f"price > {above}")
            if below and above:
                draft.lose("price_change_max", "all conditions must hold, so only price_change_min carries over")
        else:
            draft.lose("processor restock_diff", "any change of the page alerts; --when 'price changes' narrows that")
        if rules.get("price_change_threshold_percent"):
            draft.lose("price_change_threshold_percent", "it counts both ways; see --when 'price drops 10%'")

    def browser(self) -> None:
        draft, backend = self.draft, text_of(self.watch.get("fetch_backend"))
        if backend in ("", "system"):
            backend = text_of(self.application.get("fetch_backend"))
        if backend in ("", "html_requests"):
            return
        draft.options["render"] = "always"
        if delay := self.watch.get("webdriver_delay") or self.application.get("webdriver_delay"):
            draft.set("webdriver_delay", "wait_ms", int(float(delay) * 1000))
        for written in map(_object, listed(self.watch.get("browser_steps"))):
            operation = text_of(written.get("operation"))
            if step := _step(operation, text_of(written.get("selector")), text_of(written.get("optional_value"))):
                draft.set(f"browser_steps {operation}", "steps", [*draft.options.get("steps", []), step])
            elif operation not in ("", "Choose one", "Goto site"):
                draft.lose(f"browser_steps {operation}")

    def filters(self) -> None:
        draft = self.draft
        for text in self.merged("include_filters"):
            kind, _, rest = text.partition(":")
            setting = f"include_filters {text!r}"
            if kind in ("xpath", "xpath1") or text.startswith("/"):
                draft.watch_xpath(setting, text if text.startswith("/") else rest)
            elif kind == "json":
                draft.watch_value(setting, "json_path", rest if rest.startswith("$") else f"$.{rest}")
            elif kind in ("jq", "jqraw"):
                draft.lose(setting, "jq has no equal here, so the whole answer is watched; --fields takes JSONPath")
            else:
                draft.add(setting, "watch_selector", text)
        for text in self.merged("subtractive_selectors"):
            if text.startswith(("xpath:", "xpath1:", "/")):
                draft.ignore_xpath(f"subtractive_selectors {text!r}", re.sub("^xpath1?:", "", text))
            else:
                draft.add(f"subtractive_selectors {text!r}", "ignore_selector", text)
        for text in self.merged("ignore_text"):
            regex = _REGEX.fullmatch(text)
            pattern, flags = (regex[1], regex[2] or "i") if regex else (re.escape(text), "i")
            draft.ignore_lines_with(f"ignore_text {text!r}", pattern, flags)
        if self.watch.get("sort_text_alphabetically"):
            draft.options["ignore_order"] = True

    def triggers(self) -> None:
        draft = self.draft
        for name, side in (("trigger_text", "added"), ("text_should_not_be_present", "removed")):
            if len(texts := self.merged(name)) == 1 and not _REGEX.fullmatch(texts[0]):
                draft.add(name, "when", f"{side} contains {texts[0]}")
            elif texts:
                draft.lose(name, "a condition takes one phrase and no pattern, so any change alerts")
        added, removed = (self.watch.get(f"filter_text_{side}", True) for side in ("added", "removed"))
        if added != removed:
            draft.add("filter_text_added", "when", "added" if added else "removed")
        if not (added or removed) or not self.watch.get("filter_text_replaced", True):
            draft.lose("filter_text_replaced", "replaced text counts as both added and removed")

    def conditions(self) -> None:
        draft = self.draft
        rules = [rule for rule in map(_object, listed(self.watch.get("conditions"))) if text_of(rule.get("value"))]
        if len(rules) > 1 and self.watch.get("conditions_match_logic") == "ANY":
            draft.lose("conditions with ANY", "all conditions must hold here, so any change alerts")
            return
        for rule in rules:
            subject, operator, value = (text_of(rule.get(part)) for part in ("field", "operator", "value"))
            setting, selectors = f"conditions {subject} {operator}", draft.options.get("watch_selector")
            if subject == "extracted_number" and selectors:
                if draft.add_field(setting, "price", {"css": ", ".join(selectors), "type": "money"}):
                    draft.add(setting, "when", f"price {operator} {value}")
            elif subject == "page_filtered_text" and operator in ("in", "!in"):
                draft.add(setting, "when", f"{'added' if operator == 'in' else 'removed'} contains {value}")
            else:
                draft.lose(setting)

    def receivers(self) -> None:
        """The first to have any decides: the watch, one of its tags, or the global settings."""
        draft = self.draft
        if self.watch.get("notification_muted") or self.application.get("all_muted"):
            draft.lose("notification_muted", "it has no receivers here")
            return
        sources = (self.watch, *(tag for tag in self.tags if not tag.get("notification_muted")), self.application)
        for url in next(filter(None, (listed(source.get("notification_urls")) for source in sources)), []):
            if _OWN_RECEIVERS.match(url := text_of(url)):
                draft.lose("notification_urls", "a template or a post:// URL is not Apprise's; see --webhook")
            elif url and not url.startswith("#"):
                draft.add("notification_urls", "notify", url)


def _step(operation: str, selector: str, value: str) -> dict[str, Any] | None:
    if value.startswith("env:") or "{{" in value:  # a file must not make a watch type this machine's variables
        return None
    optional = {"optional": True} if operation.endswith(" if exists") else {}
    is_seconds = re.fullmatch(r"\d{1,6}(?:\.\d+)?", value)
    steps: dict[str, dict[str, Any]] = {
        "Click element": {"click": selector},
        "Click element containing text": {"click": f"text={value}"},
        "Enter text in field": {"fill": selector, "text": value},
        "Select by label": {"select": selector, "value": value},
        "<select> by option text": {"select": selector, "value": value},
        "Press Enter": {"press": "Enter"},
        "Scroll down": {"scroll": "bottom"},
        "Wait for seconds": {"wait": int(float(value) * 1000) if is_seconds else 1000},
        "Wait for text": {"wait": f"text={value}"},
    }
    step = steps.get(operation.removesuffix(" if exists"))
    return step | optional if step else None


def read_watch(key: str, watch: Settings, tags: Mapping[str, Settings], settings: Settings) -> Draft:
    return _Reader(key, watch, tags, settings).read()
