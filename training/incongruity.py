"""The DIP sarcasm detector (Wen, Jia and Yang, 2023): a factual and an affective branch over a picture and a text."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from deadpan.inference.backbones import OWN_CODE_ONLY, load_tokenizer, locate
from deadpan.training.m2sag import clean

Picture = Tensor | Sequence[str]
"""Its regions' embeddings, or words that say what it shows."""
WIDTH = 192
MAX_TOKENS = 40
MOMENTUM = 0.05
CONTRAST_TEMPERATURE = 0.2


@dataclass(frozen=True)
class Cues:
    logit: Tensor
    agreement: Tensor
    """The cosine between the picture's and the text's facts."""
    feelings: Tensor
    """[picture or text, example, channel]"""
    polarities: Tensor


def _pool(parts: Tensor, relevance: Tensor, present: Tensor) -> Tensor:
    return torch.einsum("bn,bnc->bc", relevance.masked_fill(~present, -torch.inf).softmax(1), parts)


class Dip(nn.Module):
    def __init__(self, text_backbone: str, region_width: int) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(locate(text_backbone), add_pooling_layer=False, **OWN_CODE_ONLY)
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.tokenizer = load_tokenizer(text_backbone)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        text_width = self.encoder.config.hidden_size
        self.from_text, self.from_words, self.from_regions = (
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, WIDTH))
            for width in (text_width, text_width, region_width)
        )
        self.facts = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2))
        self.feeling = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.polarity = nn.Linear(WIDTH, 1)
        self.fused = nn.Linear(3 * WIDTH, 1)
        # Running statistics, so that a score does not depend on its neighbours in a batch.
        self.channel_weights, self.means, self.variances = (
            nn.Parameter(start, requires_grad=False) for start in (torch.ones(WIDTH), torch.zeros(2), torch.ones(2))
        )

    def _tokens(self, text: str, special: bool) -> Tensor:
        return torch.tensor(self.tokenizer.encode(text, add_special_tokens=special).ids, device=self.means.device)

    def _patches(self, picture: Picture) -> Tensor:
        if isinstance(picture, Tensor):
            return torch.as_tensor(self.from_regions(picture.to(self.means)))
        words = self.encoder.get_input_embeddings()(self._tokens(" ".join(picture) or "photo", False))
        return torch.as_tensor(self.from_words(words))

    def forward(self, pictures: Sequence[Picture], texts: Sequence[str]) -> Cues:
        sides = [list(map(self._patches, pictures)), [self._tokens(text, True) for text in texts]]
        has_patch, has_token = (pad_sequence([torch.ones(len(x)) for x in side], True) > 0 for side in sides)
        has_patch, has_token = has_patch.to(self.means.device), has_token.to(self.means.device)
        patches = pad_sequence(sides[0], True).float()
        tokens = self.from_text(self.encoder(pad_sequence(sides[1], True), has_token).last_hidden_state).float()
        likeness = patches @ tokens.mT / WIDTH**0.5 * (has_patch[:, :, None] & has_token[:, None])
        picture = _pool(patches, likeness.sum(2) / has_token.sum(1, keepdim=True), has_patch)
        text = _pool(tokens, likeness.sum(1) / has_patch.sum(1, keepdim=True), has_token)

        seen, said = (layer(side).float() for layer, side in zip(self.facts, (picture, text), strict=True))
        if self.training:
            spread = (seen * said).detach().var(0, correction=0) + 1e-6
            self.channel_weights.lerp_(spread / spread.mean(), MOMENTUM)
        agreement = F.cosine_similarity(seen * self.channel_weights, said * self.channel_weights)
        plain, sarcastic = torch.distributions.Normal(self.means, self.variances.sqrt()).log_prob(agreement[:, None]).T
        feelings = self.feeling(torch.stack([picture, text])).float()
        polarities = self.polarity(feelings)[..., 0].float().tanh()
        fused = self.fused(torch.cat([seen * said, feelings[0] - feelings[1], text], 1))[:, 0].float()
        logit = fused + (sarcastic.exp() - plain.exp()) + (polarities[0] - polarities[1]).abs()
        return Cues(logit, agreement, feelings, polarities)

    def loss(self, cues: Cues, labels: Tensor, text_polarities: Tensor) -> Tensor:
        """A picture is taken to feel like its text when the text is plain, and the opposite when it is sarcastic."""
        for label in (0, 1):
            if len(recent := cues.agreement.detach()[labels == label]) > 1:
                self.means[label].lerp_(recent.mean(), MOMENTUM)
                self.variances[label].lerp_(recent.var().clamp(min=0.02), MOMENTUM)
        wanted = torch.stack([text_polarities * (1 - 2 * labels), text_polarities])
        picture, text = F.normalize(cues.feelings, dim=2)
        closeness = (-(wanted[0][:, None] - wanted[1]).abs() / CONTRAST_TEMPERATURE).softmax(1)
        contrast = F.cross_entropy(picture @ text.T / CONTRAST_TEMPERATURE, closeness)
        affective = F.mse_loss(cues.polarities, wanted) + contrast
        return F.binary_cross_entropy_with_logits(cues.logit, labels) + 0.1 * affective

    @torch.no_grad()
    def score(self, picture: Picture, texts: Sequence[str]) -> Tensor:
        """The probability that each text is sarcastic about this picture."""
        cues: Cues = self([picture] * len(texts), list(map(clean, texts)))
        return cues.logit.sigmoid().cpu()
