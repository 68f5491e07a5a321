"""How well the default threshold of semantic search parts paraphrases from unrelated memories."""

import numpy as np

from benchmarks.paraphrases import CALIBRATION, HELD_OUT
from service.items.embeddings import CALIBRATED_COSINE, Vectors, load_embedder
from stilltrue.settings import Settings

# Among many items, even a small share of unrelated ones would crowd the results.
UNRELATED_SHARE = 0.02


def cosines(pairs: list[tuple[str, str]]) -> tuple[Vectors, Vectors]:
    """Those of the paraphrases, and those of every other pairing."""
    embedder = load_embedder(Settings.from_environment().embedding_model)
    table = embedder.embed([memory for memory, _ in pairs]) @ embedder.embed([query for _, query in pairs]).T
    return table.diagonal(), table[~np.eye(len(pairs), dtype=bool)]


def main() -> None:
    related, unrelated = cosines(CALIBRATION)
    best = next(cut for cut in np.arange(0, 1, 0.01) if (unrelated >= cut).mean() < UNRELATED_SHARE)
    print(f"cosine cut from the calibration pairs: {best:.2f} (in use: {CALIBRATED_COSINE:.2f})")
    for name, pairs in (("calibration", CALIBRATION), ("held out", HELD_OUT)):
        related, unrelated = cosines(pairs)
        print(
            f"{name}: {(related >= CALIBRATED_COSINE).sum()} of {len(related)} paraphrases pass (target 90%), "
            f"{(unrelated >= CALIBRATED_COSINE).sum()} of {len(unrelated)} unrelated pairs pass (target under 2%); "
            f"a raw cosine of 0.7 would pass {(related >= 0.7).sum()} paraphrases"
        )


if __name__ == "__main__":
    main()
