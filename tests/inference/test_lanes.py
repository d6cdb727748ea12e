from hypothesis import given
from hypothesis import strategies as st

from deadpan.inference.lanes import Lanes


def filled(lanes):
    queue = Lanes()
    for number, lane in enumerate(lanes):
        queue.add(lane, (lane, number))
    return queue


@given(st.lists(st.integers(0, 4)))
def test_every_chat_is_served_before_any_is_served_twice(lanes):
    queue = filled(lanes)
    taken = [queue.take() for _ in lanes]
    assert not queue
    assert [lane for lane, _ in taken[: len(set(lanes))]] == list(dict.fromkeys(lanes))
    assert sorted(taken, key=lambda item: item[0]) == sorted(zip(lanes, range(len(lanes)), strict=True))


def test_the_busiest_chat_loses_its_newest_request():
    queue = filled([1, 1, 1, 2])
    assert [queue.shed() for _ in range(4)] == [(1, 2), (1, 1), (2, 3), (1, 0)]
