"""How well each tag suits a picture, from SigLIP2's vectors alone."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SHARPNESS = 100.0


def photo_of(phrase: str) -> str:
    return f"a photo of {phrase}."


class Likeness(nn.Module):
    """The tags that a picture can show come first, and only they have vectors."""

    def __init__(self, vectors: Tensor, tag_count: int) -> None:
        super().__init__()
        self.vectors, self.bias = nn.Parameter(vectors), nn.Parameter(torch.zeros(tag_count))
        self.calibration = nn.Parameter(torch.tensor([0.5, 0.2, 0.0, -6.0]))

    def of(self, embeddings: Tensor, vectors: Tensor) -> Tensor:
        """Log-odds, from the likeness itself and from how it compares with the vocabulary's."""
        known = SHARPNESS * embeddings @ self.vectors.T
        own = known if vectors is self.vectors else SHARPNESS * embeddings @ vectors.T
        relative, absolute, offset, _ = self.calibration
        log_odds: Tensor = relative * (own - known.logsumexp(1, keepdim=True)) + absolute * own + offset
        return log_odds

    def forward(self, embeddings: Tensor) -> Tensor:
        unseen = self.calibration[3].expand(len(embeddings), len(self.bias) - len(self.vectors))
        return torch.cat([self.of(embeddings, self.vectors), unseen], 1) + self.bias

    def alike(self, one: int, other: int) -> float:
        if max(one, other) >= len(self.vectors):
            return 0.0
        return float(F.cosine_similarity(self.vectors[one], self.vectors[other], dim=0))
