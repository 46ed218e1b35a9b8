import pytest

from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.soft_404 import says_not_found

NOTICES = [
    "<title>Page not found – Lamps</title><p>Try a search.</p>",
    "<h1>Oops! That page can’t be found.</h1>",
    "<h1>404</h1><p>Back to the shop</p>",
    "<h1>This topic does not exist yet</h1><p>You may create it.</p>",
    "<p>Sorry, the page you are looking for could not be found.</p>",
    "<h2>Seite nicht gefunden</h2>",
    "<p>La page demandée est introuvable.</p>",
    "<title>ページが見つかりません</title>",
]
PAGES = [
    "<title>404 Not Found</title><p>" + "The status means that a server has no such resource. " * 40,
    "<h1>How to fix a page not found error</h1><p>Check the address.</p>",
    '<h1>Issues</h1><h2><a href="/7">Page not found</a></h2>',
    "<h1>Search</h1><p>No products were found.</p>",
    "<h1>Peugeot 404</h1><table><tr><td>404</td></tr></table>",
    "<h1>Brass lamp</h1><p>This product is no longer available.</p>",
]


@pytest.mark.parametrize("html", [*NOTICES, *PAGES], ids=lambda html: ascii(html[:40]))
def test_a_notice_is_told_from_a_page_with_the_same_words(html):
    assert says_not_found(Document(html.encode(), "http://a.test/", "utf-8")) == (html in NOTICES)
