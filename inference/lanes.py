"""A queue in which chats take turns, so that a busy one starves no other."""

from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Lanes(Generic[Item]):
    def __init__(self) -> None:
        self._lanes: dict[int, deque[Item]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._lanes.values()))

    def add(self, lane: int, item: Item) -> None:
        self._lanes.setdefault(lane, deque()).append(item)

    def take(self) -> Item:
        """The oldest item of the lane whose turn it is, which then goes to the back."""
        lane = next(iter(self._lanes))
        waiting = self._lanes.pop(lane)
        if len(waiting) > 1:
            self._lanes[lane] = waiting
        return waiting.popleft()

    def shed(self) -> Item:
        """The newest item of the longest lane."""
        lane = max(reversed(self._lanes), key=lambda lane: len(self._lanes[lane]))
        return (self._lanes[lane] if len(self._lanes[lane]) > 1 else self._lanes.pop(lane)).pop()
