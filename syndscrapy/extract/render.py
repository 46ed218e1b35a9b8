"""Whether a page seems to need a browser before it shows its content."""

from syndscrapy.extract.document import Document
from syndscrapy.records import Render

FEW_VISIBLE_WORDS = 50
FEW_CONTENT_WORDS = 20


def _word_count(text: str) -> int:
    """Exact enough near the thresholds. Scripts written without spaces are measured by their bytes."""
    words = text.split(maxsplit=FEW_VISIBLE_WORDS)
    return sum(1 if word.isascii() else len(word[:500].encode()) // 6 or 1 for word in words)


def assess_render(document: Document) -> Render:
    if not document.has_script:
        return Render()
    content = document.content
    reasons = [f"{name} is empty" for name in dict.fromkeys(content.empty_roots)]
    words = _word_count(content.text)
    if words < FEW_VISIBLE_WORDS and words + _word_count(content.furniture) < FEW_VISIBLE_WORDS:
        reasons.append(f"it has scripts and under {FEW_VISIBLE_WORDS} visible words")
    elif words < FEW_CONTENT_WORDS:
        reasons.append(f"it has scripts and under {FEW_CONTENT_WORDS} words outside its navigation")
    return Render(bool(reasons), reasons)
