"""Turns a SmolLM2-style model, a plain Llama in safetensors, into a Q8_0 GGUF file."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

DESCRIPTION_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
ITEM_TYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
Q8_0, F32 = gguf.GGMLQuantizationType.Q8_0, gguf.GGMLQuantizationType.F32


class Unconvertible(ValueError):
    """The model is of another kind, which the message describes."""


@dataclass(frozen=True)
class Description:
    """The contents of DESCRIPTION_FILES, which are checked before any weights are fetched."""

    config: dict[str, Any]
    tokenizer: dict[str, Any]
    tokenizer_config: dict[str, Any]

    def __post_init__(self) -> None:
        if (architectures := self.config.get("architectures")) != ["LlamaForCausalLM"]:
            raise Unconvertible(f"its architecture is {architectures}")
        for feature in ("rope_scaling", "quantization_config", "attention_bias", "mlp_bias"):
            if self.config.get(feature):
                raise Unconvertible(f"it uses {feature}")
        steps = (self.tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
        if [step["type"] for step in steps] != ["Digits", "ByteLevel"]:
            raise Unconvertible("its tokenizer is not SmolLM2's")
        if not isinstance(self.tokenizer_config.get("chat_template"), str):
            raise Unconvertible("it has no chat template")


def convert(
    description: Description, weights: Sequence[Path], target: Path, report: Callable[[int], None]
) -> None:
    """Holds one tensor in memory at a time, and reports how many bytes it has read."""
    config = description.config
    tensors = [each for file in weights for each in SafetensorsLocal(file).tensors.items()]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, "llama")
    try:
        _add_dimensions(writer, config)
        _add_vocabulary(writer, description)
        for name, tensor in tensors:
            renamed = names.get_name(name, try_suffixes=(".weight",))
            if renamed is None or tensor.dtype not in ITEM_TYPES:
                raise Unconvertible(f"it has the {tensor.dtype} tensor {name}")
            size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, _stored_as(tensor)))
            writer.add_tensor_info(renamed, tensor.shape, np.dtype("f4"), size, _stored_as(tensor))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done = 0
        for name, tensor in tensors:
            values = _arranged(name, _values(tensor), config)
            writer.write_tensor_data(gguf.quantize(values, _stored_as(tensor)))
            done += tensor.data_range.size
            report(done)
    finally:
        writer.close()


def _stored_as(tensor: LocalTensor) -> gguf.GGMLQuantizationType:
    block_length, _ = gguf.GGML_QUANT_SIZES[Q8_0]
    return Q8_0 if len(tensor.shape) == 2 and tensor.shape[1] % block_length == 0 else F32


def _values(tensor: LocalTensor) -> NDArray[np.float32]:
    items = tensor.mmap_bytes().view(ITEM_TYPES[tensor.dtype])
    if tensor.dtype == "BF16":  # The upper half of a float32, which numpy has no type for.
        items = (items.astype(np.uint32) << 16).view(np.float32)
    return np.asarray(items, np.float32).reshape(tensor.shape)


def _arranged(name: str, values: NDArray[np.float32], config: dict[str, Any]) -> NDArray[Any]:
    """llama.cpp rotates neighbouring rows of a head, where the original rotates its two halves."""
    if not name.endswith(("q_proj.weight", "k_proj.weight")):
        return values
    head_size = config["hidden_size"] // config["num_attention_heads"]
    halves = values.reshape(-1, 2, head_size // 2, values.shape[1])
    return halves.swapaxes(1, 2).reshape(values.shape)


def _add_dimensions(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(config["rope_theta"])


def _add_vocabulary(writer: gguf.GGUFWriter, description: Description) -> None:
    config, model = description.config, description.tokenizer["model"]
    known = {number: (token, gguf.TokenType.NORMAL) for token, number in model["vocab"].items()}
    for added in description.tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        known[added["id"]] = (added["content"], kind)
    vocabulary = [
        known.get(number, (f"[PAD{number}]", gguf.TokenType.UNUSED))
        for number in range(config["vocab_size"])
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([token for token, _ in vocabulary])
    writer.add_token_types([kind for _, kind in vocabulary])
    writer.add_token_merges(
        [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(description.tokenizer_config["chat_template"])
