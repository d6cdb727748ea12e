"""Chooses a post's hashtags: the chat's own, names that the decoder copies, and the classifier's sure ones."""

from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path

import torch
from cachetools import LRUCache
from torch import Tensor

from deadpan.inference import weightfile
from deadpan.inference.coattention import Post, Read
from deadpan.inference.likeness import Likeness, photo_of
from deadpan.inference.phrases import WordVectors, embed_phrases
from deadpan.inference.runtime import Runtime
from deadpan.inference.tag_text import HASHTAG, as_tag, is_valid, mentions, post_words, split_words
from deadpan.inference.types import TagsRequest
from deadpan.inference.unified import Unified

WIDTH = 128
# Fewer tags are better than wrong ones.
SURE, SURE_OF_OWN, SURE_OF_NAME = 0.6, 0.3, 0.35
BEAM = 5
ALIKE = 0.93
# These groups say nothing after a more particular tag.
BROAD = {"animals", "food", "fruit", "vegetables", "plants", "sports", "transport", "art", "water", "house", "outdoors"}
REMEMBERED_OWN_TAGS = 4096
Screen = Callable[[Sequence[str]], list[bool]]


def source_words(text: str, printed: str) -> list[str]:
    return [*post_words(text), "|", *post_words(printed)]


class Tagger:
    def __init__(self, path: Path, backbone: str, runtime: Runtime) -> None:
        tensors, notes = weightfile.load(path, backbone)
        self.tags: list[str] = notes["tags"]
        self._groups, self._ids = notes["groups"], {tag.lower(): index for index, tag in enumerate(self.tags)}
        vectors = tensors["likeness.vectors"]
        self.likeness = Likeness(vectors, len(self.tags))
        self.model = Unified(notes["vocabulary"], list(map(split_words, self.tags)), vectors.shape[1], WIDTH)
        torch.nn.ModuleDict({"likeness": self.likeness, "model": self.model}).eval().load_state_dict(tensors)
        self._word_vectors = WordVectors(backbone)
        self._backbone, self._runtime = backbone, runtime
        self._own_vectors: LRUCache[str, Tensor] = LRUCache(REMEMBERED_OWN_TAGS)

    @torch.no_grad()
    def suggest(self, request: TagsRequest, regions: Tensor, printed: str, are_clean: Screen) -> list[str]:
        """`regions` has an entry for each picture of the post."""
        words, logits = source_words(request.text, printed), self.likeness(regions[:, 0])
        said, names = mentions([word.lower() for word in words]), []
        if len(words) > 1:
            vectors = self._word_vectors(words)
            posts = [Post(words, vectors, seen, prior) for seen, prior in zip(regions, logits, strict=True)]
            read = self.model.reader(posts)
            names = list(self._names(posts[0], read))
            # For a tag that the words do not mention, the picture's likeness alone is more often right.
            mentioned = [self._ids[tag] for tag in said if tag in self._ids]
            logits[:, mentioned] = read.tag_logits[:, mentioned]
        clean = are_clean([" ".join(split_words(name)) for name in names])
        offered = [
            *self._own(request.own, said, regions[:, 0]),
            *(name for name, is_clean in zip(names, clean, strict=True) if is_clean),
            *self._known(logits.sigmoid()),
        ]
        taken, chosen = list(filter(is_valid, HASHTAG.findall(request.text))), list[str]()
        for tag in offered:
            if len(chosen) < request.count and not any(self._repeats(tag, other) for other in taken + chosen):
                chosen.append(tag)
        return [f"#{tag}" for tag in chosen]

    def _known(self, chances: Tensor) -> list[str]:
        """One picture of an album must earn a tag, and all of them rank it."""
        sure = (chances.amax(0) >= SURE).nonzero()[:, 0]
        ranked = sure[chances[:, sure].mean(0).argsort(descending=True)].tolist()
        return [self.tags[tag] for place, tag in enumerate(ranked) if not place or self._groups[tag] not in BROAD]

    def _names(self, post: Post, read: Read) -> Iterator[str]:
        """Of what the decoder spells, only runs of the post's own words are trusted."""
        lowered = [word.lower() for word in post.words]
        for spelt in self.model.search([post], read, BEAM, SURE_OF_NAME)[0]:
            starts = (at for at in range(len(lowered)) if tuple(lowered[at : at + len(spelt)]) == spelt)
            if (at := next(starts, None)) is not None and (tag := as_tag(post.words[at : at + len(spelt)])):
                yield self.tags[self._ids[tag.lower()]] if tag.lower() in self._ids else tag

    def _own(self, tags: Sequence[str], said: Container[str], embeddings: Tensor) -> list[str]:
        if not tags:
            return []
        vectors = {tag: self._own_vectors[tag] for tag in tags if tag in self._own_vectors}
        if new := [tag for tag in tags if tag not in vectors]:
            phrases = [photo_of(" ".join(split_words(tag))) for tag in new]
            vectors |= zip(new, embed_phrases(phrases, self._backbone, self._runtime), strict=True)
            self._own_vectors.update(vectors)
        chances = self.likeness.of(embeddings, torch.stack(list(vectors.values()))).amax(0).sigmoid().tolist()
        scored = {
            tag: chance + ("".join(split_words(tag)) in said) for tag, chance in zip(vectors, chances, strict=True)
        }
        return [tag for tag in sorted(scored, key=lambda tag: -scored[tag]) if scored[tag] >= SURE_OF_OWN]

    def _repeats(self, tag: str, other: str) -> bool:
        words, others = ({word.removesuffix("s") for word in split_words(one)} for one in (tag, other))
        if tag.lower() == other.lower() or words <= others or others <= words:
            return True
        one, two = (self._ids.get(name.lower()) for name in (tag, other))
        if one is None or two is None:
            return False
        return bool(self._groups[one] == self._groups[two] or self.likeness.alike(one, two) > ALIKE)
