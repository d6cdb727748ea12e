"""I2P-GAN's visual-poetic embedding, on frozen picture and sentence vectors."""

from collections import Counter
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from deadpan.inference import weightfile
from deadpan.inference.phrases import embed_phrases
from deadpan.training.loop import batched, optimise, trainable
from deadpan.training.multim import load_pairs, sentence_means
from deadpan.training.recipe import Run

OBJECTS = """
    tree leaf flower rose blossom petal grass branch bird wing butterfly bee cat dog horse fish moon sun star cloud
    stone rock wave boat ship door window wall house bridge train light candle fire hand eye face hair child woman man
    book
""".split()  # noqa: SIM905
SCENES = """
    sea ocean shore beach river lake water sky mountain hill field forest wood garden road path street city night
    morning dawn evening sunset day winter spring summer autumn snow rain storm wind fog mist ice dark shadow earth
""".split()  # noqa: SIM905
SENTIMENTS = 40
WIDTH = 256
MARGIN = 0.2
BATCH, PASSES, LEARNING_RATE = 128, 8, 1e-3


class PoeticEmbedding(nn.Module):
    def __init__(self, picture_width: int, poem_width: int) -> None:
        super().__init__()
        sizes = (len(OBJECTS), len(SCENES), SENTIMENTS)
        self.aspects = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(picture_width), nn.Dropout(0.3), nn.Linear(picture_width, WIDTH), nn.GELU())
            for _ in sizes
        )
        self.keywords = nn.ModuleList(nn.Linear(WIDTH, size) for size in sizes)
        self.from_picture = nn.Linear(len(sizes) * WIDTH, WIDTH)
        self.from_poem = nn.Sequential(nn.LayerNorm(poem_width), nn.Dropout(0.1), nn.Linear(poem_width, WIDTH))

    def see(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each picture's place in the space, and its logits for the object, scene and sentiment keywords."""
        aspects = [aspect(pictures) for aspect in self.aspects]
        logits = torch.cat([head(aspect) for head, aspect in zip(self.keywords, aspects, strict=True)], 1)
        return F.normalize(self.from_picture(torch.cat(aspects, 1))), logits

    def read(self, sentence_vectors: Tensor) -> Tensor:
        return F.normalize(self.from_poem(sentence_vectors))


def keyword_labels(poems: Sequence[str]) -> Tensor:
    words = [{form for word in poem.split() for form in (word, word.removesuffix("s"))} for poem in poems]
    lexicon, counts = SentimentIntensityAnalyzer().lexicon, Counter(word for some in words for word in some)
    sentiments = sorted((word for word in lexicon if abs(lexicon[word]) > 1.5), key=lambda word: -counts[word])
    return torch.tensor([[key in some for key in (*OBJECTS, *SCENES, *sentiments[:SENTIMENTS])] for some in words])


def ranking_loss(pictures: Tensor, poems: Tensor) -> Tensor:
    scores = pictures @ poems.T
    hinges = (MARGIN - scores.diag() + scores).relu() + (MARGIN - scores.diag()[:, None] + scores).relu()
    return hinges.masked_fill(torch.eye(len(scores), dtype=torch.bool), 0).mean()


def load_embedding(run: Run) -> PoeticEmbedding:
    tensors, notes = weightfile.load(run.made_by("poetic"), run.models.embedder)
    embedding = PoeticEmbedding(*notes["widths"])
    embedding.load_state_dict(tensors)
    return embedding.eval().requires_grad_(False)


def train(run: Run) -> dict[str, float]:
    torch.manual_seed(0)
    training, test, pool = load_pairs(run)
    rows = {poem: row for row, poem in enumerate(pool)}
    poems, labels = sentence_means(run, pool)[[rows[poem] for poem in training.poems]], keyword_labels(training.poems)
    widths = [training.pictures.shape[1], poems.shape[1]]
    embedding = PoeticEmbedding(*widths)

    def loss_of(batch: list[int]) -> Tensor:
        seen, logits = embedding.see(training.pictures[batch])
        keywords = F.binary_cross_entropy_with_logits(logits, labels[batch].float())
        return ranking_loss(seen, embedding.read(poems[batch])) + keywords

    batches, checkpoint = batched(range(len(poems)), BATCH, PASSES), run.scratch("poetic", training.poems)
    optimise(trainable(embedding), batches, loss_of, LEARNING_RATE, checkpoint, checkpoints=2)
    weightfile.save(run.output("poetic"), embedding.state_dict(), run.models.embedder, widths=widths)

    embedding, flat = load_embedding(run), [poem.replace("\n", " ") for poem in test.poems]
    figures: dict[str, float] = {"training pairs": len(poems), "test pairs": len(flat)}
    for name, scores in {
        "trained": embedding.see(test.pictures)[0] @ embedding.read(sentence_means(run, test.poems)).T,
        "SigLIP2": test.pictures @ embed_phrases(flat, run.models.embedder, run.runtime).T,
    }.items():
        ranks = (scores > scores.diag()[:, None]).sum(1)
        figures |= {f"{name}: recall at {k}": float((ranks < k).float().mean()) for k in (1, 5, 10)}
    return figures
