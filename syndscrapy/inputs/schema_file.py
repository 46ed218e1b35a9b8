"""Schema files. One is read where the user named it, and only its content goes on."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from syndscrapy.errors import OptionError, UsageError
from syndscrapy.settings.schema import MAX_SCHEMA, checked_fields, load_json, without_repeats
from syndscrapy.settings.selectors import KINDS, SCHEMA_SUFFIXES


def _load_yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            names = [key for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"]
            without_repeats((name.value, None) for name in names)
            for name in names:  # a field may be called "no" or "2024"
                name.tag = "tag:yaml.org,2002:str"
            return super().construct_mapping(node, deep)

        def scan_flow_scalar(self, style: str) -> Any:
            try:
                return super().scan_flow_scalar(style)
            except (OverflowError, ValueError):
                raise ValueError(f"bad YAML at line {self.line + 1}: an escape is out of range") from None

    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"bad YAML{line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"bad YAML: {str(error).splitlines()[0]}") from None
    except (AttributeError, LookupError, OverflowError, TypeError):  # PyYAML does not check these itself
        raise ValueError("bad YAML: a value does not suit its !!tag") from None


def _options(schema: Any) -> dict[str, Any]:
    """A schema is the fields alone, or holds them under `fields`, beside `each`."""
    fields = schema.get("fields") if isinstance(schema, dict) else None
    if not isinstance(fields, dict) or (fields.keys() & {"selector", *KINDS} and "each" not in schema):
        return {"fields": checked_fields({} if schema is None else schema)}
    if others := schema.keys() - {"fields", "each"}:
        raise ValueError(f"only 'each' may stand beside 'fields', not {min(others, key=str)!r:.80}")
    if not isinstance(schema.get("each", ""), str):
        raise ValueError("each must be a selector, in quotes")
    return {**schema, "fields": checked_fields(fields)}


def read_schema(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The options `fields` and, if it is there, `each`, from a JSON or YAML file."""
    from syndscrapy.inputs.text_file import file_text

    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_SCHEMA + 1)
        if len(data) > MAX_SCHEMA:
            raise ValueError(f"it is larger than {MAX_SCHEMA:,} bytes")
        text = file_text(data).rstrip("\x1a\n")
        suffix = Path(path).suffix.lower()
        is_json = suffix == ".json" if suffix in SCHEMA_SUFFIXES else text.lstrip().startswith("{")
        return _options(load_json(text) if is_json else _load_yaml(text))
    except OSError as error:
        raise OptionError("fields", f"cannot read {path}: {error.strerror}") from None
    except (ValueError, UsageError) as error:
        raise OptionError("fields", f"{path}: {str(error).replace('CSV or plain', 'plain')}") from None


def with_schema_file(options: Mapping[str, Any]) -> dict[str, Any]:
    """For options that the local user typed, never for those that came over the network."""
    fields = options.get("fields")
    if isinstance(fields, str) and not fields.lstrip().startswith("{"):
        named = fields.lower().endswith(SCHEMA_SUFFIXES)
        if (named and "=" not in fields) or ((named or "=" not in fields) and os.path.exists(fields)):  # noqa: PTH110
            fields = Path(fields)
    if not isinstance(fields, os.PathLike):
        return dict(options)
    read = read_schema(fields)
    return {**read, **options, "fields": read["fields"]}
