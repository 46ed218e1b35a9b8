"""Checking that the conditions on alerts name fields that a crawl has."""

from difflib import get_close_matches

from syndscrapy.errors import OptionError
from syndscrapy.settings.conditions import parse_condition
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.schema import schema_of

OFFER_FIELDS = ("price", "currency", "in_stock")


def check_conditions(config: CrawlConfig) -> None:
    own = [spec.name for spec in schema_of(config.fields).fields] if config.fields else []
    names = list(dict.fromkeys([*own, *(OFFER_FIELDS if config.offers else ())]))
    for condition in map(parse_condition, config.when):
        name, operator, quoted = condition.subject, condition.operator, repr(condition.text[:80])
        if condition.is_on_text:
            continue
        if name not in names:
            if near := get_close_matches(name.lower(), names, 1):
                hint = f"did you mean {near[0]}?"
            elif name in OFFER_FIELDS:
                hint = "--offers adds it"
            else:
                hint = f"the fields are {', '.join(names)}" if names else "--fields and --offers give fields"
            raise OptionError("when", f"{quoted}: there is no field {name[:80]!r}; {hint}")
        if name in own or operator == "changes":
            continue
        if name == "in_stock" and (operator not in ("=", "!=") or condition.truth is None):
            raise OptionError("when", f"{quoted}: write 'in_stock = true' or 'in_stock = false'")
        if name == "price" and condition.number is None:
            raise OptionError("when", f"{quoted}: a price is a number, such as 49.99")
        if name == "currency" and operator not in ("=", "!=", "contains"):
            raise OptionError("when", f"{quoted}: a currency is a code, as in 'currency = GBP'")
