"""The text of an e-mail: the headers that a reader sees, and its bodies, all decoded."""

import codecs
import re
from collections import Counter
from contextlib import suppress
from email import errors, message_from_bytes
from email.header import decode_header
from email.message import Message
from itertools import takewhile

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError
from maskwright.io.documents.extracted import ATTACHMENTS, Extracted, explain_damage
from maskwright.io.documents.html import html_text
from maskwright.io.textfile import EncodingError

# Python's parser takes quadratic time in the depth of the parts, and in the length of a header.
MAX_CONTAINERS, MAX_HEADER_BYTES, MAX_TYPE_BYTES, MAX_LINES = 200, 256 << 10, 8 << 10, 2_000_000
_DAMAGED = "It is a damaged e-mail, whose parts cannot be decoded. Save it again from the mail program."
_HEADERS = ("From", "Sender", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_PLAIN_TRANSFERS = ("", "7bit", "8bit", "binary", "7-bit", "8-bit")
_ENCODED_TRANSFERS = ("base64", "quoted-printable")
# Mail programs name the first of each pair, and write the second, which has more characters.
_SUPERSETS = {"ascii": "utf-8", "iso8859-1": "cp1252", "gb2312": "gb18030", "euc_kr": "cp949", "shift_jis": "cp932"}
# What Central European or Cyrillic text looks like when it is labelled as Western.
_NOT_WESTERN = re.compile(r"[A-Za-zÀ-ÿ][£¥¦¬¯±³¶¹¼¾¿][a-zà-ÿ]|[£¦¯][a-zà-ÿ]{3}|[À-ÿ]{5}")
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]*+\?[bq]\?[^?]*+\?=(?:\s++(?==\?))?)++", re.IGNORECASE)
_TYPE_HEADER = re.compile(rb"(?i)[\r\n]content-(?:type|disposition):((?:[^\r\n]++|(?:\r\n?|\n)[ \t])*+)")
_UUENCODED = re.compile(r"(?m)^begin [0-7]{3,4} .*\n(?:[ -`]*+\r?\n)*+end\b")


def extract(content: bytes, settings: CorpusSettings) -> Extracted:
    reader = _MailReader(settings)
    with explain_damage(_DAMAGED):
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # saved again by a text editor
            content = content.decode("utf-16").encode()
        content = content.removeprefix(codecs.BOM_UTF8).lstrip()
        if content.startswith(b"From ") and re.search(rb"\n\r?\nFrom \S+ .*\n[\w-]+:", content):
            raise InputError("It is a mailbox with several messages. Save each as an .eml file, in one folder.")
        message = _parse(content)
        if not any(name in message for name in (*_HEADERS, "Content-Type")):
            raise InputError("It is not an e-mail: it has no headers such as From. If it is plain text, name it .txt.")
        text = reader.message_text(message)
    return Extracted(text, reader.left_out, reader.guessed_encoding)


def _parse(content: bytes) -> Message:
    types = _TYPE_HEADER.findall(b"\n" + content)
    if any(len(value) > MAX_TYPE_BYTES for value in types):
        raise InputError(f"The header of a part is past the limit of {MAX_TYPE_BYTES >> 10} KB. Shorten it.")
    containers = sum(value.lstrip().lower().startswith((b"multipart/", b"message/")) for value in types)
    if containers > MAX_CONTAINERS or content.count(b"\n") > MAX_LINES:
        raise InputError(
            f"It is past the limit of {MAX_CONTAINERS} parts that hold other parts, or of {MAX_LINES:,} lines. "
            "Save its messages one by one."
        )
    # The newer policies replace bytes that they cannot decode, which would leave half of a name.
    message = message_from_bytes(content)
    if any(len(value) > MAX_HEADER_BYTES for part in message.walk() for _, value in part.raw_items()):
        raise InputError(f"A header is past the limit of {MAX_HEADER_BYTES >> 10} KB. Shorten it.")
    return message


class _MailReader:
    def __init__(self, settings: CorpusSettings) -> None:
        self._settings, self.left_out, self.guessed_encoding = settings, Counter[str](), False

    def message_text(self, message: Message) -> str:
        headers = [(name.lower(), value) for name, value in message.raw_items()]
        lines = [f"{name}: {self._header(value)}" for name in _HEADERS for own, value in headers if own == name.lower()]
        return _joined(["\n".join(lines), self._body(message)])

    def _header(self, raw: str) -> str:
        def decoded(words: re.Match[str]) -> str:
            parts = decode_header(words[0])  # it joins the words, since a character may be split between two
            return "".join(self._decode(data, (charset or "").partition("*")[0]) for data, charset in parts)

        text = self._decode(raw.encode("ascii", "surrogateescape"), None)
        return " ".join(_ENCODED_WORDS.sub(decoded, re.sub(r"[\r\n]", "", text)).split())

    def _body(self, part: Message) -> str:
        kind = part.get_content_type()
        if kind in _ENCRYPTED:
            raise InputError("It is encrypted, or wrapped in a signature. Save a plain copy from the mail program.")
        if kind in ("message/rfc822", "message/global"):
            return self.message_text(_forwarded(part))
        if part.get_content_maintype() == "multipart":
            texts = list(map(self._body, _children(part)))
            return _one_alternative(texts) if kind == "multipart/alternative" else _joined(texts)
        disposition = part.get_content_disposition() or ("attachment" if part.get_filename() else "inline")
        if kind not in ("text/plain", "text/html") or disposition == "attachment":
            self.left_out[ATTACHMENTS] += 1
            return ""
        data, charset = _payload(part), part.get_content_charset()
        if kind == "text/html":
            meta = re.search(rb"""(?i)charset=["']?([\w-]+)""", data[:2048])
            return html_text(self._decode(data, charset or (meta[1].decode() if meta else None)))
        text, count = _UUENCODED.subn("", self._decode(data, charset))
        self.left_out[ATTACHMENTS] += count
        is_wrapped_in_words = str(part.get_param("delsp")).lower() == "yes"  # RFC 3676
        return re.sub(r"(?<!\n--) \r?\n(?:>+ ?)?", "", text) if is_wrapped_in_words else text

    def _decode(self, data: bytes, charset: str | None) -> str:
        """Decodes by the part's own charset if that fits. Many programs write UTF-8 whatever they declare."""
        if not data.isascii() and (text := _decoded(data, "utf-8-sig")) is not None:
            return text
        declared, named = _codec(charset), self._settings.encoding
        text = _decoded(data, declared)
        is_checked = declared == "cp1252" and (named or self._settings.is_sensitive)
        if text is not None and not (is_checked and _NOT_WESTERN.search(text)):
            return text
        if not named and not self._settings.is_sensitive:
            named, self.guessed_encoding = "cp1252", True
        if not named or (text := _decoded(data, named)) is None:
            raise EncodingError(
                "A part of it declares no charset or a wrong one, and a wrong guess would garble its names. "
                "Name its encoding with --encoding, such as cp1252 (Western) or cp1250 (Central European)."
            )
        return text


def _codec(charset: str | None) -> str:
    try:
        name = codecs.lookup(charset or "utf-8").name
    except (LookupError, ValueError):
        return "utf-8"
    return _SUPERSETS.get(name, name)


def _decoded(data: bytes, encoding: str) -> str | None:
    with suppress(LookupError, UnicodeError):
        return data.decode(encoding)
    return None


def _children(part: Message) -> list[Message]:
    if not isinstance(children := part.get_payload(), list):  # its boundary is missing
        raise InputError(_DAMAGED)
    return [child for child in children if isinstance(child, Message)]


def _transfer_encoding(part: Message) -> str:
    return "".join(takewhile(lambda char: char not in ";(", str(part.get("Content-Transfer-Encoding", "")))).strip()


def _payload(part: Message) -> bytes:
    """Returns a part's bytes. Python returns them still encoded if it cannot decode them, which would hide names."""
    transfer = _transfer_encoding(part).lower()
    del part["Content-Transfer-Encoding"]
    part["Content-Transfer-Encoding"] = transfer
    data, defects = part.get_payload(decode=True), {type(defect) for defect in part.defects}
    assert isinstance(data, bytes)
    # After a broken header line, the other headers are taken for the body.
    lost_headers = errors.MissingHeaderBodySeparatorDefect in defects and re.search(rb"(?im)^content-t|=\?", data)
    is_known = transfer in (*_PLAIN_TRANSFERS, *_ENCODED_TRANSFERS)
    if lost_headers or errors.InvalidBase64LengthDefect in defects or not is_known:
        raise InputError(_DAMAGED)
    return data


def _forwarded(part: Message) -> Message:
    """Returns the message inside a part. Python parses it without undoing the part's transfer encoding."""
    (inner,) = _children(part)
    if (transfer := _transfer_encoding(part).lower()) not in _ENCODED_TRANSFERS:
        return inner
    return _parse(codecs.decode(inner.as_bytes().lstrip(), "base64" if transfer == "base64" else "quopri"))


def _one_alternative(texts: list[str]) -> str:
    """Returns the first and plainest version, unless it is only a stub such as "View this message in HTML"."""
    sizes = [len(text.split()) for text in texts]
    longest = max(sizes, default=0)
    return next((text for text, size in zip(texts, sizes, strict=True) if size * 2 > longest), "")


def _joined(texts: list[str]) -> str:
    return "\n\n".join(text.strip() for text in texts if text.strip())
