"""ViSP's generator. ViLT cannot be had, so BART's own encoder joins the picture's regions and the target."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoTokenizer, BartForConditionalGeneration, GenerationConfig
from transformers.modeling_outputs import BaseModelOutput

from deadpan.inference.backbones import OWN_CODE_ONLY, locate
from deadpan.inference.runtime import Runtime
from deadpan.training.policy import Branch, Reading
from deadpan.training.rollouts import Generator, mean_state, readings

MAX_TOKENS = 32
TOP_K = 20


@dataclass(frozen=True)
class Aim:
    regions: Tensor
    target: str


class Bart(Generator[Aim]):
    def __init__(self, backbone: str, region_width: int, runtime: Runtime) -> None:
        super().__init__()
        self.runtime = runtime
        self.tokenizer = AutoTokenizer.from_pretrained(locate(backbone))
        self.bart = BartForConditionalGeneration.from_pretrained(locate(backbone), **OWN_CODE_ONLY)
        self.bart.get_input_embeddings().requires_grad_(False)
        self.from_regions = nn.Linear(region_width, self.bart.lm_head.in_features)
        # The checkpoint's own settings are for summaries: beams, and no repeated phrase.
        special = {f"{name}_token_id": getattr(self.bart.config, f"{name}_token_id") for name in ("pad", "eos", "bos")}
        self.bart.generation_config = GenerationConfig(
            do_sample=True,
            top_k=TOP_K,
            max_new_tokens=MAX_TOKENS,
            decoder_start_token_id=self.bart.config.decoder_start_token_id,
            **special,
        )
        self.to(runtime.device)

    def _tokens(self, texts: list[str]) -> tuple[Tensor, Tensor]:
        batch = self.tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        return batch.input_ids.to(self.runtime.device), batch.attention_mask.to(self.runtime.device)

    def _join(self, aims: Sequence[Aim]) -> tuple[Tensor, Tensor]:
        regions = self.from_regions(torch.stack([aim.regions for aim in aims]).to(self.runtime.device))
        tokens, mask = self._tokens([aim.target for aim in aims])
        mask = F.pad(mask, (regions.shape[1], 0), value=1)
        joined = torch.cat([regions, self.bart.get_input_embeddings()(tokens)], 1)
        return self.bart.get_encoder()(inputs_embeds=joined, attention_mask=mask).last_hidden_state, mask

    def read(self, sources: Sequence[Aim], branches: Sequence[Sequence[Branch]]) -> list[Reading]:
        counts = [len(some) for some in branches]
        owners = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
        tokens, present = self._tokens([branch.text for some in branches for branch in some])
        with self.runtime.in_cpu_bfloat16():
            joint, mask = self._join(sources)
            states = self.bart.get_decoder()(
                self.bart.prepare_decoder_input_ids_from_labels(tokens),
                encoder_hidden_states=joint[owners],
                encoder_attention_mask=mask[owners],
                use_cache=False,
            ).last_hidden_state
            logits = self.bart.lm_head(states[present > 0])
        log_odds = -F.cross_entropy(logits.float(), tokens[present > 0], reduction="none")
        return readings(
            log_odds.split(present.sum(1).tolist()), mean_state(joint, mask), mean_state(states, present), counts
        )

    @torch.no_grad()
    def write(self, sources: Sequence[Aim], count: int) -> list[list[str]]:
        with self.runtime.in_cpu_bfloat16():
            joint, mask = self._join(sources)
            tokens = self.bart.generate(
                encoder_outputs=BaseModelOutput(joint), attention_mask=mask, num_return_sequences=count
            )
        texts = self.tokenizer.batch_decode(tokens, skip_special_tokens=True)
        return [texts[start : start + count] for start in range(0, len(texts), count)]
