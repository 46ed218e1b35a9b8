"""Pack site adapters, and the `site` spider, into an egg for a Scrapyd that has syndscrapy installed."""

import argparse
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

PACKAGE = "site_adapters"
SETTINGS = f"""\
from syndscrapy.settings.project import *

SPIDER_MODULES = [*SPIDER_MODULES, "{PACKAGE}.spiders"]
"""
FRAME = {
    "EGG-INFO/PKG-INFO": f"Metadata-Version: 1.0\nName: {PACKAGE}\nVersion: 1\n",
    "EGG-INFO/entry_points.txt": f"[scrapy]\nsettings = {PACKAGE}.settings\n",
    f"{PACKAGE}/__init__.py": "",
    f"{PACKAGE}/settings.py": SETTINGS,
    f"{PACKAGE}/spiders/__init__.py": "",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("egg", type=Path, help="the file to write, such as adapters.egg")
    parser.add_argument("adapters", nargs="*", type=Path, help="Python files")
    given = parser.parse_args()
    if given.egg.suffix != ".egg":
        parser.error(f"the first argument is the egg to write, and {given.egg} does not end in .egg")
    members: dict[str, str | bytes] = dict(FRAME)
    for path in given.adapters:
        name = f"{PACKAGE}/spiders/{path.name}"
        if not (path.is_file() and path.suffix == ".py" and path.stem.isidentifier()) or name in members:
            parser.error(f"{path} must be a .py file with a module name of its own")
        members[name] = path.read_bytes()
    with ZipFile(given.egg, "w", ZIP_DEFLATED) as egg:
        for name, content in members.items():
            egg.writestr(name, content)


if __name__ == "__main__":
    main()
