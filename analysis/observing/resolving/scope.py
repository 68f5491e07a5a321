"""One note, read against one project."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable
from functools import cached_property

from analysis.inputs import Note
from analysis.observing.age import UNKNOWN, NoteAge
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.references import Reference
from analysis.reading.blocks import Block, Mention
from analysis.reading.markdown import ParsedNote
from analysis.reading.records import diary_start
from analysis.repository.declarations import Declarations
from analysis.repository.history import FileChange
from analysis.repository.project import Project
from analysis.repository.tree import folder_of
from stilltrue.notes import purpose_of

_MAX_REPEATS = 8


class Scope:
    """`path` is where the note lies in the project, if it does. `places` and `references` fill as blocks are read.

    `is_worth_asking` says whether a mention could be an alarm even if no commit had it. That is dear to find out.
    """

    def __init__(
        self,
        project: Project,
        declarations: Declarations,
        note: Note,
        document: ParsedNote,
        is_worth_asking: Callable[[Mention], bool],
    ) -> None:
        self.is_worth_asking = is_worth_asking
        self.project = project
        self.declarations = declarations
        self.note = note
        self.document = document
        self.path = note.repository_path if project.pinned.project_id in note.project_ids else None
        self.note_folder = [folder_of(self.path)] if self.path else []
        self.places: dict[Block, list[Place]] = {}
        self.references: dict[Block, list[Reference]] = {}
        self.list_tops: dict[Block, str | None] = {}
        self.tree_tops: dict[Block, str | None] = {}
        self._section_files: dict[Block | None, list[Place]] = defaultdict(list)
        self._age = NoteAge(note, project, self.path)

    @cached_property
    def package(self) -> str:
        """A note that lies among code is about that code. This is its folder with a slash, or else empty."""
        folder = "".join(self.note_folder)
        return f"{folder}/" if folder and "/." not in f"/{folder}" and "memory" not in folder else ""

    @property
    def is_guide(self) -> bool:
        """A skill may be copied in from elsewhere, and a manual speaks of its readers' files too."""
        return self.path is not None and purpose_of(self.path) in ("skill", "doc")

    @property
    def is_manual(self) -> bool:
        return self.path is not None and purpose_of(self.path) == "doc"

    @cached_property
    def diary_start(self) -> int | None:
        return diary_start(self.document.blocks)

    def is_surely_about_project(self, mention: Mention) -> bool:
        """An agent's global memory speaks of every repository that it ever worked in."""
        return not self.note.discovered or self.note.projects_at(self.line_of(mention)) is not None

    def line_of(self, mention: Mention) -> int:
        return self.document.position(mention.block.start + mention.start)[0]

    def written(self, mention: Mention) -> int:
        """When its line was written, as far as can be told."""
        number = self.line_of(mention)
        return self._age.written(self.document.line(number), number)

    def writing(self, mention: Mention) -> FileChange | None:
        """The change that committed its line."""
        return self._age.writing(self.document.line(self.line_of(mention)))

    def first_mention(self, mention: Mention) -> FileChange | None:
        return self._age.first_mention(mention.text)

    def first_wording(self, mention: Mention) -> FileChange | None:
        return self._age.first_wording(mention.text, self.document.line(self.line_of(mention)))

    def first_mentioned(self, mention: Mention) -> int:
        first = self.first_mention(mention)
        return min(first.time if first else UNKNOWN, self.written(mention))

    @property
    def is_dated_exactly(self) -> bool:
        return self._age.is_exact

    def forget_blocks(self) -> None:
        for block in self.document.blocks:
            block.forget()

    def forget(self) -> None:
        """Once its last claim is checked. Memos that outlive the note still hold the scope itself."""
        self.forget_blocks()
        vars(self).clear()

    def section_places(self, block: Block) -> list[Place]:
        """The files that are named under its heading, up to the block itself."""
        files, ungathered = self._section_files[_section_of(block)], self._ungathered[_section_of(block)]
        while ungathered and ungathered[0].start < block.start:
            files += self._files_in(ungathered.popleft())
        end = bisect_left(files, block.start, key=lambda place: place.mention.block.start)
        return (files[max(0, end - 12) : end] + self._files_in(block))[-12:]

    @cached_property
    def _ungathered(self) -> dict[Block | None, deque[Block]]:
        """By section. They wait to be asked for, so that a note need not be read in full."""
        sections: dict[Block | None, deque[Block]] = defaultdict(deque)
        for block in self.document.blocks:
            sections[_section_of(block)].append(block)
        return sections

    def _files_in(self, block: Block) -> list[Place]:
        return [place for place in self.places.get(block, ()) if place.located and not place.is_folder]

    def repeats_of(self, mention: Mention) -> list[Mention]:
        """The first few other places where the note names the same path or symbol."""
        return [other for other in self._mentions_by_text[mention.text][:_MAX_REPEATS] if other != mention]

    @cached_property
    def _mentions_by_text(self) -> dict[str, list[Mention]]:
        by_text = defaultdict(list)
        for block, places in self.places.items():
            for mention in (*(each.mention for each in places), *(each.mention for each in self.references[block])):
                by_text[mention.text].append(mention)
        return by_text

    @cached_property
    def share_of_strangers(self) -> float:
        """How many of its paths were never here. One or two say nothing."""
        placed = [place for places in self.places.values() for place in places if "/" in place.written.strip("/")]
        strangers = sum(not place.located for place in placed)
        return strangers / len(placed) if strangers > 2 else 0

    @property
    def is_about_project(self) -> bool:
        """False where so few of its paths were ever here that it must speak of some other code."""
        return self.share_of_strangers < 2 / 3


def _section_of(block: Block) -> Block | None:
    return block if block.kind == "heading" else block.heading
