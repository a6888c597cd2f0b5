"""Small Word files, PDFs and e-mails."""

import zipfile
import zlib
from email.message import EmailMessage
from io import BytesIO
from xml.sax.saxutils import escape

_OFFICE = "http://schemas.openxmlformats.org"
_NAMESPACES = f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main" xmlns:mc="{_OFFICE}/markup-compatibility/2006"'
FULL_PICTURE = b"q 612 0 0 792 0 0 cm /Picture Do Q "


def run(text):
    return f'<w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(text):
    return f"<w:p>{run(text)}</w:p>"


def word_file(body, *parts):
    """`body` is XML, and each of `parts` is a kind, such as header, and its XML."""

    def links(pairs):
        kinds = f"{_OFFICE}/officeDocument/2006/relationships"
        entries = (f'<Relationship Id="r{n}" Type="{kinds}/{k}" Target="{to}"/>' for n, (k, to) in enumerate(pairs))
        return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{"".join(entries)}</Relationships>'

    types = '<Default Extension="xml" ContentType="application/xml"/>'
    with zipfile.ZipFile(content := BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("[Content_Types].xml", f'<Types xmlns="{_OFFICE}/package/2006/content-types">{types}</Types>')
        package.writestr("_rels/.rels", links([("officeDocument", "word/document.xml")]))
        package.writestr("word/document.xml", f"<w:document {_NAMESPACES}><w:body>{body}</w:body></w:document>")
        package.writestr("word/_rels/document.xml.rels", links((k, f"{n}.xml") for n, (k, _) in enumerate(parts)))
        for number, (kind, xml) in enumerate(parts):
            package.writestr(f"word/{number}.xml", f"<w:{kind} {_NAMESPACES}>{xml}</w:{kind}>")
    return content.getvalue()


def lines(*texts):
    """Returns a PDF page's instructions for these lines."""
    return b"BT /Font 12 Tf 14 TL 72 720 Td %s ET " % b" ".join(b"<%s> '" % t.encode().hex().encode() for t in texts)


def pdf_file(*pages, annotations=b""):
    def stream(data, entries=b""):
        packed = zlib.compress(data)
        return b"<< %s /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream" % (entries, len(packed), packed)

    kids = b" ".join(b"%d 0 R" % (5 + 2 * number) for number in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%s] /Count %d /MediaBox [0 0 612 792] >>" % (kids, len(pages)),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        stream(b"\0", b"/Subtype /Image /Width 1 /Height 1 /BitsPerComponent 8 /ColorSpace /DeviceGray"),
    ]
    for page in pages:
        entries = b"/Resources << /Font << /Font 3 0 R >> /XObject << /Picture 4 0 R >> >> /Annots [%s]" % annotations
        objects += [b"<< /Type /Page /Parent 2 0 R %s /Contents %d 0 R >>" % (entries, len(objects) + 2), stream(page)]
    content, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, own in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(content)
        content += b"%d 0 obj\n%s\nendobj\n" % (number, own)
    end = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(content))
    return content + table + end


def mail(body, subject="Visit", **options):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(body, **options)
    return message


def document(kind, *texts):
    """Returns a document that has these lines."""
    if kind == "eml":
        return mail("\n".join(texts), cte="base64").as_bytes().replace(b"Subject: Visit\n", b"")
    return pdf_file(lines(*texts)) if kind == "pdf" else word_file("".join(map(paragraph, texts)))
