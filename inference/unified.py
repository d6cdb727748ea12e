"""UNIFIED-CO-ATT's second half: spells a tag by generating words, or copying them from the post or the classifier."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from deadpan.inference.coattention import DROPOUT, END, UNKNOWN, CoAttention, Post, Read, attention

MOST_TAG_WORDS = 5
AGGREGATED_TAGS = 5


def _best_of_each(chances: Tensor, owners: Tensor, beam: int, least: float) -> tuple[Tensor, Tensor]:
    """The rows and columns of each owner's `beam` best chances that are over `least`."""
    best, columns = chances.topk(min(beam, chances.shape[1]))
    ranked = best.flatten().argsort(descending=True)
    rows = ranked // best.shape[1]
    ranks = F.one_hot(owners[rows]).cumsum(0).gather(1, owners[rows, None])[:, 0]
    kept = (ranks <= beam) & (best.flatten()[ranked] > least)
    return rows[kept], columns.flatten()[ranked[kept]]


class Unified(nn.Module):
    def __init__(self, vocabulary: Sequence[str], tags: Sequence[Sequence[str]], source_width: int, width: int) -> None:
        super().__init__()
        self.vocabulary, self.reader = vocabulary, CoAttention(vocabulary, tags, source_width, width)
        self._spellings = self.spell(tags, [()] * len(tags))
        self.gru, self.ask = nn.GRU(2 * width, width, batch_first=True), nn.Linear(width, width)
        self.mix = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(3 * width, width), nn.Tanh())
        self.trust = nn.Linear(3, 1)
        self.trust.weight.data, self.trust.bias.data = torch.tensor([[3.0, 1.0, 2.0]]), torch.tensor([-0.5])
        self.switch, self.word_bias = nn.Linear(width, 2), nn.Parameter(torch.zeros(len(vocabulary)))

    def spell(self, tags: Sequence[Sequence[str]], sources: Sequence[Sequence[str]]) -> Tensor:
        """Each tag's slots, ending in END and padded with it."""
        pairs = zip(tags, sources, strict=True)
        slots = [torch.tensor([*self.reader.slots_of(tag[:MOST_TAG_WORDS], source), END]) for tag, source in pairs]
        spelt = pad_sequence(slots, batch_first=True, padding_value=END)
        return F.pad(spelt, (0, MOST_TAG_WORDS + 1 - spelt.shape[1]), value=END)

    def _advise(self, read: Read, before: Tensor, doubt: Tensor) -> tuple[Tensor, Tensor]:
        """At each step, the next word of each of the classifier's best tags that is still in play, and its chance.

        The chances add up to how far the classifier is trusted, which is learnt from how sure it is, less the
        decoder's own doubt.
        """
        beliefs, tags = read.tag_logits.detach().softmax(1).topk(min(AGGREGATED_TAGS, len(self._spellings)))
        spelt = self._spellings[tags][..., : before.shape[1]]
        in_play = (F.pad(spelt[..., :-1], (1, 0), value=END) == before[:, None]).cumprod(2)
        beliefs = (beliefs[..., None] * in_play).mT
        signs = torch.stack([beliefs.amax(2), beliefs.sum(2), (before != END).float()], 2)
        trust = (self.trust(signs) - doubt).sigmoid()
        return spelt.mT, trust * F.normalize(beliefs, p=1, dim=2)

    def forward(self, read: Read, before: Tensor, aggregating: bool) -> tuple[Tensor, Tensor, Tensor]:
        """After each of the slots `before`: each word's chance by generation, and slots to copy with their chances."""
        # Where the last word stands in the post says what comes next, even if neither is in the vocabulary.
        here = F.normalize(((before[..., None] == read.slots[:, None]) & read.present[:, None]).float(), p=1, dim=2)
        states, _ = self.gru(torch.cat([self.reader.embed(before), here @ read.states], 2), read.fused.tanh()[None])
        looks = attention(self.ask(states), read.states, read.present)
        mixed = self.mix(torch.cat([states, looks @ read.states, read.fused[:, None].expand_as(states)], 2))
        leaning, doubt = self.switch(mixed).chunk(2, 2)
        switch = leaning.sigmoid()
        generated = F.linear(mixed, self.reader.words.weight, self.word_bias).softmax(2)
        advised, shares = self._advise(read, before, doubt)
        shares = shares * aggregating
        rest, slots = 1 - shares.sum(2, keepdim=True), torch.cat([read.slots[:, None].expand_as(looks), advised], 2)
        return rest * switch * generated, slots, torch.cat([rest * (1 - switch) * looks, shares], 2)

    def surprisal(self, read: Read, spelt: Tensor, aggregating: bool) -> Tensor:
        """Of each row's whole tag."""
        spelt = spelt[:, : int((spelt != END).sum(1).max()) + 1]
        before = F.pad(spelt[:, :-1], (1, 0), value=END)
        generated, slots, copied = self(read, before, aggregating)
        known = spelt < len(self.vocabulary)
        chances = generated.gather(2, (spelt * known)[..., None])[..., 0] * known
        chances = chances + (copied * (slots == spelt[..., None])).sum(2)
        return -torch.sum((chances + 1e-9).log() * F.pad(before[:, 1:] != END, (1, 0), value=True), 1)

    @torch.no_grad()
    def search(
        self, posts: Sequence[Post], read: Read, beam: int, least: float, aggregating: bool = True
    ) -> list[dict[tuple[str, ...], float]]:
        """For each post, the tags that beam search finds, likeliest first, with their chances if over `least`."""
        names = [[*self.vocabulary, *map(str.lower, post.words)] for post in posts]
        found: list[dict[tuple[str, ...], float]] = [{} for _ in posts]
        owners, before = torch.arange(len(posts)), torch.full((len(posts), 1), END)
        chances = torch.ones(len(posts))
        while len(owners) and before.shape[1] <= MOST_TAG_WORDS + 1:
            generated, slots, copied = (part[:, -1] for part in self(read.rows(owners), before, aggregating))
            following = F.pad(generated, (0, read.slots.shape[1])).scatter_add_(1, slots, copied) * chances[:, None]
            for owner, words, chance in zip(owners.tolist(), before.tolist(), following[:, END].tolist(), strict=True):
                if words[1:] and chance > least:
                    found[owner][tuple(names[owner][slot] for slot in words[1:])] = chance
            following[:, [END, UNKNOWN]] = 0
            parents, slots = _best_of_each(following, owners, beam, least)
            owners, chances = owners[parents], following[parents, slots]
            before = torch.cat([before[parents], slots[:, None]], 1)
        return [dict(sorted(some.items(), key=lambda item: -item[1])) for some in found]
