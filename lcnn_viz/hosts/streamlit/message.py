"""A request's body, in the pieces that it came in."""

from collections import deque
from collections.abc import Iterable
from io import BufferedIOBase


class Message(BufferedIOBase):
    """A file in it is put together once, by a join that lets other threads run, and its pieces are let go.

    >>> message = Message([b"{", b"}\\nab", b"cde"])
    >>> message.readline(), message.read(3), message.read(9)
    (b'{}\\n', b'abc', b'de')
    """

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = deque(pieces)
        self.size = sum(map(len, self._pieces))

    def readline(self, size: int | None = -1, /) -> bytes:
        length = 0
        for piece in self._pieces:
            if (end := piece.find(b"\n")) >= 0:
                return self.read(length + end + 1)
            length += len(piece)
        return self.read(length)

    def read(self, size: int | None = -1, /) -> bytes:
        left, taken = self.size if size is None or size < 0 else size, []
        while left and self._pieces:
            piece = self._pieces.popleft()
            if len(piece) > left:
                self._pieces.appendleft(piece[left:])
            taken.append(piece[:left])
            left -= len(taken[-1])
        return b"".join(taken)
