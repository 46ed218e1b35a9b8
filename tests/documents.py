"""Small PDFs and Office files, written from scratch."""

import io
import zipfile

from office_oxide import XlsxWriter

_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PICTURE = "<< /Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8 /Length 1 >>"


def line(words, y, size=12, font="F1", x=72):
    return f"BT /{font} {size} Tf {x} {y} Td ({words}) Tj ET "


def pdf(*pages, info="", link=None, picture="a", trailer=""):
    """Each page is its drawing commands, in which `/Im Do` shows the picture. A link covers the line at y = 700."""
    fonts = "/F1 << /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
    fonts += " /F2 << /Subtype /Type1 /BaseFont /Courier >>"
    links = f"/Annots [<< /Subtype /Link /Rect [70 696 500 712] /A << /S /URI /URI ({link}) >> >>]" if link else ""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /Lang (en-GB) >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        f"<< {info} >>",
        f"{_PICTURE}\nstream\n{picture}\nendstream",
    ]
    for page in pages:
        resources = f"/Resources << /Font << {fonts} >> /XObject << /Im 4 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R {resources} {links} >>")
        objects.append(f"<< /Length {len(page)} >>\nstream\n{page}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Info 3 0 R {trailer} >>\n%%EOF\n".encode("cp1252")


def package(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _relation(kind, target, more=""):
    return (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="a" Type="{_RELATIONS}/{kind}" Target="{target}" {more}/></Relationships>'
    )


def docx(words):
    """One paragraph, and a link to `terms`."""
    run = "<w:r><w:t>{}</w:t></w:r>".format
    body = f'<w:p>{run(words)}</w:p><w:p><w:hyperlink r:id="a">{run("Terms")}</w:hyperlink></w:p>'
    return package(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
            "_rels/.rels": _relation("officeDocument", "word/document.xml"),
            "word/_rels/document.xml.rels": _relation("hyperlink", "terms", 'TargetMode="External"'),
            "word/document.xml": f'<w:document xmlns:w="{_WORD}" xmlns:r="{_RELATIONS}"><w:body>{body}</w:body>'
            "</w:document>",
        }
    )


def xlsx(rows):
    writer = XlsxWriter()
    sheet = writer.add_sheet("Prices")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            writer.set_cell(sheet, number, column, value)
    return writer.to_bytes()


def open_document(kind, body):
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "text", "table"))
    content = (
        f"<office:content {spaces}><office:body><office:{kind}>{body}</office:{kind}></office:body></office:content>"
    )
    return package({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})
