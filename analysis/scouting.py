"""While notes are read for the first time, the other core reads what the newest edits of history dropped.

Nearly every cold check goes on to search those, and reading them needs no names. Nothing depends on how far it gets.
"""

from collections.abc import Generator, Iterable, Iterator, Sequence

from msgspec import msgpack

from analysis.inputs import Note
from analysis.repository.edits import Touched
from analysis.repository.files import File
from analysis.repository.project import Project

_decode = msgpack.Decoder(dict[str, Touched]).decode


class Scout:
    """It first parses the files that are known to be `wanted`, whose facts reach the analyst through the cache."""

    def __init__(self, project: Project, wanted: Sequence[File] = ()) -> None:
        self._project, self._wanted = project, wanted
        self._helper = project.services.helper if project.ledger.is_new else None
        self._has_left = False

    def alongside(self, notes: Iterable[Note]) -> Iterator[Note]:
        """Between two notes, it sets out or is heard."""
        for note in notes:
            yield note
            self._keep_going()

    def _keep_going(self) -> None:
        helper, project = self._helper, self._project
        if helper and self._has_left:
            for message in helper.collect():
                for key, text in _decode(message).items():
                    project.edit_texts.hold(key, text)
        elif helper and project.has_read_history and helper.has_a_core():
            helper.start(self._read())
            self._has_left = True

    def close(self) -> None:
        if self._helper and self._has_left:
            self._keep_going()
            self._helper.stop()

    def _read(self) -> Generator[bytes, None, None]:
        """What git cannot give is left for the analyst to meet."""
        project, texts = self._project, self._project.edit_texts
        with project.objects.apart():
            project.files.parse(self._wanted)
            for keys in project.newest_edit_keys():
                if not texts.held.has_room:
                    return
                yield msgpack.encode({key: text for key, text in texts.stream(keys) if texts.is_whole(key)})
