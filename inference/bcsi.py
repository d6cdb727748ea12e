"""BCSI: a message's logits are the sum of what its first token, its words and its neighbours say."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence, pad_sequence

QUESTIONS = ("punchline", "joke", "grave", "solemn")
"""Is it a sitcom's punchline; a joke in a chat; itself grief, bad news or anger; part of serious talk?"""
WIDTH = 256
HEADS = 8
REACH = 8  # Attention goes no further, so that a window of a long thread reads like the whole.
TURNS = (-2, -1, 1, 2)


def _both_ways(lstm: nn.LSTM, sequences: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Return the padded outputs, and which of them are real."""
    outputs, lengths = pad_packed_sequence(lstm(pack_sequence(list(sequences), enforce_sorted=False))[0], True)
    return outputs, (torch.arange(outputs.shape[1]) < lengths[:, None]).to(outputs.device)


class Semantic(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH // 2, bidirectional=True)
        self.attention = nn.MultiheadAttention(WIDTH, HEADS, dropout=0.1, batch_first=True)
        self.answer = nn.Linear(WIDTH, len(QUESTIONS))

    def forward(self, messages: Sequence[Tensor]) -> Tensor:
        narrowed = self.narrow(F.dropout(torch.cat(list(messages)), 0.15, self.training))
        words, real = _both_ways(self.lstm, narrowed.split([len(message) for message in messages]))
        attended = self.attention(words, words, words, key_padding_mask=~real, need_weights=False)[0]
        logits: Tensor = self.answer((attended * real[..., None]).sum(1) / real.sum(1, keepdim=True))
        return logits


class Context(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.turns = nn.Linear(len(TURNS), WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH // 2, bidirectional=True)
        self.convolution = nn.Linear(3 * WIDTH, WIDTH)
        self.attention = nn.MultiheadAttention(WIDTH, HEADS, dropout=0.1, batch_first=True)
        self.answer = nn.Linear(WIDTH, len(QUESTIONS))

    def forward(self, vectors: Tensor, speakers: Sequence[Sequence[int]]) -> Tensor:
        # All it learns of a speaker is which nearby turns are theirs too.
        same = [
            [0 <= at + turn < len(talk) and talk[at + turn] == speaker for turn in TURNS]
            for talk in speakers
            for at, speaker in enumerate(talk)
        ]
        vectors = F.dropout(vectors, 0.15, self.training) + self.turns(vectors.new_tensor(same))
        dialogues = vectors.split([len(talk) for talk in speakers])
        recalled, real = _both_ways(self.lstm, dialogues)
        summed = recalled + pad_sequence(list(dialogues), True)
        local = self.convolution(F.pad(summed, (0, 0, 1, 1)).unfold(1, 3, 1).flatten(2)).relu()
        places = torch.arange(real.shape[1], device=real.device)
        distance = (places[:, None] - places).abs()
        hidden = ((distance > REACH) | (~real[:, None] & (distance > 0))).repeat_interleave(HEADS, 0)
        attended = self.attention(summed, summed, summed, attn_mask=hidden, need_weights=False)[0]
        logits: Tensor = self.answer((F.dropout(local, 0.3, self.training) + attended)[real])
        return logits


class Bcsi(nn.Module):
    """Without `context` it is the paper's BSI; without `semantic`, its BCI."""

    def __init__(self, width: int, semantic: bool = True, context: bool = True) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Linear(width, WIDTH), nn.LayerNorm(WIDTH))
        self.answer = nn.Linear(WIDTH, len(QUESTIONS))
        self.semantic = Semantic(width) if semantic else None
        self.context = Context() if context else None

    def encode(self, messages: Sequence[Tensor]) -> Tensor:
        """For each message's token states, all that `forward` needs of it: a vector, then its own logits."""
        vectors = self.narrow(torch.stack([message[0] for message in messages]))
        logits = self.answer(F.dropout(vectors, 0.15, self.training))
        return torch.cat([vectors, logits + self.semantic(messages) if self.semantic else logits], 1)

    def forward(self, encodings: Tensor, speakers: Sequence[Sequence[int]]) -> Tensor:
        """`speakers` has a list for each dialogue, whose messages' `encodings` lie end to end."""
        vectors, logits = encodings[:, :WIDTH], encodings[:, WIDTH:]
        return logits + self.context(vectors, speakers) if self.context else logits
