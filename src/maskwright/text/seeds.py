"""A key for each (seed, text, variant). It seeds all of that text's masks and draws, whatever its batch."""

import hashlib


def text_key(seed: int | None, text: str, variant: int) -> int:
    data = f"{seed}:{variant}:{text}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "big")
