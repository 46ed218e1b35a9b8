"""urlwatch's `urls.yaml`: one YAML document for each job."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from syndscrapy.errors import UsageError
from syndscrapy.inputs.watch_files.draft import Draft, listed, text_of

_KINDS = ("url", "navigate", "command")
#: Keys that are read apart, and filters that only tidy text, as every comparison here does.
_READ = (*_KINDS, "name", "kind", "enabled", "filter", "diff_filter")
_TIDYING = ("html2text", "strip", "striplines", "beautify", "format-json", "pretty-xml", "pdf2text")
_PLAIN = {"timeout": "timeout", "useragent": "user_agent", "wait_for": "wait_for", "max_tries": "alert_after"}
_ELEMENTS = {"element-by-id": '[id="{}"]', "element-by-class": '[class="{}"]', "element-by-tag": "{}"}
_ARGUMENTS = ("selector", "path", "id", "class", "tag", "re", "pattern", "query")
_JQ_PATH = re.compile(r"(?:\.[A-Za-z_]\w*|\.?\[\d*\])+")


def _filters(written: object) -> Iterator[tuple[str, str, dict[Any, Any]]]:
    """Each one's kind, main argument and other arguments. One string is the old form: `css:.price,html2text`."""
    entries = listed(written)
    if isinstance(written, str):
        entries = [dict([part.split(":", 1)]) if ":" in part else part for part in written.split(",")]
    for entry in entries:
        kind, arguments = next(iter(entry.items())) if entry and isinstance(entry, dict) else (entry, None)
        if isinstance(arguments, dict):
            main = next((arguments[name] for name in _ARGUMENTS if name in arguments), "")
            yield text_of(kind), text_of(main), {name: arguments[name] for name in arguments if name not in _ARGUMENTS}
        else:
            yield text_of(kind), text_of(arguments), {}


def _select(draft: Draft, setting: str, kind: str, main: str, others: dict[Any, Any]) -> None:
    """Filters form a chain, so each selects within what the last one did."""
    outer = draft.options.get("watch_selector")
    if kind == "xpath" and outer:
        draft.lose(setting, "cannot follow another selector")
    elif kind == "xpath":
        draft.watch_xpath(setting, main)
    else:
        css = _ELEMENTS.get(kind, "{}").format(main)
        draft.set(setting, "watch_selector", [f":is({outer[0]}) :is({css})" if outer else css])
    for name, value in others.items():
        if name == "exclude" and kind == "xpath":
            draft.ignore_xpath(f"{setting} exclude", text_of(value))
        elif name == "exclude":
            draft.add(f"{setting} exclude", "ignore_selector", text_of(value))
        elif name == "sort":
            draft.set(f"{setting} sort", "ignore_order", value)
        elif (name, value) != ("method", "html"):
            draft.lose(f"{setting} {name}")


def _read_filters(draft: Draft, job: dict[Any, Any]) -> None:
    for kind, main, others in _filters(job.get("filter")):
        setting = f"filter {kind}"
        if kind in ("css", "xpath", *_ELEMENTS):
            _select(draft, setting, kind, main, others)
        elif kind == "sort":
            draft.options["ignore_order"] = True
        elif kind == "grepi":
            draft.ignore_lines_with(setting, main)
        elif kind == "re.sub" and not others.get("repl"):
            draft.add(setting, "ignore_text", main)
        elif kind == "jq" and _JQ_PATH.fullmatch(main):
            draft.watch_value(setting, "json_path", "$" + main.replace(".[", "[").replace("[]", "[*]"))
        elif kind not in _TIDYING:
            draft.lose(setting)
    for kind, main, _ in _filters(job.get("diff_filter")):
        if kind == "grep" and (side := re.fullmatch(r"\^(?:\[@?\\?([+-])@?\]|\\?([+-]))", main)):
            draft.add("diff_filter grep", "when", "added" if "+" in side.groups() else "removed")
        else:
            draft.lose(f"diff_filter {kind}")


def _draft(job: dict[Any, Any], number: int) -> Draft:
    url, name = text_of(job.get("url") or job.get("navigate")), " ".join(text_of(job.get("name")).split())
    draft = Draft(url, name or url or f"job {number}", url, is_paused=job.get("enabled") is False)
    if not url:
        draft.lose("command", "runs a program, and only web pages are watched")
        return draft
    if text_of(job.get("method")).upper() not in ("", "GET") or job.get("data"):
        draft.url = ""
        draft.lose("method and data", "a watch sends only GET requests")
        return draft
    if name:
        draft.set("name", "title", name)
    if "navigate" in job:
        draft.options["render"] = "always"
    for key, value in job.items():
        if key in (*_READ, "method") or value is None or value is False:
            continue
        if key in _PLAIN:
            draft.set(key, _PLAIN[key], text_of(value))
        elif key == "tags":
            draft.set(key, "tags", list(map(text_of, listed(value))))
        elif key == "headers":
            draft.add_headers("headers", value)
        elif key == "cookies" and isinstance(value, dict):
            draft.add(key, "header", "Cookie: " + "; ".join(f"{name}={text_of(value[name])}" for name in value))
        elif key == "ssl_no_verify":
            draft.set(key, "insecure", value)
        elif key in ("http_proxy", "https_proxy"):
            if url.startswith(key.replace("_proxy", ":")) and draft.set(key, "proxy", [text_of(value)]):
                draft.options["proxy_mode"] = "required"
        else:
            draft.lose(text_of(key))
    _read_filters(draft, job)
    return draft


def read_jobs(text: str) -> list[Draft]:
    try:
        documents = list(yaml.load_all(text, yaml.SafeLoader))
    except (
        yaml.YAMLError,
        RecursionError,
        ValueError,
    ) as error:  # its message quotes the line, which may hold a secret
        mark = getattr(error, "problem_mark", None)
        problem = f", at line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else ""
        raise UsageError(f"it is no zip archive, and is not valid YAML{problem}") from None
    jobs = [job for document in documents for job in listed(document)]
    drafts = []
    for number, job in enumerate(jobs, 1):
        job = {text_of(key).lower(): value for key, value in job.items()} if isinstance(job, dict) else {}
        if not any(text_of(job.get(kind)) for kind in _KINDS):
            raise UsageError(f"it is no zip archive, and no urls.yaml: job {number} has no url, navigate or command")
        drafts.append(_draft(job, number))
    return drafts
