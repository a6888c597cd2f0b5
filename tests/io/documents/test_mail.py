"""The text of e-mails."""

import base64
import quopri
from email.header import Header

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright import InputError
from tests.io.documents.made import mail

NAME = "Łukasz Wałęsa"
words = st.lists(st.text("aZłę=?_.", min_size=1, max_size=30), min_size=1, max_size=12).map(" ".join)


def raw(headers, body):
    return b"Subject: Visit\n%s\n\n%s" % (headers.encode(), body)


@given(
    words,
    st.sampled_from(["utf-8", "cp1250", "iso-8859-2"]),
    st.sampled_from(["8bit", "base64", "quoted-printable"]),
    st.sampled_from([b"\n", b"\r\n"]),
)
def test_every_encoding_of_a_header_and_a_body_gives_the_same_text(read, text, charset, transfer, ending):
    body = mail(text, charset=charset, cte=transfer).as_bytes().removeprefix(b"Subject: Visit\n")
    content = f"Received: by host\nSubject: {Header(text, charset, 40).encode()}\n".encode() + body
    assert read("eml", content.replace(b"\n", ending)).text == f"Subject: {text}\n\n{text}"


@pytest.mark.parametrize(
    "header",
    [
        "=?utf-8?q?=C5?=\n =?utf-8?q?=81ukasz_Wa=C5=82=C4=99sa?= <l@x.org>",
        "=?windows-1250?Q?=A3ukasz?= Wałęsa\n\t<l@x.org>",
        "=?iso-8859-2*pl?b?o3VrYXN6IFdhs+pzYQ?= <l@x.org>",
    ],
)
def test_headers_as_programs_write_them(read, header):
    assert read("eml", f"from: {header}\n\n".encode()).text == f"From: {NAME} <l@x.org>"


def test_alternatives_are_read_once_forwarded_mail_is_read_and_attachments_are_counted(read):
    message = mail("See below.")
    message.add_alternative("<p>See <b>below</b>.</p>", subtype="html")
    message.add_attachment(mail("Inner text.", "Inner", cte="base64"))
    message.add_attachment("Secret", filename="brandt.txt")
    message.add_attachment(b"%PDF", "application", "pdf", filename="brandt.pdf")
    found = read("eml", message.as_bytes())
    assert found.text == "Subject: Visit\n\nSee below.\n\nSubject: Inner\n\nInner text."
    assert +found.left_out == {"attachments": 2}


@pytest.mark.parametrize(
    ("transfer", "encode"), [("base64", base64.encodebytes), ("quoted-printable", quopri.encodestring)]
)
def test_a_forwarded_message_that_is_encoded_as_a_whole(read, transfer, encode):
    inner = encode(mail(NAME, "Inner", cte="quoted-printable").as_bytes())
    content = raw(f"Content-Type: message/rfc822\nContent-Transfer-Encoding: {transfer}", inner)
    assert read("eml", content).text == f"Subject: Visit\n\nSubject: Inner\n\n{NAME}"


def test_html_is_read_as_it_is_shown_and_wins_over_a_stub(read):
    message = mail("Use HTML.")
    html = """<html><head><style>p {color: red}</style></head><body><!-- note --><p>Dear\n <b>Ida</b> Bra<i>ndt</i>,<br>
        R&amp;D</p><table><tr> <td>MRN</td> <td>00482913</td></tr></table><pre>a\n b</pre></body></html>After"""
    message.add_alternative(html, subtype="html")
    assert (
        read("eml", message.as_bytes()).text == "Subject: Visit\n\nDear Ida Brandt,\nR&D\nMRN\t00482913\na\n b\nAfter"
    )


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("Content-Type: text/plain; format=flowed; delsp=yes", "Łukasz  \nWał \nęsa".encode()),
        ("Content-Transfer-Encoding: Base64 ", base64.b64encode(NAME.encode())),
        ("Content-Type: text/plain; charset=iso-8859-1", NAME.encode()),
        ("Content-Type: text/html", b'<meta charset="windows-1250">' + NAME.encode("cp1250")),
        ("Content-Type: text/html", b"<div>" * 1500 + NAME.encode()),
        ("Lines: 5", f"{NAME}\nbegin 644 brandt.txt\n#0V%T\n`\nend\n".encode()),
    ],
    ids=["flowed", "spaces", "mislabelled", "meta", "deep", "uuencoded"],
)
def test_bodies_as_programs_write_them(read, headers, body):
    assert read("eml", raw(headers, body)).text == f"Subject: Visit\n\n{NAME}"


@pytest.mark.parametrize("charset", ["", "us-ascii", "utf-8", "unknown-8bit", "iso-8859-1"])
def test_a_missing_or_wrong_charset_is_not_guessed_when_hiding(read, charset):
    content = raw(f"Content-Type: text/plain; charset={charset}", NAME.encode("cp1250"))
    with pytest.raises(InputError, match="--encoding"):
        read("eml", content)
    assert read("eml", content, encoding="cp1250").text.endswith(NAME)
    assert read("eml", content, is_sensitive=False).guessed_encoding == (charset != "iso-8859-1")


def test_a_right_charset_is_kept_whatever_the_flag_says(read):
    content = mail("Søren paid £20 for 3 m³.", charset="iso-8859-1").as_bytes()
    assert read("eml", content, encoding="cp1250").text.endswith("Søren paid £20 for 3 m³.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (raw("Content-Type: multipart/mixed; boundary=a", b"--b\n\nQnJhbmR0"), "damaged"),
        (raw("Content-Transfer-Encoding: base64", b"QnJhbmR0Q"), "damaged"),
        (raw("Brandt\nContent-Transfer-Encoding: base64", b"QnJhbmR0"), "damaged"),
        (raw("Content-Transfer-Encoding: x-gzip64", b"QnJhbmR0"), "damaged"),
        (raw("Content-Type: application/pkcs7-mime", b"QnJhbmR0"), "encrypted"),
        (b"From a Mon\nTo: b\n\nBrandt\n\n" * 2, "several messages"),
        (b"Content-Type: message/rfc822\n\n" * 201, "past the limit"),
        (b"To: " + b"a" * 300_000, "past the limit"),
        (b'Content-Type: text/plain; a="' + b";" * 9000, "past the limit"),
        (raw("Content-Type: text/html", b"<div>" * 3000), "past the limit"),
        (b"Dear Brandt,\n", "not an e-mail"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_decoded_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read("eml", content)
