"""Proxy lists as vendors hand them out: one proxy a line, or a table of host, port, user and password."""

import csv
import re
from dataclasses import replace

from syndscrapy.errors import UsageError
from syndscrapy.inputs.text_file import PADDING, pasted_text
from syndscrapy.settings.proxies import Proxy, parse_proxy
from syndscrapy.settings.sources import json_list
from syndscrapy.settings.values import MAX_VALUES

_COLUMNS = {
    "host": "(?:proxy)?(?:host(?:name)?|ip(?:address)?|address|server|url)|proxy|proxies",
    "port": "(?:proxy)?port",
    "user": "user(?:name)?|login",
    "password": "pass(?:word)?",
    "scheme": "scheme|protocol|type",
}


def read_proxy_file(data: bytes) -> list[str]:
    """Each proxy's URL, once."""
    text = pasted_text(data)
    columns, urls = list(_COLUMNS), dict[str, None]()
    for number, line in enumerate(json_list(text) or text.split("\n"), 1):
        line = re.sub(r'(?:^"?|\s)#.*|^sep=.$', "", line.strip(PADDING)).strip(PADDING)
        if not line.strip(',;"' + PADDING):
            continue
        try:
            cells = _cells(line)
            if not urls and "host" in (named := list(map(_column, cells))):
                columns = named
            else:
                urls[_proxy(dict(zip(columns, cells, strict=False))).url] = None
        except (ValueError, csv.Error) as error:
            raise UsageError(f"line {number}: {error}") from None
    if not 0 < len(urls) <= MAX_VALUES:
        raise UsageError(f"it lists more than {MAX_VALUES:,} proxies" if urls else "it lists no proxy")
    return list(urls)


def _cells(line: str) -> list[str]:
    """A comma in the password of a whole proxy URL separates nothing."""
    if re.fullmatch(r"(?:\w+://)?[\w.@-]+:\S*@[\w.:\[\]-]+/?|(?:\w+://)?[\w.-]+:\d+:[^\s:,;]+:\S*[^\s,;]", line):
        return [line]
    delimiter = re.search(r"[,;|\t]", line) or re.search(" ", line)
    (cells,) = csv.reader([line], delimiter=delimiter[0] if delimiter else ",", skipinitialspace=True)
    return [cell.strip(PADDING) for cell in cells]


def _column(heading: str) -> str:
    letters = re.sub(r"[\s_-]", "", heading.lower())
    return next((name for name, pattern in _COLUMNS.items() if re.fullmatch(pattern, letters)), "")


def _proxy(row: dict[str, str]) -> Proxy:
    text, port = row.get("host", ""), row.get("port", "")
    if port and not re.fullmatch(r"[0-9]+(?:\.0+)?", port):
        raise ValueError("expected one proxy on the line, or the columns host, port, user and password")
    if port:
        text += ":" + port.partition(".")[0]
    if row.get("scheme") and "://" not in text:
        text = f"{row['scheme']}://{text}"
    proxy = parse_proxy(text)
    if row.get("user") or row.get("password"):
        return parse_proxy(replace(proxy, user=row.get("user", ""), password=row.get("password", "")).url)
    return proxy
