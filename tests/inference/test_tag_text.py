import pytest
from hypothesis import given
from hypothesis import strategies as st

from deadpan.inference.tag_text import HASHTAG, as_tag, post_words, split_words


@pytest.mark.parametrize(
    ("typed", "tag"),
    [
        ("lake bled", "LakeBled"),
        ("CANNON BEACH", "CannonBeach"),
        ("Steam Deck OLED", "SteamDeckOLED"),
        ("iPhone 17", "iPhone17"),
        ("Saint-Malo", "SaintMalo"),
        ("Devil's Tower", "DevilsTower"),
        ("озеро Байкал", "ОзероБайкал"),
        ("ताज महल", "ताजमहल"),
        ("旭山動物園", "旭山動物園"),
        ("今日は旭山動物園に行った", ""),
        ("2024", ""),
        ("x" * 31, ""),
    ],
)
def test_a_name_becomes_a_readable_tag(typed, tag):
    assert as_tag(post_words(typed)) == tag


@given(st.text())
def test_any_tag_is_one_whole_hashtag(text):
    tag = as_tag(post_words(text))
    assert not tag or (HASHTAG.fullmatch(f"#{tag}") and split_words(tag))


@pytest.mark.parametrize("hidden", ["https://a.example/Bled", "@Bled", "me@Bled.example", "||Lake Bled||", "#Bled"])
def test_links_mentions_spoilers_and_hashtags_cannot_be_copied(hidden):
    assert "Bled" not in post_words(f"off to {hidden} today")
