import pytest

from syndscrapy import CrawlConfig
from syndscrapy.change.meaning import Rules, read_meaning

LISTS = {
    "items": ("<ul>{}</ul>", "<li><b>{}</b><p>{}</p></li>", "", {}),
    "cards": ("<div>{}</div>", "<div class=card><h3>{}</h3><p>{}</p></div>", "", {}),
    "rows": ("<table><tr><th>Job<th>Pay</tr>{}</table>", "<tr><td>{}<td>{}</tr>", "", {}),
    "headings": ("<p>Jobs</p>{}", "<h3>{}</h3><p>{}</p>", "", {}),
    "terms": ("<dl>{}</dl>", "<dt>{}<dd>{}", "", {}),
    "lines": ("<p>{}</p>", "{}: {}", "<br>", {}),
    "watched": ("<ul>{}</ul>", "<li><p>{}</p><p>{}</p></li>", "", {"watch_selector": "li"}),
    "json": ('{{"jobs": [{}]}}', '{{"name": "{}", "pay": "{}"}}', ",", {"media": "application/json"}),
    "xml": ("<jobs>{}</jobs>", "<job><name>{}</name><pay>{}</pay></job>", "", {"media": "application/xml"}),
    "text": ("{}", "{},{}", "\n", {"media": "text/csv"}),
}


def fingerprint(body, media="text/html", **options):
    rules = Rules.of(CrawlConfig(ignore_order=True, **options))
    return read_meaning(body.encode(), media, "https://jobs.example/", "utf-8", rules).fingerprint


@pytest.mark.parametrize("kind", LISTS)
def test_a_new_order_is_no_change_but_swapped_values_are(kind):
    frame, item, between, options = LISTS[kind]

    def listing(*jobs):
        return fingerprint(frame.format(between.join(item.format(*job.split()) for job in jobs)), **options)

    first = listing("Welder £30", "Packer £20", "Glazier £25")
    assert listing("Glazier £25", "Welder £30", "Packer £20") == first
    assert listing("Welder £20", "Packer £30", "Glazier £25") != first
    assert listing("Welder £30", "Packer £20", "Glazier £25", "Glazier £25") != first


def test_a_line_of_links_is_a_list_but_code_and_sentences_keep_their_order():
    assert fingerprint("<a href=/a>A</a>, <a href=/b>B</a>") == fingerprint("<a href=/b>B</a>, <a href=/a>A</a>")
    assert fingerprint("<pre>a\nb</pre>") != fingerprint("<pre>b\na</pre>")
    assert fingerprint("<p>Dog bites man</p>") != fingerprint("<p>Man bites dog</p>")
