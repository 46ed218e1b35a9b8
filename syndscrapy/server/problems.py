"""The one shape of every error."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from syndscrapy.errors import (
    BusyError,
    FetchError,
    OptionError,
    OutputError,
    StateError,
    StoreError,
    SyndscrapyError,
    UnknownCrawlError,
    UsageError,
)
from syndscrapy.policy.ceiling import CeilingError
from syndscrapy.records import to_json
from syndscrapy.search.base import SearchError
from syndscrapy.settings.config import CrawlConfig, nearest_name

MAX_MESSAGE = 2000

_FLAG = re.compile(r"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)")
#: Flags that are no crawl's option, but a request's field or a server's limit.
_PARAMETERS = ("retry_failed", "force", "crawl_id", "max_crawls", "match", "since", "items", "limit", "provider")

#: The first that fits. Trouble at a site or a provider is 424, so that a 5xx always means this server.
_KINDS: tuple[tuple[type[SyndscrapyError], int, str], ...] = (
    (CeilingError, 403, "beyond_ceiling"),
    (UsageError, 422, "invalid_request"),
    (UnknownCrawlError, 404, "unknown_crawl"),
    (StateError, 409, "wrong_state"),
    (OutputError, 409, "cannot_export"),
    (BusyError, 429, "busy"),
    (SearchError, 424, "search_failed"),
    (StoreError, 503, "store_unavailable"),
    (SyndscrapyError, 424, "failed"),
)


@dataclass(frozen=True)
class Problem:
    """What went wrong: a code for programs, and a message for people."""

    code: str
    message: str
    #: The option or parameter at fault, if it is one.
    field: str | None = None


@dataclass(frozen=True)
class Failure:
    """The body of every error answer."""

    error: Problem


def json_response(text: str, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(text, status, headers, "application/json")


def failure(status: int, problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return json_response(to_json(Failure(problem)), status, {"Retry-After": "5"} if status == 429 else headers)


def for_path(path: str, refusal: Response) -> Response:
    """Under /v2, an error has the shape that Firecrawl's clients read, and a bad request their status."""
    if not path.startswith("/v2/"):
        return refusal
    problem = json.loads(bytes(refusal.body))["error"]
    headers = {name: value for name, value in refusal.headers.items() if not name.startswith("content-")}
    text = to_json({"success": False, "error": problem["message"], "code": problem["code"]})
    return json_response(text, 400 if refusal.status_code == 422 else refusal.status_code, headers)


def with_option_names(message: str) -> str:
    """A caller has no command line, so `--max-pages` becomes `max_pages`."""

    def option(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        name = {"browser": "browser_enabled"}.get(name, name)
        return name if name in CrawlConfig.model_fields or name in _PARAMETERS else flag[0]

    return _FLAG.sub(option, message)


def classify(error: SyndscrapyError) -> tuple[int, Problem]:
    message = str(error)[:MAX_MESSAGE]
    if not isinstance(error, CeilingError):  # which names a flag that the operator has to give
        message = with_option_names(message)
    if isinstance(error, FetchError):
        return 403 if error.code.endswith("_denied") else 424, Problem(error.code, message)
    if isinstance(error, UnknownCrawlError):  # the rest is advice for a shell, with a path of this machine
        message = message.partition(" in ")[0]
    status, code = next((status, code) for kind, status, code in _KINDS if isinstance(error, kind))
    return status, Problem(code, message, error.option[:100] if isinstance(error, OptionError) else None)


def first_mistake(errors: Sequence[Any], skip: int = 0) -> UsageError:
    """From pydantic's list, whose places start with `skip` parts that are no field. A value may be a secret."""
    first = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    if first["type"] == "extra_forbidden":
        name = str(first["loc"][-1])[:100]
        near = nearest_name(name, ("url", "urls", "crawl_id", "spider", "limit", "query"))
        near = {"url": "urls", "urls": "url"}.get(name, near)
        is_helpful = near not in (name, None)
        return OptionError(name, "is no field of this request" + f"; did you mean {near}?" * is_helpful)
    if first["type"] == "json_invalid":
        return UsageError(f"the body is not JSON: {first['ctx']['error']}")
    if not (place := first["loc"][skip:]):
        return UsageError("the body must be a JSON object, sent with Content-Type: application/json")
    problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return OptionError(str(place[0]), problem.replace("Field required", "is required"))
