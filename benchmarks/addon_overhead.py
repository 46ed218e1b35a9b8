"""Run one ordinary spider with Scrapy's in-memory scheduler, with JOBDIR and with the add-on, and compare CPU time."""

from crawl_speed import arguments, titled_pages
from measuring import compare, served
from peers import plain_scrapy
from targets import at_most, finish

SET_UPS = {
    "in memory": (),
    "JOBDIR": ("JOBDIR=job",),
    "add-on": ('ADDONS={"syndscrapy.Addon": 100}', "SYNDSCRAPY_CRAWL_ID=benchmark"),
}


def main() -> None:
    given = arguments(__doc__)
    for folder in given.folders:
        print(folder)
        with served(folder) as origin:
            commands = {name: plain_scrapy(f"{origin}/index.html", *settings) for name, settings in SET_UPS.items()}
            times = compare(commands, titled_pages, given.rounds)
        for name in ("in memory", "JOBDIR"):
            print(f"  the add-on against {name}: {times['add-on'] / times[name] - 1:+.0%} CPU")
        at_most("its CPU against in memory", times["add-on"] / times["in memory"], 1.15)
    finish()


if __name__ == "__main__":
    main()
