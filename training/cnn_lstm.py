"""The paper's baseline, with no pretraining: a CNN over each message's tokens, and an LSTM over the messages."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from deadpan.inference.bcsi import QUESTIONS
from deadpan.inference.messages import MessageEncoder
from deadpan.training.punchlines import Batch, texts_of

WIDTH = 64


class CnnLstm(nn.Module):
    def __init__(self, encoder: MessageEncoder, training_set: Batch) -> None:
        super().__init__()
        self._tokenise = encoder.tokenise
        seen = sorted({token for tokens in encoder.tokenise(texts_of(training_set)) for token in tokens})
        self._numbers = {token: number for number, token in enumerate(seen, 1)}
        self.embed = nn.Embedding(len(seen) + 1, WIDTH, padding_idx=0)
        self.convolve = nn.Conv1d(WIDTH, 2 * WIDTH, 3, padding=1)
        self.lstm = nn.LSTM(2 * WIDTH, WIDTH, bidirectional=True)
        self.answer = nn.Linear(2 * WIDTH, len(QUESTIONS))

    def forward(self, batch: Batch) -> Tensor:
        rows = [torch.tensor([self._numbers.get(token, 0) for token in one]) for one in self._tokenise(texts_of(batch))]
        words = F.dropout(self.embed(pad_sequence(rows, True).to(self.embed.weight.device)), 0.3, self.training)
        dialogues = self.convolve(words.mT).relu().amax(2).split([len(dialogue.lines) for dialogue in batch])
        logits: Tensor = self.answer(torch.cat([self.lstm(messages)[0] for messages in dialogues]))
        return logits
