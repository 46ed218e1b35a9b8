"""Simulate a watched site through the real scheduling rules, and compare the mean time to detect a change.

Pages change as Poisson processes with log-normal rates. Every policy has one request a page a day, sitemap polls
included. Changes made from day 30 to day 120 are scored, and the run goes on until the last of them could be found.
"""

import argparse
import heapq
import math
import random
from array import array
from bisect import bisect_right
from collections.abc import Sequence

from targets import at_most, finish

from syndscrapy.change.budget import Budget
from syndscrapy.change.schedule import DAY, History, Limits, Share, interval, observe, weight
from syndscrapy.change.trust import LastmodTrust
from syndscrapy.monitoring.sitemaps import POLLS

START, END = 30 * DAY, 120 * DAY
LIMITS = Limits()
STOP = END + LIMITS.longest + DAY
TICK = 60.0


def change_times(rate: float, chance: random.Random) -> list[float]:
    times = [chance.expovariate(rate)]
    while times[-1] < STOP:
        times.append(times[-1] + chance.expovariate(rate))
    return times[:-1]


def scored(times: Sequence[float]) -> list[float]:
    return [time for time in times if START <= time < END]


def polled_delay(changes: list[list[float]], periods: list[float], chance: random.Random) -> float:
    delays = []
    for times, period in zip(changes, periods, strict=True):
        phase = chance.uniform(0, period)
        delays += [(phase - time) % period for time in scored(times)]
    return sum(delays) / len(delays)


class Watch:
    """What `watch --budget` does with the rules: check the pages that are due, in order, as the budget allows."""

    def __init__(self, changes: list[list[float]], sitemap: bool) -> None:
        count = len(changes)
        self.changes, self.budget, self.trust = changes, Budget(count), LastmodTrust()
        self.histories, self.checked = [History()] * count, [0.0] * count
        self.total_weight = count * weight(History(), LIMITS)
        self.due = [LIMITS.first] * count
        self.queue = [(due, page) for page, due in enumerate(self.due)]
        self.events = (
            sorted(((time, page) for page in range(count) for time in changes[page]), reverse=True) if sitemap else []
        )
        self.next_poll = 0.0 if sitemap else math.inf
        #: Each page's date in the sitemap as last read, the same at its last check, and whether a new one is owed.
        self.dates, self.checked_dates, self.owed = [0.0] * count, [0.0] * count, [False] * count
        self.requests, self.delays = array("d"), array("d")

    def poll(self, now: float) -> None:
        self.next_poll = now + (max(LIMITS.first / POLLS, LIMITS.shortest) if self.trust.truthful else LIMITS.first)
        while self.events and self.events[-1][0] <= now:
            time, page = self.events.pop()
            self.dates[page] = time
            if self.trust.truthful:
                self.plan(page, min(self.due[page], now))

    def plan(self, page: int, due: float) -> None:
        self.due[page] = due
        heapq.heappush(self.queue, (due, page))

    def check(self, page: int, now: float) -> None:
        times, last, history = self.changes[page], self.checked[page], self.histories[page]
        found = times[bisect_right(times, last) : bisect_right(times, now)]
        self.delays.extend(now - time for time in scored(found))
        if self.next_poll < math.inf:
            moved, self.checked_dates[page] = self.dates[page] != self.checked_dates[page], self.dates[page]
            self.trust, self.owed[page] = self.trust.after_check(moved=moved, changed=bool(found), owed=self.owed[page])
        self.histories[page], self.checked[page] = observe(history, now - last, bool(found)), now
        self.total_weight += weight(self.histories[page], LIMITS) - weight(history, LIMITS)
        share = Share(self.budget.per_day, self.total_weight)
        self.plan(page, now + interval(self.histories[page], LIMITS, budget=share, announced=self.trust.truthful))

    def run(self) -> None:
        for tick in range(int(STOP / TICK)):
            now = tick * TICK
            while self.budget.allowance(now) and min(self.next_poll, self.queue[0][0]) <= now:
                if self.next_poll <= now:
                    self.poll(now)
                else:
                    due, page = heapq.heappop(self.queue)
                    if due != self.due[page]:
                        continue
                    self.check(page, now)
                self.budget = self.budget.spend(now)
                self.requests.append(now)
        for times, last in zip(self.changes, self.checked, strict=True):
            self.delays.extend(STOP - time for time in scored(times) if time > last)

    def busiest_day(self) -> int:
        return max(bisect_right(self.requests, time + DAY) - at for at, time in enumerate(self.requests))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    chance = random.Random(given.seed)
    rates = [chance.lognormvariate(math.log(1 / (30 * DAY)), 1.5) for _ in range(given.pages)]
    changes = [change_times(rate, chance) for rate in rates]
    fixed = polled_delay(changes, [DAY] * given.pages, chance)

    def report(name: str, delay: float, more: str = "") -> None:
        print(f"{name:26}{delay / 3600:6.2f} h  {delay / fixed:.3f} of fixed polling{more}")

    report("fixed polling", fixed)
    mean_root = sum(map(math.sqrt, rates)) / given.pages
    report("true rates known", polled_delay(changes, [DAY * mean_root / math.sqrt(rate) for rate in rates], chance))
    for name, sitemap, target in (("syndscrapy", False, 0.65), ("with a truthful sitemap", True, 0.1)):
        watch = Watch(changes, sitemap)
        watch.run()
        daily = len(scored(watch.requests)) * DAY / (END - START)
        spent = f"; {daily:,.0f} requests a day, at most {watch.busiest_day():,} in any 24 hours"
        report(name, delay := sum(watch.delays) / len(watch.delays), spent)
        at_most("its share of fixed polling's delay", delay / fixed, target)
        at_most("the busiest day's requests", watch.busiest_day(), given.pages)
    finish()


if __name__ == "__main__":
    main()
