from web import answer, linking

PITCH = "We have made lamps by hand since 1921, and we deliver them to your door at no charge at all."
NOTICE = "All our prices include tax, and every lamp may be sent back within thirty days of its arrival."


def lamp(name, wrapper="div"):
    own = f"<p>The {name} lamp has a shade that was cut and sewn for it alone, and a cord of two metres.</p>" * 2
    return answer(f"<{wrapper}><div><p>{PITCH}</p></div><h1>{name}</h1>{own}<div><p>{NOTICE}</p></div></{wrapper}>")


def test_what_most_pages_begin_and_end_with_is_left_out(crawl, site, shell):
    pages = {f"/{name}": lamp(name) for name in ("brass", "paper", "glass", "steel", "jade", "slate", "oak")}
    pages |= {"/marked": lamp("marked", "main"), "/terms": answer(f"<h1>Terms</h1><p>{NOTICE}</p>")}
    web = site(pages | {"/": linking("home", *pages)})
    crawl(web / "")
    texts = {row["url"]: row["text"] for row in shell.rows("export", "t", "--include-text")}
    assert texts[web / "brass"].startswith("brass\n") and texts[web / "brass"].endswith("two metres.")
    assert PITCH in texts[web / "marked"] and NOTICE in texts[web / "marked"] and NOTICE in texts[web / "terms"]
