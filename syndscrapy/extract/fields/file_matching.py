"""What a field's selector finds in a JSON answer, an XML file or a feed."""

from typing import Any

from syndscrapy.extract.fields.matching import JsonItem, Match, inside_container, json_items
from syndscrapy.extract.files import File
from syndscrapy.settings.schema import FieldSpec


class FileMatcher:
    """Finds what fields' selectors match in one file: JSONPaths in JSON, and CSS and XPath in XML."""

    language = ""

    def __init__(self, file: File) -> None:
        self._file, self.base = file, file.url

    def _values(self, spec: FieldSpec, container: Any) -> list[Any]:
        if spec.kind == "json_path" and spec.selector.startswith("$") and self._file.format == "json":
            from syndscrapy.extract.data.json_path import find_values

            return find_values(spec.selector, container.value if isinstance(container, JsonItem) else self._file.json)
        if not (tree := self._file.xml) or spec.kind not in ("css", "xpath"):
            return []
        if spec.kind == "xpath":
            return tree.xpath(spec.selector if container is None else inside_container(spec.selector), container)
        return tree.css(spec.selector, container) if spec.selector else [tree.root if container is None else container]

    def find(self, spec: FieldSpec, container: Any = None) -> list[Match]:
        """Raises ValueError for a selector that fails."""
        values = self._values(spec, container)
        if not self._file.xml:
            return [Match(None, None, value) for value in values]
        return [match for value in values if (match := _xml_match(value, spec))]

    def containers(self, each: FieldSpec) -> list[Any]:
        values = self._values(each, None)
        return [value for value in values if hasattr(value, "tag")] if self._file.xml else json_items(values)


def _xml_match(found: Any, spec: FieldSpec) -> Match | None:
    from syndscrapy.extract.data.xml import text_of

    if isinstance(found, bool | float):
        return Match(None, None, str(found).lower().removesuffix(".0"))
    if not hasattr(found, "tag"):
        return Match(None, getattr(found, "attrname", None), str(found))
    attributes = {name.rpartition("}")[2].lower(): value for name, value in found.items()}
    if spec.attribute:
        name = spec.attribute.rpartition(":")[2].lower()
        return Match(None, name, attributes[name]) if name in attributes else None
    if spec.type == "url" and "href" in attributes:
        return Match(None, "href", attributes["href"])
    return Match(None, None, text_of(found))
