"""The flags that are made from `CrawlConfig`."""

from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from syndscrapy.cli.options import Option
from syndscrapy.inputs.schema_file import with_schema_file
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.groups import about
from syndscrapy.settings.sources import is_list


class ConfigOption(Option):
    """A flag made from a field of `CrawlConfig`.

    Has no default of its own, so that only what the user typed counts as given. `CrawlConfig` checks the value.
    """

    def __init__(self, name: str) -> None:
        field, flag = CrawlConfig.model_fields[name], name.removesuffix("_enabled").replace("_", "-")
        self.group, metavar, text = about(name)["group"], about(name)["metavar"], str(field.description)
        if field.annotation is bool:
            text += "  [default: on]" if field.default else ""
            super().__init__([f"--{flag}/--no-{flag}", name], default=None, help=text)
            return
        if get_origin(field.annotation) is Literal:
            metavar = "|".join(get_args(field.annotation))
        if is_list(name):
            text += " Repeatable."
        elif field.default is not None:
            text += f"  [default: {field.default}]"
        super().__init__([f"--{flag}", name], metavar=metavar, multiple=is_list(name), help=text)


def typed_options(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of click's `values` that the user typed, checked."""
    typed = {name: value for name, value in values.items() if value not in (None, ())}
    typed |= {name: () for name, value in typed.items() if value == ("",)}  # that empties a list
    return CrawlConfig(**with_schema_file(typed)).given() if typed else {}
