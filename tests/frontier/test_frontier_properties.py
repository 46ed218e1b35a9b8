"""Random sites, crawled by several workers that answer in random order, retry and die."""

import random
from collections import Counter

import pytest
from leasing import entries, fetched, names, records, redirected, take

from syndscrapy.frontier.base import Postponement, Settlement


def random_site(chance):
    pages = [f"{chance.choice('abc')}/{n}" for n in range(40)]
    links = {page: chance.sample(pages, chance.randint(1, 4)) for page in pages}
    redirects = {page: chance.choice(pages[n + 1 :]) for n, page in enumerate(pages[:-1]) if chance.random() < 0.25}
    return pages[0], links, redirects


def shortest_paths(seed, links, redirects, max_depth):
    """The depth of each final page. A redirect adds none."""
    depths, level = {}, [seed]
    for depth in range(max_depth + 1):
        following = []
        for page in level:
            while page in redirects:
                page = redirects[page]
            if page not in depths:
                depths[page] = depth
                following += links[page]
        level = following
    return depths


async def crawl_at_random(backend, chance, site, **options):
    seed, links, redirects = site
    workers = [(*await backend.join(**options), []) for _ in range(3)]
    await workers[0][1].add(entries(seed))
    bodies = Counter()
    for _ in range(5000):
        index = chance.randrange(len(workers))
        store, frontier, held = workers[index]
        held += await take(frontier, chance.randint(0, 3))
        await backend.advance(0.01)
        if chance.random() < 0.02:
            await backend.kill(store, frontier)
            workers[index] = (*await backend.join(**options), [])
        elif held:
            lease = held.pop(chance.randrange(len(held)))
            target = lease.target.removeprefix("http://")
            if lease.duplicate_status:
                settlement = fetched(lease)
            elif chance.random() < 0.1:
                settlement = Settlement(lease, Postponement(0.02, retry=True))
            elif target in redirects:
                settlement = redirected(lease, redirects[target])
            else:
                bodies[target] += 1
                settlement = fetched(lease, *links[target])
            await frontier.settle([settlement])
        elif await frontier.finish() == "completed":
            assert max(bodies.values()) == 1
            return await records(store), await store.stats()
    pytest.fail("the crawl never ended")


@pytest.mark.parametrize("seed", range(15))
async def test_every_page_within_reach_is_ok_once_at_its_shortest_depth(backend, seed):
    chance = random.Random(seed)
    site, max_depth = random_site(chance), chance.choice([2, 3, 4, 50])
    pages, stats = await crawl_at_random(backend, chance, site, max_depth=max_depth, per_host_concurrency=3)
    found = sorted(
        (page.final_url.removeprefix("http://"), page.depth) for page in pages.values() if page.outcome == "ok"
    )
    assert found == sorted(shortest_paths(*site, max_depth).items())
    assert (stats.done, stats.queued, stats.in_flight) == (len(pages), 0, 0)


@pytest.mark.parametrize("seed", range(8))
async def test_the_budget_is_exact(backend, seed):
    chance = random.Random(seed)
    site = random_site(chance)
    budget = chance.randint(1, len(shortest_paths(*site, 50)))
    pages, _ = await crawl_at_random(backend, chance, site, max_pages=budget)
    assert len(pages) == budget
    finals = {page.final_url for page in pages.values() if page.outcome == "ok"}
    assert {page.final_url for page in pages.values()} == finals, names(pages.values())
