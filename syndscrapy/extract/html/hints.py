"""What a page's markup says about itself and its links: robots hints, links that act, and forms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from syndscrapy.extract.html.document import Document
from syndscrapy.policy.actions import judge
from syndscrapy.policy.actions.judge import Control
from syndscrapy.policy.urls import host_of

_SCRIPTED = frozenset({*judge.METHOD_ATTRIBUTES, *judge.SENDING_ATTRIBUTES, *judge.CONFIRM_ATTRIBUTES, "onclick"})
#: On a page with none of these, no script makes a link act.
_SCRIPTED_MARKS = (b"-method=", b"confirm=", b"confirm(", b" hx-")


@dataclass(frozen=True, slots=True)
class Hints:
    """A page's robots hints, acting links and forms."""

    noindex: bool = False
    #: The page asks that none of its links be followed; these links ask it for themselves, wherever they appear.
    follows_none: bool = False
    nofollow: frozenset[str] = frozenset()
    #: Why each of these URLs is taken to act.
    actions: Mapping[str, str] = field(default_factory=dict)
    #: Those of them that only a script's POST or DELETE would make act, so that a plain link shows them to be pages.
    scripted: frozenset[str] = frozenset()
    #: It offers to sign out, as it would to a member. Looked for only when signed in.
    offers_sign_out: bool = False
    has_password_field: bool = False
    has_text_area: bool = False


def read_hints(document: Document | None, robots_headers: Sequence[str] = (), *, signed_in: bool = False) -> Hints:
    """`robots_headers` are the response's X-Robots-Tag lines. Without a document, they are all that there is."""
    directives = robots_directives([*robots_headers, *(document.robots if document else ())])
    noindex = not directives.isdisjoint(("noindex", "none"))
    if not document:
        return Hints(noindex)
    html, tree = document.html, document.tree
    site = host_of(document.url).removeprefix("www.")  # another site's URL is judged if its turn ever comes
    suspects = (
        set(document.links) if signed_in else {url for url in document.links if site in url and judge.may_act(url)}
    )
    unusual = document.unusual_links
    with_scripts = [link["href"] or "" for link in unusual if not _SCRIPTED.isdisjoint(link)]
    if with_scripts and any(mark in html for mark in _SCRIPTED_MARKS):
        suspects.update(filter(None, map(document.resolve, with_scripts)))
    nofollow = document.linked_only_by(
        link["href"] or "" for link in unusual if "nofollow" in (link.get("rel") or "").lower().split()
    )
    actions: dict[str, str] = {}
    scripted, plain, offers_sign_out = set[str](), set[str](), False
    tokens_count = bool(suspects) and not judge.shared_token(document.links)
    for url, node in document.anchors_to(suspects):
        if (node.attrs.get("href") or "#").startswith("#"):
            continue
        control = Control(url, _label(node), node.attributes)
        if not (reason := judge.action_of(control, signed_in=signed_in, tokens_count=tokens_count)):
            plain.add(url)
            continue
        offers_sign_out = offers_sign_out or (signed_in and judge.signs_out(control))
        if judge.is_sent_by_script(control.attributes) and not judge.action_of(Control(url), signed_in=signed_in):
            scripted.add(url)
        actions[url] = reason
    return Hints(
        noindex=noindex,
        follows_none=not directives.isdisjoint(("nofollow", "none")),
        nofollow=frozenset(nofollow),
        actions={url: reason for url, reason in actions.items() if url not in scripted or url not in plain},
        scripted=frozenset(scripted - plain),
        offers_sign_out=offers_sign_out,
        has_password_field=document.has("input")
        and b"assword" in html
        and tree.css_first("input[type=password i]") is not None,
        has_text_area=b"<textarea" in html,
    )


def robots_directives(lists: Iterable[str]) -> set[str]:
    """Those for all crawlers. From `googlebot:` on, a list is that crawler's own."""
    found = set()
    for text in filter(None, lists):
        for directive in map(str.strip, text.lower().split(",")):
            if ":" in directive and not directive.startswith(("max-", "unavailable_after")):
                break
            found.update(directive.split())
    return found


def _label(link: LexborNode) -> str:
    """Its text, or what its picture or icon is called."""
    words = link.text(separator=" ").split()
    if not words and (icon := link.css_first("[alt], [aria-label], [title]")):
        words = (icon.attrs.get("alt") or icon.attrs.get("aria-label") or icon.attrs.get("title") or "").split()
    return " ".join(words)[:200]
