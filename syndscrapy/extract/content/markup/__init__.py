"""Rewriting what libraries generate (formulas, highlighted code, icons, lazy images) as plain HTML."""

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.markup.code import simplify_code
from syndscrapy.extract.content.markup.formulas import simplify_formulas
from syndscrapy.extract.content.markup.icons import simplify_icons
from syndscrapy.extract.content.markup.images import restore_images
from syndscrapy.extract.content.markup.typography import simplify_typography


def simplify(body: LexborNode) -> None:
    """Changes the tree. It comes before the main content is chosen, which drops the scripts and SVG read here."""
    simplify_formulas(body)
    simplify_code(body)
    simplify_icons(body)
    restore_images(body)
    simplify_typography(body)
