import pytest

from syndscrapy.policy.expansion import Button, asks_for_more, list_buttons, refusal_to_press, request_acts

PAGE = "https://shop.example/lamps/"


@pytest.mark.parametrize(
    "label",
    [
        *("Load more", "LOAD MORE PRODUCTS ↓", "Show 20 more results", "Show more (20 of 90)", "Load older posts…"),
        *(
            "Mehr laden",
            "Weitere Produkte anzeigen",
            "Voir plus d’articles",
            "Cargar más",
            "もっと見る",
            "Показать ещё",
        ),
    ],
)
def test_a_label_that_asks_for_more(label):
    assert asks_for_more(label)


@pytest.mark.parametrize(
    "label",
    ["Read more", "Learn more", "More options", "Show more filters", "Buy more", "Delete and load more", "Add 1 more"],
)
def test_a_label_that_does_not(label):
    assert not asks_for_more(label)


def test_toggles_menus_and_links_to_other_pages_are_no_lists_buttons():
    next_page, loader = Button("View more", PAGE + "page/2/", {}), Button("Load more", "", {})
    others = [Button("Show more", "", {})] * 3 + [Button("More", "", {"aria-expanded": "false"})]
    assert list_buttons([next_page, *others, Button("See more", PAGE + "sale", {}), loader], PAGE) == [
        loader,
        next_page,
    ]


@pytest.mark.parametrize(
    "button",
    [
        Button("Load more", "", {}, posts=True),
        Button("Load more", "", {"data-method": "delete"}),
        Button("Load more", "https://shop.example/cart/add/7", {}),
    ],
)
def test_a_button_that_acts_is_not_pressed_whatever_it_says(button):
    assert refusal_to_press(button)
    assert refusal_to_press(Button("Load more", PAGE + "?page=2", {"class": "btn"})) is None


def test_a_list_may_be_read_by_post_with_a_token():
    assert not request_acts("POST", "https://shop.example/ajax.php?action=load_posts&nonce=4f9a8c21e7")
    assert request_acts("DELETE", "https://shop.example/api/7") and request_acts(
        "POST", "https://shop.example/cart/add"
    )
