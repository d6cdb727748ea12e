from hypothesis import given
from hypothesis import strategies as st

from deadpan.adapters.telegram.rendering import render, render_pop_up
from deadpan.bot.events import Chat, Link, Message, Person, Place, Reply
from tests.adapters.telegram.fake_chat import Post, utf16_length

TARGET = Message("1", Place(Chat("telegram", "-1")), Person("2", "Ada"), 0, link="https://t.me/c/1/1")
texts = st.text("ab1 @.:/_*<😀é\n", max_size=30)


@given(texts, texts, st.sampled_from([1, 400]))
def test_any_text_fits_pings_nobody_and_keeps_its_entities_in_place(text, name, repeats):
    reply = Reply(text * repeats, links=[Link(f"1. {name}", TARGET)], spoiler=True)
    rendered = render(reply)
    seen = Post({"text": rendered.text, "entities": [entity.to_dict() for entity in rendered.entities]})
    assert utf16_length(rendered.text) <= 4096 and utf16_length(render_pop_up(reply)) <= 200
    assert seen.detected == []
    assert seen.text == f"{seen.hidden[0]}\n{next(iter(seen.links))}"
    assert repeats > 1 or seen.hidden == [text.strip() or "…"]
