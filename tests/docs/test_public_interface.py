"""What users type and import. Run this file to write `public_interface.txt` anew, after a change that is meant.

Lines may be added to that file. Removing or changing one breaks somebody's script.
"""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import click
import pytest

import syndscrapy
from syndscrapy.cli.config_flags import ConfigOption
from syndscrapy.cli.group import group
from syndscrapy.records import Change, FieldStats, MappedUrl, PageError, Recrawl, Redirect, Render, SiteMap, Skip, Stats

PINNED = Path(__file__).with_name("public_interface.txt")

MODULES = [f"syndscrapy{name}" for name in ("", ".browser", ".errors", ".runtime", ".search", ".signals", ".spiders")]
#: Users meet these in results, and import none of them.
RESULTS = [Change, FieldStats, MappedUrl, PageError, Recrawl, Redirect, Render, SiteMap, Skip, Stats]
#: Named in Scrapy's settings.
COMPONENTS = [
    "syndscrapy.middlewares.egress.EgressMiddleware",
    "syndscrapy.middlewares.pacing.PacingMiddleware",
    "syndscrapy.middlewares.retry.RetryMiddleware",
    "syndscrapy.middlewares.robots.RobotsMiddleware",
    "syndscrapy.scheduling.scheduler.Scheduler",
    "syndscrapy.settings.project.ADDONS",
    "syndscrapy.transport.handler.GuardedHandler",
]
#: The classes of which only these members are for users.
ONLY = {
    "Addon": (),
    "CrawlConfig": ("given",),
    "SiteSpider": ("follow_links", "page_content", "parse_page"),
}


def signature(function):
    """Without annotations, which each version of Python prints in its own way."""
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    kind = " async" * inspect.iscoroutinefunction(function) + " async for" * inspect.isasyncgenfunction(function)
    return f"{inspect.Signature([each for each in parameters if each.name != 'self'])}{kind}"


def class_lines(path, kind):
    if issubclass(kind, Exception):
        yield f"{path}: a kind of {kind.__base__.__name__}"
        return
    yield path + (signature(kind.__init__) if kind.__name__.endswith("Crawler") else "")
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    own = {name for base in kind.__mro__ if base.__module__.startswith("syndscrapy") for name in vars(base)}
    for name in sorted(ONLY.get(kind.__name__, {*fields, *own})):
        if not name.startswith("_"):
            member = getattr(kind, name, None)
            yield f"{path}.{name}" + (signature(member) if callable(member) else "")


def python_lines():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            if inspect.isclass(value):
                yield from class_lines(path, value)
            else:
                yield path + (signature(value) if callable(value) else "")
    for kind in RESULTS:
        yield from class_lines(kind.__name__, kind)
    for path in COMPONENTS:
        home, _, name = path.rpartition(".")
        if hasattr(import_module(home), name):
            yield path


def spelling(parameter):
    if isinstance(parameter, click.Argument):
        return parameter.name.upper() + "..." * (parameter.nargs < 0)
    choices = "|".join(getattr(parameter.type, "choices", ())) or parameter.metavar or ""
    return "/".join(parameter.opts + parameter.secondary_opts) + f"={choices}" * ("|" in choices)


def command_lines():
    for name, field in syndscrapy.CrawlConfig.model_fields.items():
        default = repr(field.default).replace(syndscrapy.__version__, "VERSION")
        yield f"option {name} {spelling(ConfigOption(name))} {default}"
    yield f"$ syndscrapy {' '.join(map(spelling, group.params))}"
    for name, command in group.commands.items():
        own = [spelling(each) for each in command.params if not isinstance(each, ConfigOption)]
        yield f"$ syndscrapy {name} {' '.join(own)}"
        groups = {}
        for each in command.params:
            if isinstance(each, ConfigOption):
                groups.setdefault(each.group, []).append(each.opts[0])
        yield from (f"$ syndscrapy {name} {' '.join(flags)}" for flags in groups.values())


def interface():
    return [*python_lines(), *command_lines()]


def test_the_public_interface_is_as_pinned():
    assert interface() == PINNED.read_text(encoding="utf-8").splitlines(), f"if that is meant, run {__file__}"


@pytest.mark.parametrize("name", ["syndscrapy", "syndscrapy.runtime"])
def test_names_that_load_lazily_behave_as_others(name):
    module = import_module(name)
    assert set(module.__all__) <= set(dir(module))
    with pytest.raises(AttributeError, match=f"module '{name}' has no attribute 'Crawler'"):
        _ = module.Crawler


if __name__ == "__main__":
    PINNED.write_text("\n".join(interface()) + "\n", encoding="utf-8")
