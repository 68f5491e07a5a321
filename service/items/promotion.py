"""An item as an ADR, a wiki page or a section of AGENTS.md. The user applies the result; nothing is written here."""

import re
import textwrap
from pathlib import PurePosixPath

from reports.patch import appending_diff
from service.context import Context
from service.items.editing import get_item
from stilltrue.artifact import QUIET_VERDICTS
from stilltrue.errors import StilltrueError
from stilltrue.memory import ItemDetail, Promotion, PromotionRequest

_TITLE_LENGTH = 70


def promote_item(context: Context, item_id: str, request: PromotionRequest) -> Promotion:
    item = get_item(context, item_id)
    if item.state != "kept":
        raise StilltrueError("not_kept", f"The item is {item.state}. Only a kept item can be promoted.", status=409)
    if item.truth.verdict not in QUIET_VERDICTS:
        message = f"The item is no longer true ({item.truth.verdict}). Edit it before promoting it."
        raise StilltrueError("item_stale", message, status=409)
    title = " ".join((request.title or _title(item.text)).split())
    path = promotion_path(item, request)
    if request.existing is not None and request.form != "agents":
        raise StilltrueError("file_exists", f"{path} exists already. Choose another path or title.", status=409)
    addition = {"adr": _adr, "wiki": _wiki_page, "agents": _section}[request.form](item, title)
    content = _appended(request.existing or "", addition)
    before = None if request.existing is None else request.existing.encode()
    return Promotion(path=path, content=content, patch=appending_diff(path, before, content.encode()).decode())


def promotion_path(item: ItemDetail, request: PromotionRequest) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", (request.title or _title(item.text)).lower()))[:60].strip("-") or "memory"
    usual = {
        "adr": f"docs/adr/{item.created_at:%Y%m%d}-{slug}.md",
        "wiki": f"docs/wiki/{slug}.md",
        "agents": "AGENTS.md",
    }
    path = PurePosixPath(request.path or usual[request.form])
    if path.is_absolute() or not path.parts or {"..", ".git"} & {part.lower() for part in path.parts}:
        raise StilltrueError("invalid_path", "The path must be relative to the project, and stay inside it.")
    return str(path)


def _title(text: str) -> str:
    sentence = re.split(r"(?<=[.!?:])\s|\n", text.strip(), maxsplit=1)[0]
    words = re.sub(r"[`*#>|]", "", sentence).strip(" .:") or "Memory"
    return textwrap.shorten(words, _TITLE_LENGTH, placeholder="") or words[:_TITLE_LENGTH]


def _adr(item: ItemDetail, title: str) -> str:
    status = f"- Status: accepted\n- Date: {item.updated_at:%Y-%m-%d}"
    return f"# {title}\n\n{status}\n\n## Decision\n\n{item.text.rstrip()}\n{_evidence(item)}"


def _wiki_page(item: ItemDetail, title: str) -> str:
    return f"# {title}\n\n{item.text.rstrip()}\n{_evidence(item)}"


def _section(item: ItemDetail, title: str) -> str:
    return f"## {title}\n\n{item.text.rstrip()}\n"


def _evidence(item: ItemDetail) -> str:
    lines = dict.fromkeys(
        f"- {f'`{symbol}` in ' if (symbol := record.get('symbol')) else ''}`{record['path']}`, "
        f"at commit {record['revision'][:12]}\n"
        for record in item.evidence
    )
    return f"\n## Evidence\n\n{''.join(lines)}" if lines else ""


def _appended(existing: str, addition: str) -> str:
    """After a blank line, with the line endings that the file has."""
    newline = "\r\n" if "\r\n" in existing else "\n"
    gap = "" if not existing or existing.endswith(newline * 2) else "\n" if existing.endswith("\n") else "\n\n"
    return existing + (gap + addition).replace("\n", newline)
