"""Items as one Markdown file: a section per category, a list item per memory.

An exported item is indented under its bullet and closed by a comment, so no text of its own can end it. Two more
comments open and end the file, so that one that was cut off is known.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from stilltrue.contract import Model
from stilltrue.memory import CATEGORIES, AddedBy, Category, ImportProblem, ItemAction, ItemText, Label, Owner, Prose
from stilltrue.notes import note_lines

MAX_BUNDLE_ITEMS = 200_000
_MAX_PROBLEMS = 100
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,9}[.)])(?:\s|$)")
_CLOSING = re.compile(r"\s+<!--\sstilltrue\s(.*)-->\s*")
_TITLE = "# Stilltrue memory"
_OPENING = "<!-- stilltrue export:"
_ENDING = "<!-- stilltrue export ends -->"
_RULE = re.compile(r"(?:-{3,}|\*{3,}|_{3,})\s*")


class PastVersion(Model):
    """One step of an item's history. `actor` is a user's name."""

    action: ItemAction
    text: ItemText
    category: Category
    owner: Owner
    at: AwareDatetime
    actor: Label | None = None
    reason: Prose | None = None


class Attribution(Model):
    """What an item's closing comment may say."""

    id: Label | None = None
    owner: Owner = "personal"
    project_id: Label | None = None
    added_by: AddedBy = "user"
    created_at: AwareDatetime | None = None
    model: Label | None = None
    conversation_id: Label | None = None
    history: list[PastVersion] | None = None


@dataclass(frozen=True)
class BundledItem:
    category: Category
    text: str
    attribution: Attribution
    line: int = 0


@dataclass
class Bundle:
    items: list[BundledItem] = field(default_factory=list)
    problems: list[ImportProblem] = field(default_factory=list)

    def refuse(self, line: int, message: str) -> None:
        if len(self.problems) < _MAX_PROBLEMS:
            self.problems.append(ImportProblem(line=line, message=message))


def write_bundle(items: Iterable[BundledItem], summary: str = "") -> str:
    """`summary` is one line on what the file holds."""
    sections: dict[Category, list[str]] = {category: [] for category in CATEGORIES}
    for item in items:
        fields = json.dumps(item.attribution.model_dump(mode="json", by_alias=True, exclude_none=True))
        closing = "<!-- stilltrue " + fields.replace(">", "\\u003e") + " -->"
        first, *rest = item.text.split("\n")
        lines = [f"- {first}", *(f"  {line}" if line else "" for line in [*rest, closing])]
        sections[item.category].append("\n".join(lines) + "\n\n")
    body = "".join(f"## {category.title()}\n\n{''.join(written)}" for category, written in sections.items())
    return f"{_TITLE}\n\n{_OPENING} {summary} -->\n\n{body}{_ENDING}\n"


def summary_of(export: str) -> str:
    """Empty for an export that has none."""
    opening = next((line for line in export.split("\n", 3)[:3] if line.startswith(_OPENING)), "")
    return opening.removeprefix(_OPENING).removesuffix("-->").strip()


def read_bundle(content: str) -> Bundle:
    """Takes an export, or a list written by hand under the same headings. Nothing in it is passed over in silence."""
    bundle = Bundle()
    category: Category | None = None
    seen_section = False
    text_check: TypeAdapter[str] = TypeAdapter(ItemText)
    every_line = note_lines(content)
    if advice := _advice_if_cut_off(every_line):
        bundle.refuse(len(every_line), f"This export is cut off: its end is missing. Export it again. {advice}")
        return bundle
    for number, lines in _blocks(every_line):
        if heading := _HEADING.fullmatch(lines[0]):
            name = heading[2].strip().strip("#*: ").lower()
            category = next((known for known in CATEGORIES if known == name), None)
            if category is None and (seen_section or heading[1] != "#"):
                bundle.refuse(number, f"A section must be one of: {', '.join(CATEGORIES)}.")
            seen_section = seen_section or category is not None
        elif not (bullet := _BULLET.match(lines[0])):
            bundle.refuse(number, "This text is not in a list item. Start each memory with '- ' and indent the rest.")
        elif category is None:
            bundle.refuse(number, "This item is not under a category's heading, such as '## Project'.")
        elif _is_unclosed(lines):
            bundle.refuse(number, "The item's closing comment is cut off.")
        elif len(bundle.items) == MAX_BUNDLE_ITEMS:
            bundle.refuse(number, f"One import takes at most {MAX_BUNDLE_ITEMS:,} items.")
            break
        else:
            try:
                text, attribution = _read_item(lines, bullet.end())
                bundle.items.append(BundledItem(category, text_check.validate_python(text), attribution, number))
            except ValidationError as error:
                first = error.errors()[0]
                part = "text" if error.title != Attribution.__name__ else "closing comment"
                place = "".join(f" ({name})" for name in first["loc"])
                bundle.refuse(number, f"The item's {part} is not valid{place}: {first['msg']}.")
    if not seen_section and not bundle.problems:
        bundle.refuse(1, "The file has no category section, such as '## Project'.")
    return bundle


def _advice_if_cut_off(lines: Sequence[str]) -> str | None:
    """Exports once had no ending. Those end with the last category's heading, or with a closing comment under it."""
    written = [_plain(line) for line in lines if line.strip()]
    if _ENDING in written:
        return None
    if any(line.startswith(_OPENING) for line in written):
        return f"If you shortened it yourself, end it with the line {_ENDING}"
    last_heading = f"## {CATEGORIES[-1].title()}"
    is_whole = last_heading in written and (written[-1] == last_heading or _CLOSING.fullmatch(written[-1]))
    return "If you wrote or edited it yourself, delete its title." if written[:1] == [_TITLE] and not is_whole else None


def _is_unclosed(item_lines: Sequence[str]) -> bool:
    last = next(line for line in reversed(item_lines) if line.strip())
    return last.lstrip().startswith("<!-- stilltrue {") and "-->" not in last


def _blocks(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each heading, list item or stray paragraph, with the number of its first line."""
    start = 0
    block: list[str] = []
    for number, line in enumerate(lines, 1):
        is_open = bool(block) and not _HEADING.fullmatch(block[0])
        wraps = is_open and block[-1].strip() and not _CLOSING.fullmatch(block[-1])
        if is_open and (not line or line[0].isspace() or (wraps and not _begins_block(line))):
            block.append(line)
        elif line.strip():
            if block:
                yield start, block
            start, block = number, [] if _is_passed_over(line) else [line]
    if block:
        yield start, block


def _begins_block(line: str) -> bool:
    return bool(_HEADING.fullmatch(line) or _BULLET.match(line) or _is_passed_over(line))


def _is_passed_over(line: str) -> bool:
    return bool(_RULE.fullmatch(line)) or _plain(line).startswith((_OPENING, _ENDING))


def _plain(line: str) -> str:
    """Editors and clipboards add spaces at the end, and turn some into no-break ones."""
    return line.rstrip().replace("\xa0", " ")


def _read_item(lines: list[str], width: int) -> tuple[str, Attribution]:
    while not lines[-1].strip():
        lines.pop()
    closing = _CLOSING.fullmatch(lines[-1]) if len(lines) > 1 else None
    if closing:
        width = len(lines[-1]) - len(lines.pop().lstrip())
    indent = re.compile(rf"\t|\s{{0,{width}}}")
    first = _BULLET.sub("", lines[0], 1)
    text = "\n".join([first, *(indent.sub("", line, 1) for line in lines[1:])])
    return (text, Attribution.model_validate_json(closing[1])) if closing else (text.strip(), Attribution())
