import random

import pytest

from syndscrapy.policy.actions import Control, action_of, may_act

ORIGIN = "https://a.test"
NOFOLLOW, BUTTON = {"rel": "nofollow"}, {"class": "btn btn-danger"}
DIGEST = "0a1b2c3d4e5f60718293a4b5c6d7e8f9"

ALWAYS = [
    ("/accounts/logout/", "Logout"),
    ("/logout", "Sign out"),
    ("/logout.php", ""),
    ("/users/sign_out", "Sign out"),
    ("/konto/abmelden", "Abmelden"),
    ("/fr/d%C3%A9connexion", "Déconnexion"),
    ("/ucp.php?mode=logout&sid=1f", "Logout [ ann ]"),
    ("/issue?@action=logout", "Logout"),
    ("/index.php?route=account/logout", ""),
    ("/w?id=a&do=revert&rev=17", ""),
    ("/post.php?post=4&action=trash&_wpnonce=9f3b1c77aa", "Bin"),
    ("/w?title=A&action=rollback&from=B&token=ab12cd34%2B%5C", "rollback 1 edit"),
    ("/w?title=A&action=purge", "Refresh"),
    ("/?add-to-cart=12", "Add to basket"),
    ("/lamps?add_to_wishlist=12", "♡", NOFOLLOW),
    ("/cart/add/12", "Buy"),
    ("/cart/remove/brass-lamp", "Remove"),
    ("/orders/7/cancel", "Cancel this order"),
    ("/comments/delete/7", "Delete"),
    ("/beitrag/7/loeschen", "Löschen"),
    ("/notes/3", "x", {"data-method": "delete"}),
    ("/notes/3", "x", {"data-turbo-method": "POST"}),
    ("/n.php?x=3", "Delete", {"onclick": "return confirm('Sure?')"}),
    ("/viewtopic.php?t=4&watch=topic&hash=0a1b2c3d", "Subscribe topic"),
    (f"/index.php?action=logout;a1b2c3d={DIGEST}", ""),
    ("/index.php?topic=4.0;action=deletemsg;msg=9", "Remove"),
    (f"/index.php?action=notify;sa=on;e1f2a3b4={DIGEST}", "Notify"),
    (f"/vote?id=33&how=up&auth={DIGEST}", ""),
    ("/checkout/cart/add/product/12/form_key/Zx81kQpLm2/", "Add to Cart"),
    ("/cart/change?line=1&quantity=0", "Remove"),
    ("/exit.php", "Exit"),
    ("/news/delete.php?id=7", "Delete"),
    ("/sql/delete.php?table=lamps", "Delete"),
    ("/admin/sql/delete.php", "Delete"),
    ("/mysql/logout.php", "Log out"),
]
WHEN_SIGNED_IN = [
    ("/index.php?p=9", "Log out"),
    ("/bye", "Выйти"),
    ("/logout", ""),
    ("/logout.html", "Log out"),
    ("/wiki/Special:UserLogout", "Log out"),
    ("/index.php?title=Special:UserLogout&returnto=A", "Log out"),
    ("/index.php?title=A&action=watch", "Watch"),
    ("/admin/post-new.php", "Post"),
    ("/w?id=a&do=edit", "Edit this page"),
    ("/flag/flag/bookmark/1?token=Zk3_a81LmQ", "Keep"),
    ("/x.php?id=3&sesskey=Ab12Cd34", "Go"),
    ("/orders/7/cancel", ""),
    ("/posts/brass-lamp/delete", "Delete"),
    ("/newsletter/unsubscribe", "Unsubscribe"),
    ("/posts/5/like", "Like"),
    ("/todo/5/done", "Mark as done"),
    (f"/index.php?task=items.checkin&{DIGEST}=1", ""),
]
PAGES = [
    ("/docs/api/logout.html", "logout"),
    ("/docs/commands/delete/", "delete"),
    ("/docs/sql-delete.html", "DELETE"),
    ("/help/account/sign-out", "Sign out"),
    ("/sql/delete.php", "DELETE"),
    ("/manual/delete.php?lang=en", "delete"),
    ("/wiki/Logout", "Logout"),
    ("/wiki/Undo", "Undo"),
    ("/w?id=howto:logout", "logout"),
    ("/index.php?title=Delete", "Delete"),
    ("/blog/how-to-unsubscribe/", "How to unsubscribe"),
    ("/2026/05/delete-your-account-in-three-steps/", "Delete your account in three steps", BUTTON),
    ("/cancel-culture", "Cancel culture"),
    ("/questions/17/remove-an-item-from-a-python-list", "Remove an item from a Python list"),
    ("/2024/05/trash", "Trash"),
    ("/voir.php?annonce=1234567", "Voir", BUTTON),
    ("/annonces/AB12345678", "Maison", BUTTON),
    ("/books?auth=Johnson", "Johnson"),
    (f"/show?id={DIGEST}", "Report"),
    ("/tags/delete", "delete"),
    ("/search?q=logout", "logout"),
    ("/watch?v=8f3a1c9d7e", "Watch"),
    ("/products/new", "New arrivals"),
    ("/archive/2026", "Archive"),
    ("/list?start=20", "Next", NOFOLLOW),
    ("/list?pageToken=Ab12Cd34Ef", "Next", NOFOLLOW),
    ("/files/report.pdf?token=Ab12Cd34Ef", "Report"),
    ("/commit?hash=0a1b2c3d4e", "Remove the old parser"),
    ("/issues/12", "Delete fails on Windows"),
    ("/issues/13", "Add to cart"),
    ("/w?id=a&do=login&sectok=", "Log in", NOFOLLOW),
    ("/repo/tree/src/delete.c", "delete.c"),
    ("/notes/3", "Note", {"data-method": "get"}),
]


def judge(path, text, attributes=None, **options):
    return action_of(Control(ORIGIN + path, text, attributes or {}), **options)


@pytest.mark.parametrize("link", ALWAYS, ids=lambda link: link[0])
def test_a_link_that_acts(link):
    assert judge(*link) and judge(*link, signed_in=True)


@pytest.mark.parametrize("link", WHEN_SIGNED_IN, ids=lambda link: link[0])
def test_fewer_signs_suffice_when_signed_in(link):
    assert judge(*link, signed_in=True)


@pytest.mark.parametrize("link", PAGES, ids=lambda link: link[0])
def test_a_page_that_only_uses_the_words(link):
    assert not judge(*link) and not judge(*link, signed_in=True)


def test_the_reason_names_each_sign():
    assert judge("/p?action=trash&_nonce=9f3b1c77aa", "Trash") == (
        "its URL says 'trash', and it carries the one-time token '_nonce', and its text says 'trash'"
    )


def test_a_token_on_every_link_is_no_sign():
    assert not judge("/list?token=Ab12Cd34", "Orders", signed_in=True, tokens_count=False)


def test_a_button_is_judged_by_its_label():
    acting = ["Add to cart", "Delete", "Sign out", "Subscribe", "Save", "Buy now", "In den Warenkorb"]
    assert all(action_of(Control("", label)) for label in acting)
    assert not any(action_of(Control("", label)) for label in ["Load more", "Show all reviews", "Next", "Mehr laden"])


def test_any_url_can_be_judged():
    chance = random.Random(5)
    parts = [*"/?&=-.%7", "delete", "cart", "add", "action=", "token=", "%FF", "é", "x" * 3000, ".php"]
    for _ in range(2000):
        url = f"{ORIGIN}/" + "".join(chance.choices(parts, k=6))
        assert may_act(url) or not action_of(Control(url), signed_in=True)
