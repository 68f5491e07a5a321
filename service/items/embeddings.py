"""Sentence vectors from a small ONNX model. Importing this module needs the `semantic` extra."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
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

_loads: dict[str, Future["Embedder"]] = {}
_loads_lock = threading.Lock()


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


def load_embedder(model: str, patience: float | None = None) -> Embedder:
    """One load serves all who ask while it lasts, and it goes on after their patience ends. A failure is not kept."""
    with _loads_lock:
        loading = _loads.get(model)
        if loading is None or (loading.done() and loading.exception()):
            loading = _loads[model] = Future()
            # An executor's thread would keep a server from stopping while the hub hangs.
            threading.Thread(target=_settle, args=(loading, model), name="model", daemon=True).start()
    try:
        return loading.result(patience)
    except TimeoutError:
        message = f"The embedding model {model} is still being fetched. Try again in a moment."
        raise StilltrueError("semantic_loading", message, status=503, retryable=True) from None


def _settle(loading: Future[Embedder], model: str) -> None:
    try:
        loading.set_result(_load(model))
    except StilltrueError as error:
        loading.set_exception(error)


def _load(model: str) -> Embedder:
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
        # This gives up after ten seconds. A download would go on asking a silent hub for six minutes.
        get_hf_file_metadata(hf_hub_url(model, name))
        return Path(hf_hub_download(model, name))
