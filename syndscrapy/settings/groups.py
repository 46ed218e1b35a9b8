"""Sets of options that go together."""

from syndscrapy.settings.config import CrawlConfig


def in_groups(*groups: str) -> tuple[str, ...]:
    extras = {name: field.json_schema_extra for name, field in CrawlConfig.model_fields.items()}
    return tuple(name for name, extra in extras.items() if isinstance(extra, dict) and extra["group"] in groups)


#: How a request is made, as against which URLs are fetched and what is read from them.
REQUEST_OPTIONS = in_groups("Politeness", "Requests", "Network")

#: The optional parts of a record.
INCLUDE_OPTIONS = tuple(name for name in CrawlConfig.model_fields if name.startswith("include_"))
