from deadpan.inference.english import rhymes, syllables, unknown_words
from deadpan.inference.forms import keeps_form


def test_syllables():
    assert syllables("The kettle’s low, blue-grey song") == 7
    assert syllables("a flibbertigobble") is None


def test_rhymes_go_by_sound_and_need_two_words():
    assert rhymes("all the way through,", "Blue.")
    assert not rhymes("a cough", "the bough")
    assert not rhymes("blue", "so blue")


def test_forms():
    haiku = "One cup on the shelf,\nturned to face the kitchen wall,\nsulking until tea."
    quatrain = "The bus is late,\nthe rain is not.\nI hold my place,\nit's all I've got."
    assert [keeps_form(haiku, form) for form in ("haiku", "rhyme", "free")] == [True, False, False]
    assert [keeps_form(quatrain, form) for form in ("haiku", "rhyme", "free")] == [False, True, True]
    assert not keeps_form(haiku.replace("cup", "teacup"), "haiku")
    assert not keeps_form(haiku.replace("cup on the shelf,", "blue cup on the"), "haiku")
    assert not keeps_form(haiku.replace("cup on the shelf,", "cup, one shelf. It"), "haiku")


def test_made_up_words_are_noticed():
    assert unknown_words("The giraffes got their ownembrance day, all 2 of them.") == {"ownembrance"}
