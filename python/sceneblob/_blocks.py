"""Memory for large results. The system takes longer to provide fresh pages than a GPU takes to fill
them, so a loaded scene keeps the blocks of results that were dropped, and uses them again."""

import collections
import weakref

import numpy as np

from ._library import Array, address, view

_KEPT_BYTES = 256 << 20


class _Loan:
    """The owner of a block while any array lies in it."""

    def __init__(self, block: Array, blocks: "Blocks") -> None:
        self._block, self._blocks = block, weakref.ref(blocks)

    def __del__(self) -> None:
        if blocks := self._blocks():
            blocks.keep(self._block)


class Blocks:
    """It has no lock, since a block may come back in the middle of any call. Each block is taken by
    one popleft, which is atomic."""

    def __init__(self) -> None:
        self._idle: collections.deque[Array] = collections.deque()  # The oldest first.

    def _take_oldest(self) -> Array | None:
        try:
            return self._idle.popleft()
        except IndexError:
            return None

    def keep(self, block: Array) -> None:
        if block.size <= _KEPT_BYTES:
            self._idle.append(block)
        while sum(idle.size for idle in self._idle.copy()) > _KEPT_BYTES:
            self._take_oldest()

    def lend(self, size_bytes: int) -> Array:
        """Uninitialised bytes."""
        for _ in range(len(self._idle)):
            if (block := self._take_oldest()) is None:
                continue
            if size_bytes <= block.size <= size_bytes + size_bytes // 4:
                break
            self._idle.append(block)
        else:
            block = np.empty(size_bytes, np.uint8)
        return view(_Loan(block, self), address(block), size_bytes, np.uint8, is_writable=True)
