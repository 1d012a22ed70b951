"""Converts a Whisper model from Hugging Face's files to whisper.cpp's format.

Usage: convert.py MODEL_FOLDER OUT.bin

The folder holds model.safetensors, config.json, preprocessor_config.json and
vocab.json. Only numpy is needed.
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

MAGIC = 0x67676D6C  # "ggml"

# In the order of the file's header.
DIMENSIONS = (
    "vocab_size",
    "max_source_positions",
    "d_model",
    "encoder_attention_heads",
    "encoder_layers",
    "max_target_positions",
    "d_model",
    "decoder_attention_heads",
    "decoder_layers",
    "num_mel_bins",
)

# Applied in order, these lead back to the names in OpenAI's checkpoints.
RENAMES = (
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
    ("layers", "blocks"),
    ("final_layer_norm", "mlp_ln"),
    ("_layer_norm", "_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
)


def write_ints(out: BinaryIO, *values: int) -> None:
    out.write(struct.pack(f"<{len(values)}i", *values))


def write_vocabulary(out: BinaryIO, ids: dict[str, int]) -> None:
    # vocab.json writes unprintable bytes as the characters from U+0100 on.
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [b for b in range(256) if b not in printable]
    byte = {chr(b): b for b in printable}
    byte |= {chr(256 + i): b for i, b in enumerate(others)}
    write_ints(out, len(ids))
    for token in sorted(ids, key=ids.__getitem__):
        write_ints(out, len(token))
        out.write(bytes(byte[c] for c in token))


def read_tensors(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    with path.open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(header_size))
        for name, entry in header.items():
            # That leaves out metadata, and a copy of the token embedding.
            if not name.startswith("model."):
                continue
            start, end = entry["data_offsets"]
            file.seek(8 + header_size + start)
            dtype = {"F32": "<f4", "F16": "<f2"}[entry["dtype"]]
            values = np.frombuffer(file.read(end - start), dtype)
            yield name.removeprefix("model."), values.reshape(entry["shape"])


def write_tensor(out: BinaryIO, name: str, values: NDArray[Any]) -> None:
    for old, new in RENAMES:
        name = name.replace(old, new)
    half = values.ndim > 1 and "positional" not in name
    if name.startswith("encoder.conv") and name.endswith("bias"):
        values = values.reshape(-1, 1)
    write_ints(out, values.ndim, len(name), int(half), *reversed(values.shape))
    out.write(name.encode())
    out.write(values.astype("<f2" if half else "<f4").tobytes())


def convert(folder: Path, out: BinaryIO) -> None:
    config, preprocessor, vocabulary = (
        json.loads((folder / name).read_bytes())
        for name in ("config.json", "preprocessor_config.json", "vocab.json")
    )
    half_precision = 1
    write_ints(out, MAGIC, *(config[key] for key in DIMENSIONS), half_precision)
    filters = np.array(preprocessor["mel_filters"], "<f4")
    write_ints(out, *filters.shape)
    out.write(filters.tobytes())
    write_vocabulary(out, vocabulary)
    for name, values in read_tensors(folder / "model.safetensors"):
        write_tensor(out, name, values)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with Path(sys.argv[2]).open("wb") as out:
        convert(Path(sys.argv[1]), out)


if __name__ == "__main__":
    main()
