"""Sentence vectors from a small ONNX model. Importing this module needs the `semantic` extra."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

from stilltrue.errors import StilltrueError

Vectors = NDArray[np.float32]

# Cosine to score. 0.7 is the lowest cosine that under 2% of unrelated calibration pairs reach (benchmarks.semantic).
CALIBRATED_COSINE = 0.28
_COSINES, _SCORES = (0.0, CALIBRATED_COSINE, 1.0), (0.0, 0.7, 1.0)
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256
_BATCH = 32


class Embedder:
    def __init__(self, tokenizer_file: Path, weights_file: Path) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer_file).compile()
        self._session = onnxruntime.InferenceSession(str(weights_file), providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector per text. Texts of like length are run together, which saves padding."""
        order = np.argsort([len(text) for text in texts])
        batches = [order[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]
        vectors = np.concatenate([self._embed_batch([texts[index] for index in batch]) for batch in batches])
        return vectors[np.argsort(order)]

    def _embed_batch(self, texts: list[str]) -> Vectors:
        encodings = self._tokenizer.encode_batch(texts, padding=Padding(), truncation=Truncation(_MAX_TOKENS))
        mask = np.array([encoding.attention_mask for encoding in encodings], dtype=np.int64)
        inputs = {
            "input_ids": np.array([encoding.ids for encoding in encodings], dtype=np.int64),
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        }
        states = self._session.run(None, {wanted.name: inputs[wanted.name] for wanted in self._session.get_inputs()})[0]
        summed = (states * mask[:, :, None]).sum(axis=1)
        return np.asarray(summed / np.linalg.norm(summed, axis=1, keepdims=True), dtype=np.float32)


def scores(query: Vectors, stored: Sequence[bytes]) -> list[float]:
    """How near each stored vector is to `query`, on the calibrated scale."""
    cosines = np.frombuffer(b"".join(stored), dtype=np.float32).reshape(-1, len(query)) @ query
    return list(np.interp(cosines, _COSINES, _SCORES).round(4).tolist())


@cache
def load_embedder(model: str) -> Embedder:
    """`model` is a folder, or a name on the Hugging Face hub, which is asked only for what is not cached."""
    try:
        if (folder := Path(model).expanduser()).is_dir():
            weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), folder / _WEIGHTS[0])
            return Embedder(folder / "tokenizer.json", weights)
        return Embedder(_from_hub(model, "tokenizer.json"), _from_hub(model, _WEIGHTS[0]))
    except Exception as error:  # the three libraries share no base class of errors
        message = (
            f"Cannot load the embedding model {model}: {type(error).__name__}. "
            f"Set STILLTRUE_EMBEDDING_MODEL to a hub name, or to a folder with tokenizer.json and {_WEIGHTS[0]}."
        )
        raise StilltrueError("semantic_unavailable", message, status=409) from error


def _from_hub(model: str, name: str) -> Path:
    try:
        return Path(hf_hub_download(model, name, local_files_only=True))
    except FileNotFoundError:
        return Path(hf_hub_download(model, name))
