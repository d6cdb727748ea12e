"""A Llama decoder over one flat row of tokens.

Positions and a mask say which tokens belong together. Several continuations can therefore share one prompt, both
when sampling and when training, and the prompt's keys and values are computed and stored once.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deadpan.inference.attention import Attend, Cache, masked
from deadpan.inference.cores import across_cores
from deadpan.inference.merging import LinearFactory, Merging
from deadpan.inference.runtime import Runtime
from deadpan.inference.types import SetupError

FUSED_PROJECTIONS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "gate_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}


class Block(nn.Module):
    def __init__(self, config: Any, linears: Mapping[str, nn.Module], norms: list[Tensor]) -> None:
        super().__init__()
        self.heads, self.kv_heads = config.num_attention_heads, config.num_key_value_heads
        self.eps = config.rms_norm_eps
        self.qkv, self.out, self.gate_up, self.down = (linears[name] for name in FUSED_PROJECTIONS)
        self.attention_norm, self.mlp_norm = norms

    def forward(self, hidden: Tensor, cos: Tensor, sin: Tensor, attend: Callable[..., Tensor]) -> Tensor:
        projected = self.qkv(F.rms_norm(hidden, hidden.shape[1:], self.attention_norm, self.eps))
        heads = projected.unflatten(1, (self.heads + 2 * self.kv_heads, -1))
        turning, values = heads.split([self.heads + self.kv_heads, self.kv_heads], 1)
        turned = torch.addcmul(turning * cos, turning.roll(turning.shape[-1] // 2, -1), sin)
        queries, keys = turned.split([self.heads, self.kv_heads], 1)
        hidden = hidden + self.out(attend(queries, keys, values))
        gate, up = self.gate_up(F.rms_norm(hidden, hidden.shape[1:], self.mlp_norm, self.eps)).chunk(2, -1)
        output: Tensor = hidden + self.down(F.silu(gate) * up)
        return output


class Decoder(nn.Module):
    def __init__(
        self,
        config: Any,
        tensors: Mapping[str, Tensor],
        runtime: Runtime,
        prefix: str = "model.",
        linear: LinearFactory | None = None,
    ) -> None:
        super().__init__()
        if config.model_type != "llama" or config.rope_parameters["rope_type"] != "default" or config.attention_bias:
            raise SetupError("The writer and the describer must be Llama-style models with unscaled rotary positions.")
        build = linear or Merging({}, runtime)
        self.config, self.runtime = config, runtime
        self.embeddings = tensors[f"{prefix}embed_tokens.weight"].to(runtime.device)
        self.heads_per_key: int = config.num_attention_heads // config.num_key_value_heads

        def load_block(index: int) -> Block:
            layer = f"{prefix}layers.{index}"
            linears = {
                name: build(f"{index}.{name}", torch.cat([tensors[f"{layer}.{part}.weight"] for part in parts]))
                for name, parts in FUSED_PROJECTIONS.items()
            }
            norms = [runtime.place(tensors[f"{layer}.{at}_layernorm.weight"]) for at in ("input", "post_attention")]
            return Block(config, linears, norms)

        # Trainable layers draw random numbers, so they must be built in order.
        in_any_order = runtime.quantised and isinstance(build, Merging)
        self.blocks = list((across_cores if in_any_order else map)(load_block, range(config.num_hidden_layers)))
        self.final_norm = runtime.place(tensors[f"{prefix}norm.weight"])
        self.head = build("head", tensors.get("lm_head.weight", tensors[f"{prefix}embed_tokens.weight"]))
        steps = torch.arange(0, config.head_dim, 2, device=runtime.device) / config.head_dim
        self.frequencies = config.rope_parameters["rope_theta"] ** -steps

    def embed(self, tokens: Tensor | list[int]) -> Tensor:
        return self.embeddings[torch.as_tensor(tokens, device=self.runtime.device)].to(self.runtime.dtype)

    def new_cache(self, capacity: int) -> Cache:
        shape = (len(self.blocks), 2, self.config.num_key_value_heads, capacity, self.config.head_dim)
        return torch.empty(shape, device=self.runtime.device, dtype=self.runtime.dtype)

    def forward(
        self, hidden: Tensor, positions: Tensor, visible: Tensor, cache: Cache | None = None
    ) -> tuple[Tensor, Tensor]:
        return self.run(hidden, positions, masked(visible, hidden, self.heads_per_key, cache))

    def run(self, hidden: Tensor, positions: Tensor, attend: Attend) -> tuple[Tensor, Tensor]:
        """Return each token's final state, and its state two thirds of the way up, where meaning is easiest to read."""
        angles = positions.to(self.runtime.device)[:, None, None] * self.frequencies
        cos = self.runtime.place(angles.cos().repeat(1, 1, 2))
        sin = self.runtime.place(torch.cat([-angles.sin(), angles.sin()], 2))
        middle = hidden
        for index, block in enumerate(self.blocks):
            hidden = block(hidden, cos, sin, functools.partial(attend, index))
            if index == (2 * len(self.blocks) - 1) // 3:
                middle = hidden
        return F.rms_norm(hidden, hidden.shape[1:], self.final_norm, self.config.rms_norm_eps), middle
