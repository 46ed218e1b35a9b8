"""The model that judges edits on a page with no template."""

import pytest

from syndscrapy.change.compare import compare
from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.change.template import Template, learn_template

STORY = "".join(
    f"<p>Step {n} is to warm the copper slowly, since a sheet that is worked cold will crack along the rim, and no "
    f"amount of solder will make such a kettle hold water for long.</p>"
    for n in range(14)
)
PAGE = f"""<title>How kettles are made, part @</title><nav><a href=/>Home</a></nav>
<div class=page><div class=post-content><h1>How kettles are made, part @</h1>{STORY}</div>
<div class=cta-box><h3>Join our mailing list</h3><p>Sign up to get our latest offers in your inbox!</p>
<p>Save 10% today</p><p>Only $5 to join</p></div>
<div class=comments><p>Thanks for sharing!</p></div>
<div class=legal><p>All rights reserved. Privacy policy and terms of use apply.</p></div></div>"""


def read(body):
    return read_meaning(body.encode(), "text/html", "https://blog.example/kettles", "utf-8", Rules())


def comparison(old, new):
    return compare(read(PAGE), read(PAGE.replace(old, new, 1)), Template(), is_lone=True)


@pytest.mark.parametrize(("old", "new"), [("latest offers", "best offers"), ("Privacy policy", "Privacy notice")])
def test_reworded_boilerplate_is_quoted_and_raises_no_alarm(old, new):
    found = comparison(old, new)
    assert not found.semantic and new in found.template_edits[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("will crack", "will not crack"),
        ("10%", "20%"),
        ("Only $5", "Just $5"),
        ("Thanks for sharing", "Thanks for nothing"),
        ("<p>Save", "<p>We have closed</p><p>Save"),
    ],
)
def test_content_numbers_prices_comments_and_new_blocks_count(old, new):
    assert comparison(old, new).semantic


def test_a_page_is_lone_unless_it_shares_its_sites_template():
    template = Template.from_json(learn_template(read(PAGE.replace("@", part)) for part in "ABC").to_json())
    assert template.fits(read(PAGE))
    assert not template.fits(read("<nav><a href=/shop>Shop</a></nav><h1>Pans</h1><p>We sell pans.</p>"))
