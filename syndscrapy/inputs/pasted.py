"""Small files that people make by pasting."""

import re

from syndscrapy.inputs.seed_file import file_text

PADDING = " \t\x1a\xa0\u200b\ufeff"


def pasted_text(data: bytes) -> str:
    """The file's text, with Markdown fences and `//` comment lines blanked, so that line numbers still hold."""
    return re.sub(r"(?m)^[ \t]*(?:```|// ).*", "", file_text(data))
