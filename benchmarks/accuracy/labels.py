"""Labels say where a mention stands and what is true of it. They hold none of a repository's text."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal

import msgspec

Truth = Literal["stale", "holds", "record", "not_a_claim", "unsure"]
Repository = Annotated[str, msgspec.Meta(pattern=r"^\w[\w-]*/\.?\w[\w.-]*$|^\w[\w-]*/-[\w.-]*$")]

BUNDLED = Path(__file__).with_name("labels")
NO_HEIR = "none"


class Unusable(Exception):
    """Something that the benchmark needs is missing or malformed."""


class Place(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="is"):
    repo: Repository
    commit: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40}$")]
    note: str


class Passage(Place, frozen=True, tag="passage"):
    """Lines in which every stale mention has a label, so any other alarm is false. Both ends are included."""

    lines: tuple[int, int]


class Mention(Place, frozen=True, tag="mention"):
    """`line` counts from 1. `columns` count characters from 0 and leave out the end.

    `now` is the digest of what belongs there instead, or NO_HEIR. `soft` marks what git cannot show, such as behaviour.
    """

    line: int
    columns: tuple[int, int]
    label: Truth
    kind: str = ""
    now: str = ""
    soft: bool = False


class Correction(Mention, frozen=True, tag="correction"):
    """A mention in the note as it was before `commit`, in which its maintainer corrected it."""


Label = Passage | Mention | Correction


def digest(text: str) -> str:
    """With the length in front, so that it can be looked for inside a longer text."""
    bare = text.strip("/")
    return f"{len(bare)}:{hashlib.sha256(bare.encode()).hexdigest()[:12]}"


def spans_of_digest(wanted: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the digested text stands in `text`, other than as part of a longer word or number."""
    length = int(wanted.partition(":")[0])
    inside_words = {match.start() for match in re.finditer(r"(?a)(?<=\w)(?=\w)", text)}
    for start in range(len(text) - length + 1):
        if not {start, start + length} & inside_words and digest(text[start : start + length]) == wanted:
            yield start, start + length


def find_sets(names: Iterable[str]) -> dict[str, Path]:
    """A name is a file, a folder of files, or the start of the names of bundled sets."""
    files: list[Path] = []
    for name in names:
        path = Path(name)
        if name and path.is_dir():
            found = sorted(path.glob("*.jsonl"))
        else:
            found = [path] if path.is_file() else sorted(f for f in BUNDLED.glob("*.jsonl") if f.stem.startswith(name))
        if not found:
            known = ", ".join(sorted(file.stem for file in BUNDLED.glob("*.jsonl")))
            raise Unusable(f"There is no set {name}. Give a file, a folder or one of: {known}.")
        files += [file for file in found if file not in files]
    stems = [file.stem for file in files]
    return {file.stem if stems.count(file.stem) == 1 else str(file): file for file in files}


def read_labels(path: Path) -> list[Label]:
    try:
        return msgspec.json.Decoder(Label).decode_lines(path.read_bytes())
    except msgspec.DecodeError as error:
        raise Unusable(f"{path} is not a set of labels: {error}") from error


def write_labels(path: Path, labels: Iterable[Label]) -> None:
    def order(label: Label) -> tuple[object, ...]:
        position = (0, *label.lines) if isinstance(label, Passage) else (label.line, *label.columns)
        return label.repo, label.commit, label.note, position

    path.write_bytes(msgspec.json.Encoder().encode_lines(sorted(dict.fromkeys(labels), key=order)))
