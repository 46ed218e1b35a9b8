"""The named counters that every store keeps as it writes, so that a status never scans.

A URL counts under its role and stage, such as `recheck ready` or `skipped:robots_denied`; a record under the names
that `counts_as` gives; a recheck's verdict under `check:CLASS`.
"""

from collections.abc import Callable, Mapping

from syndscrapy.extract.fields.fill_rates import field_counters, field_stats
from syndscrapy.policy.rendering import LIST_CUT_SHORT, NEVER_MATCHED, SPARED, STAYED_BLANK, UNPRESSED
from syndscrapy.records import DONE, Stats
from syndscrapy.store.base import Capture

PAGE, SITEMAP, RECHECK = ROLES = ("", "listing ", "recheck ")
PENDING = ("queued", "ready", "delayed", "waiting")

_PLAIN = (
    *("duplicates", "repeated_links", "retries", "items", "spider_errors", "headers_only", "unreadable_documents"),
    *("needs_browser", "renders_spared", "renders_blank", "renders_unmatched", "lists_unexpanded", "lists_cut_short"),
)


def in_stage(count: Callable[[str], int], *stages: str) -> int:
    """Pages, rechecks and listings together."""
    return sum(count(role + stage) for role in ROLES for stage in stages)


def counts_as(capture: Capture) -> list[str]:
    page = capture.page
    flags = {
        "pages_done" if page.outcome in DONE else f"failed:{page.cause}": True,
        "duplicates": page.outcome == "duplicate",
        "spider_errors": page.error is not None and page.error.code == "spider_error",
        "unreadable_documents": page.error is not None and page.error.code.startswith("document_"),
        "needs_browser": page.outcome == "ok" and page.render.needed and page.engine == "http",
        "headers_only": page.outcome == "ok" and capture.headers_only,
    }
    if page.outcome == "ok" and (reasons := page.render.reasons):
        flags["renders_spared"] = reasons[-1].endswith(SPARED)
        flags["lists_unexpanded"] = any(each.startswith(UNPRESSED) for each in reasons)
        flags["lists_cut_short"] = any(each.startswith(LIST_CUT_SHORT) for each in reasons)
        flags["renders_blank"] = STAYED_BLANK in reasons
        flags["renders_unmatched"] = any(
            each.startswith("--wait-for") and each.endswith(NEVER_MATCHED) for each in reasons
        )
    return [name for name, applies in flags.items() if applies] + field_counters(page)


def stats_from(counts: Mapping[str, int], in_flight: int) -> Stats:
    """`counts` holds no zeros, and has the largest first."""

    def group(prefix: str) -> dict[str, int]:
        return {name.removeprefix(prefix): value for name, value in counts.items() if name.startswith(prefix)}

    def unfinished(role: str) -> int:
        return sum(counts.get(role + stage, 0) for stage in (*PENDING, "leased"))

    skipped, failed = group("skipped:"), group("failed:")
    return Stats(
        done=counts.get("pages_done", 0),
        queued=unfinished(PAGE) - in_flight,
        in_flight=in_flight,
        failed=sum(failed.values()),
        skipped=sum(skipped.values()),
        skipped_by_reason=skipped,
        failed_by_cause=failed,
        sitemaps=counts.get(SITEMAP + "done", 0),
        sitemaps_queued=unfinished(SITEMAP),
        rechecks_queued=unfinished(RECHECK),
        checks=group("check:"),
        fields=field_stats(counts),
        **{name: counts.get(name, 0) for name in _PLAIN},
    )
