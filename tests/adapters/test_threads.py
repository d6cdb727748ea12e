import io
import json
import tracemalloc

import pytest

from deadpan.adapters.threads import read_threads

THREAD = {"id": 7, "messages": [{"speaker": "A", "text": "one\u2028two"}, {"speaker": "B", "text": "x", "laughs": 2}]}
LINE = json.dumps(THREAD, ensure_ascii=False)


@pytest.fixture
def read():
    def read(content, encoding="utf-8"):
        return list(read_threads(io.BytesIO(content.encode(encoding))))

    return read


def test_json_lines_as_editors_save_them(read):
    clean = read(f"{LINE}\n{LINE}\n")
    assert [(thread.id, [m.laughs for m in thread.messages]) for thread in clean] == [(7, [0, 2])] * 2
    assert read(f"\r\n{LINE}\r\n\r\n{LINE}", "utf-8-sig") == clean
    assert read(f"{LINE}\r{LINE}\r") == clean
    assert read(json.dumps(THREAD, indent=2)) == clean[:1]
    assert read(json.dumps([THREAD, THREAD], indent=2)) == clean


def test_a_bad_line_is_named_and_the_rest_are_read(read):
    broken, incomplete, good = read(f'{{"id": 1,\n{{"id": 2, "messages": [{{"speaker": "A"}}]}}\n{LINE}')
    assert str(broken).startswith("line 1: not valid JSON")
    assert str(incomplete) == "line 2: messages.0.text: Field required"
    assert good.id == 7


@pytest.mark.parametrize(
    ("content", "encoding", "cause"),
    [(" \n", "utf-8", "empty"), (LINE, "utf-16", "UTF-8"), ('{"id": 1, "type": "other"}', "utf-8", "messages")],
)
def test_an_unreadable_file_names_the_cause(read, content, encoding, cause):
    [refusal] = read(content, encoding)
    assert cause in str(refusal)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_telegram_export_splits_into_conversations(read, indent):
    def message(id, time, **fields):
        return {
            "id": id,
            "type": "message",
            "date": f"2026-01-01T{time}:00",
            "from": "Ann",
            "from_id": "user1",
        } | fields

    messages = [
        message(1, "09:00", type="service", text=""),
        message(2, "09:01", text=["see ", {"type": "bold", "text": "this"}], reactions=[{"emoji": "🤣", "count": 3}]),
        message(3, "15:00", text="later", reply_to_message_id=2),
    ]
    morning, afternoon = read(
        json.dumps({"name": "Club", "type": "private_group", "messages": messages}, indent=indent)
    )
    assert [(m.author.is_bot, m.text, m.laughs) for m in morning.messages] == [(True, "", 0), (False, "see this", 3)]
    assert (afternoon.id, afternoon.messages[0].reply_to) == ("3", "2")


def test_a_discord_export(read):
    message = {
        "id": "5",
        "type": "Reply",
        "timestamp": "2026-01-01T09:00:00.5+02:00",
        "content": "hi",
        "author": {"id": "1", "name": "ann", "nickname": "Ann", "isBot": False},
        "reference": {"messageId": "4"},
        "reactions": [{"emoji": {"name": "KEKW"}, "count": 2}, {"emoji": {"name": "👍"}, "count": 9}],
    }
    [thread] = read(json.dumps({"guild": {}, "messages": [message]}, indent=2))
    assert [(m.author.name, m.reply_to, m.laughs) for m in thread.messages] == [("Ann", "4", 2)]
    del message["content"]
    [thread] = read(json.dumps({"guild": {}, "messages": [message]}, indent=2))
    assert thread.messages[0].author.name == "Ann"


def export(count, seconds_apart=600):
    messages = [{"id": n, "date_unixtime": 1 + n * seconds_apart, "from": "A", "text": "é" * 200} for n in range(count)]
    return json.dumps({"name": "Club", "type": "private_group", "messages": messages}, indent=1, ensure_ascii=False)


def test_an_export_as_editors_save_it_or_cut_off(read):
    text = export(400, 3600)
    assert read(text.replace("\n", "\r\n"), "utf-8-sig") == read(text)
    *threads, refusal = read(text[:-50])
    assert threads == read(text)[: len(threads)] != []
    assert "cut off" in str(refusal)
    assert read(export(0)) == []
    assert "messages.3.date_unixtime" in str(read(text.replace("10801", '"soon"'))[-1])


def test_an_export_is_read_in_bounded_memory():
    def peak(count):
        file = io.BytesIO(export(count).encode())
        tracemalloc.start()
        try:
            assert sum(len(thread.messages) for thread in read_threads(file)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(12_000) < 1.2 * peak(3000)
