"""robots.txt by RFC 9309. Groups are chosen here, by the whole product token; Protego matches their rules."""

import codecs
import math
import re
from collections import defaultdict

from protego import Protego

#: Only this much of a file is read. The RFC asks for at least 500 KiB.
MAX_ROBOTS_BYTES = 2 * 2**20
CACHE_SECONDS = 24 * 3600

_DIRECTIVE = re.compile(
    r"\s*(?:(?P<agent>user[ _-]?agent)|(?P<allow>allow)|(?P<disallow>diss?all?ow)|(?P<delay>crawl[ _-]?delay)"
    r"|(?P<sitemap>site-?map))(?:\s*:|\s)(?P<value>[^#]*)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[^\s/;(,]*")
_RAW_BYTE = re.compile("[\udc80-\udcff]")


def agent_token(user_agent: str) -> str:
    """The name that a robot goes by: its first word, up to any `/`."""
    match = _TOKEN.match(user_agent.strip())
    return match[0].lower() if match else ""


def robots_text(body: bytes) -> str:
    """The file as text. Bytes that are not UTF-8 become the escapes by which a URL would hold them."""
    if len(body) >= MAX_ROBOTS_BYTES:  # half a rule could allow or forbid too much
        body = body[: max(body.rfind(b"\n", 0, MAX_ROBOTS_BYTES), body.rfind(b"\r", 0, MAX_ROBOTS_BYTES), 0)]
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return body.decode("utf-16", "replace")
    text = body.lstrip(codecs.BOM_UTF8).decode(errors="surrogateescape")
    return _RAW_BYTE.sub(lambda match: f"%{ord(match[0]) - 0xDC00:02X}", text)


def _matcher(*rules: str) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *rules]))


class RobotsRules:
    """The rules of one robots.txt for one user agent."""

    def __init__(self, text: str, user_agent: str) -> None:
        token = agent_token(user_agent)
        self.sitemaps: list[str] = []
        rules: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        delays: defaultdict[str, float] = defaultdict(float)
        named, has_rules = False, False
        agents: set[str] = set()
        pacing: set[str] = set()  # Crawl-delay ends no group, yet speaks only to the agents named just above it
        has_delay = False
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
            if not (match := _DIRECTIVE.match(line)):
                continue
            value = match["value"].strip()
            if match["sitemap"]:
                self.sitemaps.append(value)
            elif match["agent"]:
                name = agent_token(value)
                ours = {name.rstrip("*") or name} & {token, "*"}
                agents = ours if has_rules else agents | ours
                pacing = ours if has_rules or has_delay else pacing | ours
                named, has_rules, has_delay = named or token in ours, False, False
            elif match["delay"]:
                has_delay = True
                for agent in pacing:
                    delays[agent] = max(delays[agent], _seconds(value))
            else:
                has_rules = True
                for agent in agents if value else ():
                    rules[agent].append((number, f"{'Allow' if match['allow'] else 'Disallow'}: {value}"))
        group = token if named else "*"
        self.crawl_delay = delays[group]
        self._lines = rules[group]
        self._matcher = _matcher(*(rule for _, rule in self._lines)) if self._lines else None

    def allows(self, url: str) -> bool:
        return self._matcher is None or self._matcher.can_fetch(url, "*")

    def forbidding_line(self, url: str) -> tuple[int, str] | None:
        """The number and text of the line that forbids `url`."""
        if self.allows(url):
            return None
        matching = (line for line in self._lines if not _matcher(line[1]).can_fetch(url, "*"))
        return max(matching, key=lambda line: len(line[1]), default=None)


def _seconds(value: str) -> float:
    match = re.match(r"\d+(?:[.,]\d+)?|\.\d+", value, re.ASCII)
    seconds = float(match[0].replace(",", ".")) if match else 0
    return seconds if math.isfinite(seconds) else 0
