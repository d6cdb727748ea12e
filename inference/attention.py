"""Attention over one flat row of tokens, where a mask says which belong together."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]
"""From a layer's index and its [token, head, channel] queries, keys and values, to [token, width]."""
Cache = Tensor
"""[layer, key or value, head, token, channel]"""


def masked(visible: Tensor, like: Tensor, heads_per_key: int, cache: Cache | None) -> Attend:
    """`visible[i, j]` says whether new token i may attend to token j, counting the cached ones first."""
    count, total = visible.shape
    # Heads that share their keys are laid end to end as further queries, which every fused kernel accepts.
    mask = torch.where(visible.to(like.device), 0.0, -torch.inf).to(like.dtype).repeat(heads_per_key, 1)

    def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        keys, values = keys.transpose(0, 1), values.transpose(0, 1)
        if cache is not None:
            stored = cache[layer, :, :, :total]
            stored[0, :, -count:], stored[1, :, -count:] = keys, values
            keys, values = stored
        folded = queries.transpose(0, 1).reshape(1, len(keys), heads_per_key * count, -1)
        attended = F.scaled_dot_product_attention(folded, keys[None], values[None], mask)
        return attended.reshape(queries.shape[1], count, -1).transpose(0, 1).reshape(count, -1)

    return attend


def branch_layout(prompt_length: int, branch_lengths: list[int]) -> tuple[Tensor, Tensor]:
    """Lay out a prompt and then its continuations, none of which sees another. Return positions and views."""
    lengths = torch.tensor([prompt_length, *branch_lengths])
    owners = torch.arange(-1, len(branch_lengths)).repeat_interleave(lengths)
    positions = torch.cat([torch.arange(prompt_length), *(prompt_length + torch.arange(n) for n in branch_lengths)])
    return positions, ((owners[:, None] == owners) | (owners == -1)).tril()
