import re

from hypothesis import given
from hypothesis import strategies as st

from deadpan.adapters.discord.rendering import content, escape
from deadpan.bot.events import Reply

PIECES = [*"\\*_~|`<>[]()#-@:/. \n1a😂", "everyone", "https://", "discord.gg/"]
markup = st.lists(st.sampled_from(PIECES)).map("".join)


@given(markup)
def test_escaped_text_reads_the_same_and_holds_no_markup(text):
    escaped = escape(text)
    assert re.sub(r"\\(.)", r"\1", escaped).replace("\u200b", "") == text
    unescaped = re.sub(r"\\.", "x", escaped)
    assert not re.search(r"[*_~|`<>\[\]\\]|://|@everyone|discord\.gg/|^ *(-|#+ |\d+\. )", unescaped, re.MULTILINE)


@given(markup, st.integers(1, 2000))
def test_a_spoiler_fits_and_stays_closed_at_any_length(text, times):
    rendered = content(Reply(text * times, spoiler=True))
    assert len(rendered.encode("utf-16-le")) <= 2 * 2000
    assert re.fullmatch(r"\|\|[^|]*\|\|", re.sub(r"\\.", "x", rendered))
