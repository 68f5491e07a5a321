"""An item as an ADR, a wiki page or a section of AGENTS.md. The user applies the result; nothing is written here."""

import re
import textwrap
from pathlib import PurePosixPath

from reports.memory import is_stale, stale_claim_lines
from reports.patch import appending_diff
from service.context import Context
from service.items.editing import get_item
from service.items.present import Present
from service.items.rechecking import check_text
from service.projects.files import unless_out_of_reach
from stilltrue.errors import StilltrueError
from stilltrue.memory import ItemDetail, Promotion, PromotionRequest, Truth
from store.memory.truth import doubted

_TITLE_LENGTH = 70


def promote_item(context: Context, item_id: str, request: PromotionRequest) -> Promotion:
    item = get_item(context, item_id)
    if item.state != "kept":
        raise StilltrueError("not_kept", f"The item is {item.state}. Only a kept item can be promoted.", status=409)
    path, existing = promotion_path(item, request), request.existing
    present = _present(context, item, request)
    truth = _truth_now(context, present, item, request.title)
    if is_stale(truth):
        claims = "".join(line.removeprefix("!") for line in stale_claim_lines(truth))
        message = f"The item is no longer true ({truth.verdict}).{claims} Edit it before promoting it."
        raise StilltrueError("item_stale", message, status=409)
    if present and existing is None and not request.is_new:
        path, existing = _project_file(present, path)
    if existing is not None and request.form != "agents":
        raise StilltrueError("file_exists", f"{path} exists already. Choose another path or title.", status=409)
    title = " ".join((request.title or _title(item.text)).split())
    addition = {"adr": _adr, "wiki": _wiki_page, "agents": _section}[request.form](item, title)
    content = _appended(existing or "", addition)
    patch = appending_diff(path, None if existing is None else existing.encode(), content.encode())
    return Promotion(path=path, content=content, patch=patch.decode(), truth=truth)


def _present(context: Context, item: ItemDetail, request: PromotionRequest) -> Present | None:
    if request.project_id:
        return Present(context, request.project_id)
    with unless_out_of_reach():  # an item outlives its project
        return Present(context, item.project_id) if item.project_id else None
    return None


def _truth_now(context: Context, present: Present | None, item: ItemDetail, title: str | None) -> Truth:
    """What was found stale stays so unless it holds now."""
    truth = doubted(item.truth, "Its project cannot be checked now.")
    if present:
        with unless_out_of_reach():
            now = check_text(context, present, f"{title}\n\n{item.text}" if title else item.text)
            truth = truth if is_stale(truth) and now.verdict == "unchecked" else now
    return truth


def _project_file(present: Present, path: str) -> tuple[str, str | None]:
    path, content = present.read(path)
    try:
        return _inside(path), None if content is None else content.decode()
    except UnicodeDecodeError:
        raise StilltrueError("not_utf8", f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def promotion_path(item: ItemDetail, request: PromotionRequest) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", (request.title or _title(item.text)).lower()))[:60].strip("-") or "memory"
    usual = {
        "adr": f"docs/adr/{item.created_at:%Y%m%d}-{slug}.md",
        "wiki": f"docs/wiki/{slug}.md",
        "agents": "AGENTS.md",
    }
    return _inside(request.path or usual[request.form])


def _inside(name: str) -> str:
    path = PurePosixPath(name)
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
    gap = (
        ""
        if existing in ("", "\ufeff") or existing.endswith(newline * 2)
        else "\n"
        if existing.endswith("\n")
        else "\n\n"
    )
    return existing + (gap + addition).replace("\n", newline)
