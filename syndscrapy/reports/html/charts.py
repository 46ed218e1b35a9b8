"""The charts of outcomes, depth and response times."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate

from syndscrapy.records import DONE, Page
from syndscrapy.reports.html.markup import chart

MOST_BARS = 10

_EDGES = (25, 50, 100, 250, 500, 1000, 2500, 5000)


def _time(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.3g} s"


class Charts:
    """The report's charts, built up from page records."""

    def __init__(self) -> None:
        self._outcomes = Counter[str]()
        self._depths = Counter[int]()
        self._times = Counter[int]()

    def add(self, page: Page) -> None:
        self._outcomes[page.outcome if page.outcome in (*DONE, "blocked") else page.cause.replace("_", " ")] += 1
        self._depths[page.depth] += 1
        if page.status and page.outcome != "duplicate":
            self._times[page.took_ms] += 1

    def html(self) -> str:
        return f'<div class="charts">{self._of_outcomes()}{self._of_depths()}{self._of_times()}</div>'

    def _of_outcomes(self) -> str:
        counts = dict(self._outcomes.most_common(MOST_BARS - 1))
        if rest := self._outcomes.total() - sum(counts.values()):
            counts["others"] = rest
        tones = dict.fromkeys(counts, "bad") | {"ok": "good", "duplicate": "", "blocked": "warn", "others": ""}
        return chart("Outcomes", counts, "Of every URL attempted.", tones)

    def _of_depths(self) -> str:
        deepest = max(self._depths, default=0)
        step = deepest // MOST_BARS + 1
        counts = {
            f"{low}" + (f"–{low + step - 1}" if step > 1 else ""): sum(self._depths[low + n] for n in range(step))
            for low in range(0, deepest + 1, step)
        }
        return chart("Depth", counts, "Links from a seed, by the shortest path.")

    def _percentile(self, share: float) -> str:
        times = sorted(self._times)
        reached = zip(times, accumulate(self._times[time] for time in times), strict=True)
        wanted = share * self._times.total()
        return _time(next(time for time, count in reached if count >= wanted))

    def _of_times(self) -> str:
        names = [*(f"< {_time(edge)}" for edge in _EDGES), f"≥ {_time(_EDGES[-1])}"]
        counts = dict.fromkeys(names, 0)
        for time, count in self._times.items():
            counts[names[bisect_right(_EDGES, time)]] += count
        caption = f"Median {self._percentile(0.5)}; 95% within {self._percentile(0.95)}." if self._times else ""
        return chart("Response times", counts, caption)
