"""The `symbols` kind of job: every definition of a project, as evidence."""

from collections.abc import Iterable

from msgspec import Struct, json, msgpack

from analysis.evidence import content_digest, record_of
from analysis.facts import Definition
from analysis.identity import analyser_digest
from analysis.repository.files import File
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of

_FILES_AT_ONCE = 1000
_JSON = json.Encoder(order="sorted")

# No path holds a NUL, so these stand out in a record's JSON.
_BLANK = {
    "kind": "\0",
    "range": {"endByte": "\0", "endLine": "\0", "startByte": "\0", "startLine": "\0"},
    "symbol": "\0",
}
_ENCODED_BLANK = b'":"\\u0000"'


class FileSymbols(Struct, array_like=True):
    """The records of one file, which differ in so little that they are only spelt out as the artifact is written.

    `record` is their JSON with blanks; `values` has, on a line each, the JSON that fills one blank after another.
    """

    record: str
    values: str

    def as_json(self) -> bytes:
        """With commas between the records."""
        values = tuple(self.values.encode().split(b"\n"))
        record = self.record.encode().replace(b"%", b"%%")
        count = len(values) // record.count(_ENCODED_BLANK)
        return b",".join([record.replace(_ENCODED_BLANK, b'":%b')] * count) % values


class _Outline(Struct, array_like=True):
    """What depends on a blob alone."""

    content_digest: str
    values: str


def outline(project: Project) -> list[FileSymbols]:
    """What only a function body can see is left out, and so are the keys of configuration files."""
    files = sorted(file for same in project.searchable.values() for file in same)
    sources = [file for file in files if role_of(file.path) is Role.SOURCE and project.files.language(file)]
    for path, reason in project.unread.items():
        project.skip(path, reason)
    for file in files:
        if role_of(file.path) is Role.UNSUPPORTED:
            project.skip(file.path, "unsupported_language")
    symbols = []
    for start in range(0, len(sources), _FILES_AT_ONCE):
        batch = sources[start : start + _FILES_AT_ONCE]
        outlines = _outlines(project, batch)
        for file in batch:
            if isinstance(found := outlines[file], str):
                project.skip(file.path, found)
            elif found.values:
                record = _JSON.encode({**record_of(project, file, found.content_digest), **_BLANK})
                symbols.append(FileSymbols(record.decode(), found.values))
    return symbols


def _outlines(project: Project, files: list[File]) -> dict[File, _Outline | str]:
    """For a file that cannot be parsed, the reason."""
    keys = {file: f"outline:{analyser_digest()}:{project.files.facts_key(file)}" for file in files}
    readable = project.files.readable({file.blob for file in files})
    stored = project.services.cache.get_many({key for file, key in keys.items() if file.blob in readable})
    outlines: dict[str, _Outline | str] = {key: msgpack.decode(value, type=_Outline) for key, value in stored.items()}
    unseen = {key: file for file, key in keys.items() if key not in stored}
    project.files.load({file.blob for file in unseen.values()})
    fresh = {}
    for key, facts in project.files.run_parser(unseen, outline_only=True).items():
        if isinstance(facts, str):
            outlines[key] = facts
        else:
            outlines[key] = _Outline(content_digest(project, unseen[key]), _values_of(facts.definitions))
            fresh[key] = msgpack.encode(outlines[key])
    project.services.cache.put_many(fresh)
    project.services.progress(len(files))
    project.files.read_ahead.clear()
    project.kept.forget_contents()
    return {file: outlines[key] for file, key in keys.items()}


def _values_of(definitions: Iterable[Definition]) -> str:
    """In the order of `_BLANK`'s sorted keys."""
    values = [
        value
        for each in definitions
        for value in (each.kind, each.end_byte, each.end_line, each.start_byte, each.start_line, each.name)
    ]
    return _JSON.encode_lines(values)[:-1].decode()
