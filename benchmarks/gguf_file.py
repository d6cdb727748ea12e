"""Writes a Llama-style model as GGUF, for llama.cpp and OpenVINO GenAI."""

import json
from collections.abc import Mapping
from pathlib import Path

import gguf
from torch import Tensor
from transformers import AutoConfig, AutoTokenizer

from deadpan.inference.backbones import locate

Format = gguf.GGMLQuantizationType


def write_gguf(path: Path, backbone: str, tensors: Mapping[str, Tensor], quantisation: str = "Q8_0") -> Path:
    config, tokenizer = (kind.from_pretrained(locate(backbone)) for kind in (AutoConfig, AutoTokenizer))
    file = gguf.GGUFWriter(path, "llama")
    file.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    file.add_block_count(config.num_hidden_layers)
    file.add_context_length(config.max_position_embeddings)
    file.add_embedding_length(config.hidden_size)
    file.add_feed_forward_length(config.intermediate_size)
    file.add_head_count(config.num_attention_heads)
    file.add_head_count_kv(config.num_key_value_heads)
    file.add_layer_norm_rms_eps(config.rms_norm_eps)
    file.add_rope_freq_base(config.rope_parameters["rope_theta"])
    file.add_rope_dimension_count(config.head_dim)

    pieces = tokenizer.convert_ids_to_tokens(range(config.vocab_size))
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    special = set(tokenizer.added_tokens_decoder)
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(pieces)
    file.add_token_types([gguf.TokenType["CONTROL" if at in special else "NORMAL"] for at in range(len(pieces))])
    file.add_token_merges([" ".join(pair) for pair in merges])
    file.add_bos_token_id(config.bos_token_id)
    file.add_eos_token_id(config.eos_token_id)
    file.add_pad_token_id(config.eos_token_id)
    file.add_add_bos_token(False)
    file.add_chat_template(tokenizer.chat_template)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for key, tensor in tensors.items():
        if key.endswith(("q_proj.weight", "k_proj.weight")):  # GGUF turns neighbouring channels, not halves.
            tensor = tensor.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
        chosen = Format.F32 if tensor.dim() == 1 else Format[quantisation]
        packed = gguf.quantize(tensor.float().numpy(), chosen)
        file.add_tensor(names.get_name(key, try_suffixes=[".weight"]), packed, raw_dtype=chosen)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()
    return path
