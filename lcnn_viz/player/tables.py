"""A scene's long tables. Each travels once, by its digest; one that is too large goes page by page."""

import zlib
from collections.abc import Collection, Mapping
from enum import IntEnum
from hashlib import sha256
from typing import NamedTuple

PAGE = 256  # Entries; web/tables.js has the same number.


class Use(IntEnum):
    """How soon a scene needs all of a table. If it only looks entries up, it can do with some pages."""

    WHOLE = 0
    PICTURE = 1
    LOOK_UP = 2


class LongTable(NamedTuple):
    content: bytes
    kind: str  # As NumPy names it: "i1", "f4", …
    use: Use

    @property
    def width(self) -> int:
        return int(self.kind[1])

    @property
    def digest(self) -> str:
        return sha256(self.kind.encode() + self.content).hexdigest()[:20]

    def packed_size(self) -> float:
        """Compressed, going by a few samples."""
        size = len(self.content)
        sample = b"".join(self.content[start : start + 512] for start in range(0, size, max(512, size // 97)))
        return size * len(compressed(sample)) / len(sample)

    def pages(self, numbers: Collection[int]) -> bytes:
        size = PAGE * self.width
        if len(numbers) * size > len(self.content) + size:
            return b""  # No browser wants more pages than there are.
        return b"".join(self.content[n * size : (n + 1) * size].ljust(size, b"\0") for n in numbers)


def compressed(content: bytes, head: int = 0) -> bytes:
    """As a zlib stream. Past a head of text, it looks for runs alone, which suits numbers better.

    >>> zlib.decompress(compressed(b"text" + bytes(5), head=4))
    b'text\\x00\\x00\\x00\\x00\\x00'
    """
    text, numbers = zlib.compressobj(1), zlib.compressobj(1, wbits=-15, strategy=zlib.Z_RLE)
    start = text.compress(content[:head]) + text.flush(zlib.Z_FULL_FLUSH)
    return start + numbers.compress(content[head:]) + numbers.flush() + zlib.adler32(content).to_bytes(4)


def sent_whole(tables: Mapping[str, LongTable], held: Collection[str], budget: float) -> list[str]:
    """Of the tables that a browser lacks, those that it needs whole, and then the smallest that fit.

    >>> tables = {n: LongTable(bytes(range(250)) * k, "u1", Use.LOOK_UP) for n, k in zip("abc", (1, 2, 900))}
    >>> sent_whole(tables, ["a"], budget=1000)
    ['b']
    """
    new = {name: table for name, table in tables.items() if name not in held}
    if sum(len(table.content) for table in new.values()) <= budget:
        return list(new)
    chosen = []
    for use, size, name in sorted((t.use, t.packed_size(), name) for name, t in new.items()):
        if size <= budget or use == Use.WHOLE:
            chosen.append(name)
            budget -= size
    return chosen
