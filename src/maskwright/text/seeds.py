"""One number from (seed, text, variant), from which all of a text's masks and draws follow."""

import hashlib


def text_key(seed: int | None, text: str, variant: int) -> int:
    data = f"{seed}:{variant}:{text}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "big")
