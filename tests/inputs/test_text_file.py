import pytest

from syndscrapy.errors import UsageError
from syndscrapy.inputs.text_file import file_text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("https://a.example/año", "cp1252"),
        ("https://a.example/são-paulo\nhttps://münchen.example/crème", "cp1252"),
        ("Магазин ламп,https://a.example/лампы", "cp1251"),
        ("名前,url\n東京のランプのお店です,https://a.example/東京", "cp932"),
        ("名称,url\n北京商店,https://a.example/北京", "gb18030"),
        ("\u200bhttps://a.example/\x1a", "utf-8"),
        ("id\t$%^&*()+-~{}", "ascii"),
        ("", "ascii"),
        *(("https://a.example/é", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
    ],
)
def test_a_short_file_is_read_in_its_encoding(text, encoding):
    assert file_text(text.encode(encoding)) == text


def test_a_binary_file_is_refused():
    with pytest.raises(UsageError, match="not a text file"):
        file_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\0\0")
