"""The main content of an HTML page, as text or as Markdown. Each call parses the body afresh."""

from collections.abc import Collection, Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from syndscrapy.extract.content.main_content import main_content
from syndscrapy.extract.content.markup import simplify
from syndscrapy.extract.content.markup.icons import name_images_in_cells
from syndscrapy.extract.content.plain_text import plain_text
from syndscrapy.extract.content.template import cut_template, learn_template
from syndscrapy.extract.html.document import Document, checked_markup, parse_markup, resolver_of


def _content(tree: LexborHTMLParser, whole: bool, template: Collection[str] = ()) -> LexborNode | None:
    if (page := tree.body) is None:
        return None
    simplify(page)
    content = page if whole else main_content(page)
    if template:
        cut_template(content, template)
    return content


def template_of(documents: Iterable[Document]) -> list[str]:
    """What these pages of one site share, to be given as `template`."""
    return learn_template(content for document in documents if (content := _content(document.tree, whole=False)))


def to_text(
    body: bytes, url: str, encoding: str, *, xhtml: bool = False, whole: bool = False, template: Collection[str] = ()
) -> str:
    """`whole` is for HTML that was made from a document or a feed, which has no boilerplate."""
    if (content := _content(parse_markup(checked_markup(body, encoding, xhtml=xhtml)), whole, template)) is None:
        return ""
    name_images_in_cells(content)
    return plain_text(content)


def to_markdown(
    body: bytes, url: str, encoding: str, *, xhtml: bool = False, whole: bool = False, template: Collection[str] = ()
) -> str:
    from syndscrapy.extract.content.markdown import markdown

    tree = parse_markup(checked_markup(body, encoding, xhtml=xhtml))
    base = next((node.attrs["href"] for node in tree.tags("base") if "href" in node.attrs), None)
    content = _content(tree, whole, template)
    return markdown(content, tree, resolver_of(url, base, encoding)("") or url) if content else ""
