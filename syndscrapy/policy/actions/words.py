"""The words by which URLs and labels name actions, in the commonest languages of the web."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Force(IntEnum):
    """How surely a verb names a change."""

    #: It often opens only a form, or is a noun as well.
    MILD = 1
    STRONG = 2
    SIGN_OUT = 3


class Verb(NamedTuple):
    """An action that some words name."""

    force: Force
    phrase: str
    #: The number of words before it, and of words that are neither its own nor what it commonly acts on.
    position: int
    others: int


_PHRASES = {
    Force.SIGN_OUT: """log out, log off, sign out, sign off, log me out, end session, abmelden, ausloggen, abmeldung,
        deconnexion, deconnecter, se deconnecter, cerrar sesion, desconectar, salir, sair, terminar sessao, esci,
        disconnetti, uitloggen, afmelden, wyloguj, logga ut, logg ut, log ud, kirjaudu ulos, odhlasit, kijelentkezes,
        cikis, выйти, выход, вийти, ログアウト, 退出, 退出登录, 登出, 注销, 로그아웃""",
    Force.STRONG: """delete, del, remove, destroy, erase, trash, untrash, discard, purge, revert, rollback, roll back,
        undo, restore, undelete, cancel, subscribe, unsubscribe, unwatch, unfollow, unlike, unstar, unflag, upvote,
        downvote, vote up, vote down, approve, unapprove, reject, activate, deactivate, enable, disable, uninstall,
        unpublish, unlock, unban, unblock, revoke, toggle, reopen, resend, dismiss, mark read, mark as, mark all, mark
        patrolled, add to, add to cart, add to basket, add to wishlist, add cart, cart add, basket add, add item, buy
        now, reorder, empty cart, empty basket, clear cart, clear basket, clear cache, opt out, loschen, loeschen,
        entfernen, stornieren, kundigen, abbestellen, abonnieren, wiederherstellen, in den warenkorb, supprimer,
        annuler, retirer, desabonner, se desabonner, ajouter au, eliminar, borrar, cancelar, anadir al, agregar al,
        darse de baja, excluir, apagar, remover, adicionar ao, elimina, cancella, rimuovi, annulla, aggiungi al,
        verwijder, verwijderen, annuleren, in winkelwagen, usun, anuluj, do koszyka, ta bort, slett, удалить,
        отменить, отписаться, в корзину, 削除, 删除, 삭제, カートに入れる, 加入购物车, cart change, cart update,
        basket update, exit""",
    Force.MILD: """add, new, create, edit, update, save, submit, send, set, reset, clear, empty, move, rename, merge,
        duplicate, clone, publish, archive, close, resolve, assign, accept, decline, confirm, lock, ban, block, spam,
        hide, pin, flag, mark, star, like, vote, follow, watch, bookmark, favorite, favourite, join, leave, buy, pay,
        run, start, stop, restart, flush, rebuild, install, upgrade, switch, disconnect, bearbeiten, hinzufugen,
        modifier, ajouter, editar, anadir, agregar, adicionar, modifica, aggiungi, bewerken, toevoegen, change, done""",
}
#: What verbs act on, and the small words between.
OBJECTS = frozenset(
    """a all an as from it me my now of the this to account alert article attachment bag basket booking cache cart
    changes comment comments compare cookies entry favorites favourites file forum forums image issue item items link
    list member message newsletter note notification notifications order page permanently post product read record
    reply review revision selected session special subscription task thread ticket topic topics trolley user users
    msg version watchlist wish wishlist do ajax konto warenkorb panier carrito carrinho cesta carrello
    """.split()  # noqa: SIM905
)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_ACCENT = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
_LONGEST_PHRASE = 3


def words_of(text: str) -> list[str]:
    """In lower case and without accents. `addToCart` and `add-to-cart` are three words."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
    return [word.lower() for word in _WORD.findall(text)]


#: By its letters alone, as URLs run words together.
_VERBS = {"".join(phrase.split()): force for force, phrases in _PHRASES.items() for phrase in phrases.split(",")}


@lru_cache(maxsize=16_384)
def _force_of(word: str) -> Force | None:
    """A verb may be joined to what it acts on, as in `deletepost` and `userlogout`."""
    halves = ((word[:cut], word[cut:]) for cut in range(4, min(len(word) - 2, 16)))
    verbs = (left if right in OBJECTS else right for left, right in halves if left in OBJECTS or right in OBJECTS)
    return _VERBS.get(word) or next(filter(None, map(_VERBS.get, verbs)), None)


@lru_cache(maxsize=16_384)
def verb_in(text: str) -> Verb | None:
    """The strongest verb in a label, a path segment, or a parameter's name or value."""
    words, found = words_of(text[:200]), []
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
            if force := _force_of(words[start]) if end == start + 1 else _VERBS.get("".join(words[start:end])):
                others = sum(word not in OBJECTS for word in words[:start] + words[end:])
                found.append(Verb(force, " ".join(words[start:end]), start, others))
    return max(found, key=lambda verb: (verb.force, -verb.others), default=None)
