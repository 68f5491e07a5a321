"""The text of a link, where it repeats the name that its target is losing."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

_MARKDOWN_TEXT = re.compile(r"\[([^\[\]]{1,500})\]\(\s*<?[^\s()]*$")
_HTML_TEXT = re.compile(r"[^\"'<>\s]*[\"'][^<>]{0,500}>(?:<code>)?([^<>]{1,500})<")
_NAME = re.compile(r"[\w./@#+~-]*[\w/]")
_LOOKS_LIKE_A_NAME = re.compile(r"[_-]|[a-z][A-Z]")


def is_link_target(line: str, start: int) -> bool:
    """Of a Markdown link without angle brackets, which a space or a bracket would end."""
    return bool(re.search(r"(?:\]\(|^\s*\[[^\]]+\]:)\s*[^\s()<]*$", line[max(start - 1000, 0) : start]))


def renamed_in_text(line: str, start: int, old: str, new: str, now: str | None) -> Iterator[tuple[int, int, str]]:
    """The spans to replace, and with what, when the target at `start` goes from `old` to `new`.

    `now` is the new place from the top of the repository, which a text may give in place of the relative target.
    """
    found = _MARKDOWN_TEXT.search(line, max(start - 1000, 0), start)
    if not found and re.search(r"href=[\"'][^\"'\s]*$", line[max(start - 1000, 0) : start]):
        found = _HTML_TEXT.match(line, start + len(old))
    if not found:
        return
    text, (old, new) = found[1].strip("`*"), map(unquote, (old, new))
    if " " in text and text in (old, posixpath.basename(old)):
        at = found.start(1) + found[1].index(text)
        yield at, at + len(text), new if text == old else posixpath.basename(new)
        return
    for name in _NAME.finditer(line, *found.span(1)):
        is_code = line[name.start() - 1] == "`"
        if (renamed := _renamed(name[0], old, new, now, is_code)) not in (None, name[0]):
            yield name.start(), name.end(), renamed or ""


def _renamed(name: str, old: str, new: str, now: str | None, is_code: bool) -> str | None:
    if name == old:
        return new if is_code or "." in name or "/" in name or "#" in name else None
    said, was, becomes = _parts(name), _parts(old), _parts(new)
    if not (said and was and becomes):
        return None
    slash = "/" * name.endswith("/")
    if said == [posixpath.splitext(was[-1])[0]]:  # with no suffix, it may be an ordinary word
        is_name = is_code or slash or _LOOKS_LIKE_A_NAME.search(name)
        return posixpath.splitext(becomes[-1])[0] + slash if is_name else None
    if said == was[-1:]:
        return becomes[-1] + slash
    if said == was[-len(said) :]:
        dropped = len(was) - len(said)
        is_whole = said == was and now and old.startswith("../")
        kept = becomes[dropped:] if becomes[:dropped] == was[:dropped] else becomes
        return "/".join(_parts(now or "") if is_whole else kept) + slash
    return "/".join(_parts(now)) + slash if now and said[-len(was) :] == was else None


def _parts(path: str) -> list[str]:
    return [part for part in path.partition("#")[0].split("/") if part not in ("", ".", "..")]
