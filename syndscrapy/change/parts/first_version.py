"""Reading a page as for version 1 of the fingerprint.

A crawl of the first release that stored no bodies has only those fingerprints to compare a new answer with.
"""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from syndscrapy.extract.content.page_content import Content, take_content
from syndscrapy.extract.html.assembly import SCRAMBLED_LINK, unscrambled
from syndscrapy.extract.html.document import Document
from syndscrapy.lazy import cached_property


class FirstDocument(Document):
    """A page without what later versions see in it: `alt` text, icons, shadow roots and streamed parts."""

    @cached_property
    def tree(self) -> LexborHTMLParser:
        tree = LexborHTMLParser(self.html, options=LexborDocumentOptions.WO_EVENTS)
        for image in tree.css("img[alt]"):
            del image.attrs["alt"]
        for link in tree.css(f"a[href*='{SCRAMBLED_LINK}']"):
            if address := unscrambled((link.attrs["href"] or "").partition("#")[2] or link.attrs.get("data-cfemail")):
                link.attrs["href"] = f"mailto:{address}"
        return tree

    @cached_property
    def content(self) -> Content:
        body = vars(self).pop("tree").body
        return take_content(body, self._blocks, first_rules=True) if body else Content("", [], [])
