import csv
import io
import random

import pytest

from syndscrapy.errors import UsageError
from syndscrapy.inputs.seed_file import read_seed_file

A, B = "https://a.example/", "https://b.example/x?ids=1,2;3"


@pytest.mark.parametrize(
    "text",
    [
        f"# sites, all\n\n a.example  # the first\n{B}",
        f'"{A}"\n"{B}"\n',
        f"URL\n{A}\n{B}\n",
        f"{A} {B}",
        f'My sites, 2026\n\nName,Website,Logo\nA,a.example,https://c.example/a.png\n,,\nB,"{B}",\n',
        f'sep=;\n#;Link\n1;{A}\n2;"{B}"',
        f"{A}\tFirst\n{B}\tSecond",
        f'{A},First\n"{B}",Second',
        f'name,url\n"two\nlines",{A}\nnone,\nname,url\nb,"{B}"',
    ],
)
def test_layouts(text):
    assert read_seed_file(text.encode()) == [A, B]


def test_a_long_run_of_spaces():
    assert read_seed_file(f"{A}{' ' * 200_000}{B}".encode()) == [A, B]


def test_commas_inside_urls_stay():
    urls = ["https://a.example/Paris,_Texas", "https://a.example/Rome"]
    assert read_seed_file("\n".join(urls).encode()) == urls


def test_any_table_in_any_encoding_and_line_ending():
    chance = random.Random(9)
    for _ in range(400):
        urls = [f"https://a.example/{n}{chance.choice(['', '?a=1,2', ';v=2'])}" for n in range(chance.randint(1, 4))]
        column = chance.randrange(3)
        rows = [["Café", "a; b, c"] for _ in range(len(urls) + 1)]
        for row, cell in zip(rows, ["url", *urls], strict=True):
            row.insert(column, cell)
        file, ending = io.StringIO(), chance.choice(["\n", "\r\n", "\r"])
        quoting = chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        csv.writer(file, delimiter=chance.choice(",;\t|"), lineterminator=ending, quoting=quoting).writerows(rows)
        codec = chance.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
        assert read_seed_file(file.getvalue().encode(codec)) == urls, file.getvalue()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"# nothing\n", "no URL"),
        (b"a.example\nnot a url\n", "line 2: 'not a url'"),
        (b"htp:/a.example\nb.example", "line 1"),
        (b"a.example\n\nftp://b.example", "line 3.*only http"),
        (b"https://a.example/x,1\nhttps://a.example/y,2", "names the columns"),
        (b"PK\x03\x04...", "save it as CSV"),
    ],
)
def test_what_cannot_be_read_is_named(data, message):
    with pytest.raises(UsageError, match=message):
        read_seed_file(data)


@pytest.mark.parametrize("name", ["a\tb", "&nbsp;b"])
def test_another_delimiter_inside_a_cell_splits_nothing(name):
    assert read_seed_file(f"url,name\n{A},{name}\nhttps://b.example/,b".encode()) == [A, "https://b.example/"]
