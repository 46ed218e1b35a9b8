"""Finding a site adapter by its name, its dotted path or its file."""

import inspect
import os
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from scrapy import Spider
from scrapy.settings import Settings

from syndscrapy.core.failures import describe
from syndscrapy.errors import OptionError, UsageError
from syndscrapy.policy.urls import digest
from syndscrapy.spiders.arguments import ARGUMENTS, split_arguments
from syndscrapy.spiders.site import SiteSpider

ENTRY_POINTS = "syndscrapy.spiders"


@dataclass(frozen=True)
class Adapter:
    spider: type[SiteSpider] = SiteSpider
    #: What finds it again.
    source: str = SiteSpider.name
    #: Those of the Scrapy project that it was found in.
    settings: Settings | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def with_arguments(self, arguments: Mapping[str, Any]) -> Self:
        """The adapter's own. Options have other ways in, where they are stored and checked against ceilings."""
        declared = inspect.signature(self.spider.__init__).parameters
        others = {name: value for name, value in arguments.items() if name not in declared}
        try:
            options, _ = split_arguments(self.spider, others, is_adapter=self.spider is not SiteSpider)
        except OptionError as error:
            raise UsageError(f"spider argument {error}") from None
        for name in arguments:
            if name in options or name in ARGUMENTS or name == "name":
                raise UsageError(f"{name} is not an argument of the adapter's own; give it as an option")
        return replace(self, arguments=arguments)


def load_adapter(source: str | os.PathLike[str] | type[SiteSpider], *, installed_only: bool = False) -> Adapter:
    """With `installed_only`, for a name that comes from another machine, only entry points are looked at."""
    if isinstance(source, type):
        return Adapter(_checked(source, source.__name__), f"{source.__module__}:{source.__qualname__}")
    source = os.fspath(source)
    if source == SiteSpider.name:
        return Adapter()
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    try:
        if source in installed.names:
            return Adapter(_checked(installed[source].load(), source), source)
        if not installed_only and (
            adapter := _from_file(source) or _from_egg(source) or _from_project(source) or _from_module(source)
        ):
            return adapter
    except OptionError:
        raise
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
        place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
        raise OptionError("spider", f"cannot load {source}: {describe(error)}{place}") from error
    kinds = "an installed adapter" if installed_only else "a file, a module or an adapter's name"
    names = ", ".join([SiteSpider.name, *sorted(installed.names)])
    raise OptionError("spider", f"{source[:200]!r} is not {kinds}; installed are: {names}")


def _checked(found: object, source: str) -> type[SiteSpider]:
    if isinstance(found, type) and issubclass(found, SiteSpider):
        return found
    is_spider = isinstance(found, type) and issubclass(found, Spider)
    advice = '; run other spiders with scrapy, and ADDONS = {"syndscrapy.Addon": 100}' if is_spider else ""
    raise OptionError("spider", f"{source} is not a subclass of syndscrapy.spiders.SiteSpider{advice}")


def _choose(module: ModuleType, wanted: str, source: str) -> type[SiteSpider]:
    spiders = [each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Spider)]
    own = [each for each in dict.fromkeys(spiders) if each.__module__ == module.__name__]
    if wanted:
        found = [each for each in spiders if wanted in (each.__name__, vars(each).get("name"))]
    else:  # the base classes of others are left out
        found = [each for each in own if not any(each in other.__mro__[1:] for other in own)]
        found = [each for each in found if issubclass(each, SiteSpider)] or found
    if len(found) == 1:
        return _checked(found[0], found[0].__name__)
    if not own:
        raise OptionError("spider", f"{source} defines no subclass of syndscrapy.spiders.SiteSpider")
    raise OptionError("spider", f"choose one of {', '.join(f'{source}:{each.__name__}' for each in own)}")


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a file there hides no library


def _from_file(source: str) -> Adapter | None:
    name, _, wanted = (source, "", "") if source.lower().endswith(".py") else source.rpartition(":")
    if not name.lower().endswith(".py"):
        return None
    if not (path := Path(name).expanduser().resolve()).is_file():
        raise OptionError("spider", f"there is no file {name}")
    _make_importable(path.parent)
    # Stored requests name their item classes by module, so a file keeps its own name wherever that is free.
    module_name = path.stem
    if not (module_name.isidentifier() and (spec := find_spec(module_name)) and spec.origin == str(path)):
        module_name = f"_adapter_{digest(str(path)).hex()}"
    spec = spec_from_file_location(module_name, path, loader=SourceFileLoader(module_name, str(path)))
    assert spec and spec.loader
    module = sys.modules[module_name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    spider = _choose(module, wanted, name)
    return Adapter(spider, f"{path}:{spider.__name__}")


def _from_egg(source: str) -> Adapter | None:
    """`PATH.egg:NAME` is a spider of a project that was deployed to Scrapyd, and runs with that project's settings."""
    from importlib.metadata import distributions

    from scrapy.spiderloader import get_spider_loader

    egg, _, name = source.rpartition(":")
    if not egg.endswith(".egg"):
        return None
    points = [point for found in distributions(path=[egg]) for point in found.entry_points.select(group="scrapy")]
    if not points:
        raise OptionError("spider", f"{egg} is gone, or holds no Scrapy project")
    _make_importable(Path(egg))
    settings = Settings()
    settings.setmodule(points[0].module, "project")
    return Adapter(_checked(get_spider_loader(settings).load(name), name), source, settings)


def _from_project(name: str) -> Adapter | None:
    from scrapy.spiderloader import get_spider_loader
    from scrapy.utils.project import get_project_settings, inside_project

    if not inside_project():
        return None
    settings = get_project_settings()
    loader = get_spider_loader(settings)
    return Adapter(_checked(loader.load(name), name), name, settings) if name in loader.list() else None


def _from_module(source: str) -> Adapter | None:
    name, _, wanted = source.partition(":")
    if not all(part.isidentifier() for part in name.split(".")):
        return None
    _make_importable(Path.cwd())
    for module_name, member in [(name, wanted)] if wanted else [(name, ""), name.rpartition(".")[::2]]:
        try:
            module = import_module(module_name) if module_name else None
        except ModuleNotFoundError as error:
            if not f"{module_name}.".startswith(f"{error.name}."):  # it is there, and one of its own imports is not
                raise
            continue
        if module:
            return Adapter(_choose(module, member, module_name), source)
    return None
