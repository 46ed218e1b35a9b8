"""The one parse of a body that is not an HTML page: a document, a feed, XML, JSON, text or anything else."""

import re
from typing import TYPE_CHECKING, Any

from syndscrapy.extract.documents.converted import Converted
from syndscrapy.extract.html.charset import decode, find_encoding
from syndscrapy.extract.html.links import LinkResolver
from syndscrapy.lazy import cached_property
from syndscrapy.policy.formats import DOCUMENTS, JSON_GUARD, format_of

if TYPE_CHECKING:
    from syndscrapy.extract.data.feeds import Feed
    from syndscrapy.extract.data.xml import XmlTree


class File:
    """A body, read as what it really is. Each fact is worked out, and its library imported, when it is first wanted."""

    def __init__(self, body: bytes, media: str | None, url: str, encoding: str | None) -> None:
        self.body, self.media, self.url, self._encoding = body, media, url, encoding
        self.format = format_of(media, body)
        self.resolve = LinkResolver(url, "utf-8")

    @cached_property
    def text(self) -> str | None:
        """The decoded source, if it is text."""
        if self.format == "binary" or self.format in DOCUMENTS:
            return None
        return decode(self.body, self._encoding or find_encoding(self.body, self.media))

    @cached_property
    def json(self) -> Any:
        """`NO_JSON` unless it is well-formed JSON."""
        from syndscrapy.extract.data.json_path import NO_JSON, load_json

        return load_json(re.sub(rf"\A\s*{JSON_GUARD}", "", self.text or "")) if self.format == "json" else NO_JSON

    @cached_property
    def xml(self) -> "XmlTree | None":
        if self.format != "xml":
            return None
        from syndscrapy.extract.data.feeds import xml_feed
        from syndscrapy.extract.data.xml import XmlTree, parse_xml

        source = self.text or ""
        if (root := parse_xml(source)) is None:
            # Mending may lose something. A feed is worth the risk, unless it broke off; other XML stays text.
            root = parse_xml(source, lenient=True)
            if root is None or not xml_feed(root) or not any(end in source for end in ("</rss>", "</feed>", ":RDF>")):
                return None
        return XmlTree(root)

    @cached_property
    def feed(self) -> "Feed | None":
        if not (self.xml or (self.format == "json" and b"jsonfeed.org" in self.body)):
            return None
        from syndscrapy.extract.data.feeds import json_feed, xml_feed

        return xml_feed(self.xml.root) if self.xml else json_feed(self.json)

    @cached_property
    def converted(self) -> Converted | None:
        """A document or a feed, as HTML. For a document this blocks, while another process reads it."""
        if self.format in DOCUMENTS:
            from syndscrapy.extract.documents.reader import read_document

            return read_document(self.body, self.format)
        if feed := self.feed:
            return Converted(feed.html(), feed.title or None, feed.description or None, feed.language or None)
        return None
