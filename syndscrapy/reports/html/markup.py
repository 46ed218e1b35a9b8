"""Small pieces of HTML. Whatever came from a site is escaped here."""

import html
from collections.abc import Iterable, Mapping

from syndscrapy.policy.urls import WEB

SHOWN_CHARACTERS = 300


def text(value: object, limit: int = SHOWN_CHARACTERS) -> str:
    shown = "" if value is None else str(value)
    return html.escape(shown[:limit] + ("…" if len(shown) > limit else ""))


def link(url: str, home: str) -> str:
    """URLs of the site `home` are shown by their path."""
    label = text(url.removeprefix(home) if home and url.startswith(home + "/") else url)
    return f'<a href="{html.escape(url)}">{label}</a>' if url.startswith(WEB) else label


def badge(name: str, tone: str) -> str:
    return f'<span class="badge {tone}">{text(name.replace("_", " "))}</span>'


def note(sentence: str) -> str:
    return f'<p class="note">{text(sentence, 1000)}</p>'


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{text(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>'


def chart(title: str, counts: Mapping[str, int], caption: str = "", tones: Mapping[str, str] | None = None) -> str:
    most = max(counts.values(), default=0) or 1
    bars = "".join(
        f'<tr><th>{text(name)}</th><td><i class="{(tones or {}).get(name, "")}" '
        f'style="width:{count and max(100 * count / most, 1):.1f}%"></i></td><td>{count:,}</td></tr>'
        for name, count in counts.items()
    )
    return f'<figure><h3>{text(title)}</h3><table class="bars">{bars}</table>{note(caption)}</figure>\n'
