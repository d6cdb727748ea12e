"""The shipped laugh detector."""

from dataclasses import replace

import pytest
import torch

from deadpan.bot.ranking import CLEARLY_FUNNY
from deadpan.inference.humour import HumourReader
from deadpan.inference.merging import Merging
from deadpan.inference.messages import MessageEncoder
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Line

TALK = [
    Line(0, "what's the plan for tonight"),
    Line(1, "gym at six"),
    Line(2, "my fitness tracker has sent my family its condolences"),
    Line(0, "im crying"),
    Line(1, "see you there"),
]


@pytest.fixture(scope="module")
def reader():
    return HumourReader(ModelSettings(), Runtime.choose("cpu"))


@pytest.fixture
def encoded(monkeypatch):
    texts = []

    def recorded(encoder, some, states=MessageEncoder.states):
        texts.extend(some)
        return states(encoder, some)

    monkeypatch.setattr(MessageEncoder, "states", recorded)
    return texts


def test_the_joke_leads_and_the_replies_strengthen_it(reader):
    scores = [reading.funniness for reading in reader.read(TALK)]
    assert max(scores) == scores[2] > reader.read([*TALK[:3], TALK[4]])[2].funniness


def test_a_polite_laugh_earns_no_flag(reader):
    assert (
        reader.read([Line(0, "the keys are under the mat"), Line(1, "haha thanks")])[0].funniness
        < CLEARLY_FUNNY["normal"]
    )


def test_bad_news_makes_the_talk_serious_despite_a_laugh(reader):
    news, *_, comfort = reader.read([Line(0, "mum had a stroke last night lol"), Line(1, "oh no. which hospital?")])
    assert min(news.gravity, comfort.solemnity) > 0.5
    assert all(reading.solemnity < 0.3 for reading in reader.read(TALK))


def test_who_the_speakers_are_changes_nothing(reader):
    assert reader.read([replace(line, speaker=7 - line.speaker) for line in TALK]) == reader.read(TALK)


def test_a_new_message_is_the_only_one_encoded(reader, encoded):
    first = reader.read(TALK)
    known = [replace(line, encoding=reading.encoding) for line, reading in zip(TALK, first, strict=True)]
    encoded.clear()
    assert reader.read(known) == first
    reader.read([*known, Line(0, "bye"), Line(2, "bye")])
    assert encoded == ["bye"]


def test_an_encoding_of_other_words_or_a_damaged_one_is_made_again(reader, encoded):
    [reading] = reader.read([Line(0, "one")])
    reader.read([Line(0, "two", reading.encoding), Line(0, "one", reading.encoding[:-2])])
    assert encoded == ["one", "two", "one"]


def test_messages_that_share_a_row_read_as_they_do_alone():
    runtime = Runtime.choose("cpu", quantise=False)
    encoder = MessageEncoder(ModelSettings().dialogue, runtime, Merging({}, runtime))
    texts = ["", "word " * 100, "哈哈哈", *(line.text for line in TALK * 4)]
    alone = [encoder.states([text])[0] for text in texts]
    torch.testing.assert_close(encoder.states(texts), alone, atol=1e-3, rtol=1e-3)
