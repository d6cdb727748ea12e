"""MultiM-Poem's pairs, split by poem and by picture, in one spelling for all sources of text."""

import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from deadpan.inference.backbones import OWN_CODE_ONLY, locate
from deadpan.inference.originality import words_of
from deadpan.training.photos import SAME_PICTURE, are_free_to_train_on, embed_photos
from deadpan.training.recipe import Run, read_table
from deadpan.training.unranked import photos_the_writer_knows

FOLDER = "photos/multim-poem"
MOST_LINES, MOST_WORDS = 8, 10
ONE_TEST_POEM_IN = 12


@dataclass(frozen=True)
class Pairs:
    paths: list[Path]
    pictures: Tensor
    poems: list[str]

    def only(self, keep: Tensor) -> "Pairs":
        rows = keep.nonzero()[:, 0].tolist()
        return Pairs([self.paths[row] for row in rows], self.pictures[rows], [self.poems[row] for row in rows])


def normalise(text: str) -> str:
    """Without case and punctuation, from which alone a discriminator could tell the sources apart."""
    lines = filter(None, (" ".join(words_of(line)[:MOST_WORDS]) for line in text.splitlines()))
    return "\n".join(list(lines)[:MOST_LINES])


def load_pairs(run: Run) -> tuple[Pairs, Pairs, list[str]]:
    """The training pairs, the test pairs, and every poem that training may use, with a picture or without."""
    records = json.loads(run.dataset(f"{FOLDER}/multim_poem.json").read_bytes())[: run.limit]
    poems = {str(record["id"]): poem for record in records if (poem := normalise(record["poem"]))}
    rows = [row for row in read_table(run.dataset(f"{FOLDER}/pairs.csv")) if row["poem_id"] in poems]
    paths = [run.dataset(FOLDER) / row["picture_file"] for row in rows]
    pairs = Pairs(paths, embed_photos(run, paths), [poems[row["poem_id"]] for row in rows])

    # By its first line, as one poem turns up cut to different lengths.
    held_out = {poem for poem in poems.values() if zlib.crc32(poem.split("\n")[0].encode()) % ONE_TEST_POEM_IN == 0}
    known, free = photos_the_writer_knows(), are_free_to_train_on(run, pairs.pictures)
    last_row = {poem: row for row, poem in enumerate(pairs.poems) if poem in held_out}
    unseen = [
        last_row.get(pairs.poems[i]) == i and f"{FOLDER}/{r['picture_file']}" not in known for i, r in enumerate(rows)
    ]
    test = pairs.only(free & torch.tensor(unseen))
    apart = (pairs.pictures @ test.pictures.T).amax(1) < SAME_PICTURE
    training = pairs.only(free & apart & torch.tensor([poem not in held_out for poem in pairs.poems]))
    return training, test, sorted(set(poems.values()) - held_out)


def load_paragraphs(run: Run) -> list[str]:
    """Prose descriptions, a sentence to a line."""
    listings = [json.loads(path.read_bytes()) for path in sorted(run.dataset("poems/image-paragraphs").glob("*.json"))]
    captions = [row["caption"] for listing in listings for row in listing["annotations"]][: run.limit]
    return [normalise(re.sub(r"[.!?] +", "\n", caption)) for caption in captions]


def sentence_means(run: Run, poems: Sequence[str]) -> Tensor:
    """Each poem's mean sentence vector."""

    @torch.no_grad()
    def compute() -> Tensor:
        model = AutoModel.from_pretrained(locate(run.sentences), add_pooling_layer=False, **OWN_CODE_ONLY)
        model, tokenizer = run.runtime.adopt(model, model.encoder), AutoTokenizer.from_pretrained(locate(run.sentences))
        lines = sorted({line for poem in poems for line in poem.split("\n")}, key=len)
        vectors: dict[str, Tensor] = {}
        for start in tqdm(range(0, len(lines), 128), "Lines", disable=None):
            batch = tokenizer(lines[start : start + 128], padding=True, return_tensors="pt").to(run.runtime.device)
            sums = (model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1)
            vectors.update(zip(lines[start : start + 128], F.normalize(sums.float()).cpu(), strict=True))
        return torch.stack([torch.stack([vectors[line] for line in poem.split("\n")]).mean(0) for poem in poems]).half()

    return F.normalize(run.cached("poems", (run.sentences, poems), compute).float())
