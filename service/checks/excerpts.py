"""The changed lines of one definition, without what only an uncommitted edit says."""

from collections.abc import Sequence

from analysis.repository.hunks import Hunk
from analysis.secrets import MASK, masked
from service.checks.change import BranchDiff

_MOST_LINES = 12
_LONGEST_LINE = 160


def excerpt(change: BranchDiff, path: str, lines: range, hunks: Sequence[Hunk]) -> list[str]:
    old, code = change.before(path) or [], (change.after(path) or [])[lines.start - 1 : lines.stop - 1]
    if change.is_edited(path):
        code = _without_new_text(path, code, "\n".join(change.last_committed(path) or ()))
    diff: list[tuple[str, str]] = []
    for hunk in hunks:
        removed = list(hunk.old)
        if hunk.new and not (hunk.new[0] in lines and hunk.new[-1] in lines):  # it takes in the neighbours too
            removed = [was for was, now in zip(hunk.old, hunk.new, strict=False) if now in lines]
        diff += [("-", old[number - 1]) for number in removed[: _MOST_LINES // 2]]
        diff += [("+", line) for number, line in zip(lines, code, strict=False) if number in hunk.new]
    shown = [
        mark + masked(line.expandtabs(4)[: 4 * _LONGEST_LINE])[:_LONGEST_LINE] for mark, line in diff[:_MOST_LINES]
    ]
    return shown + ([f"… {len(diff) - _MOST_LINES:,} more"] if len(diff) > _MOST_LINES else [])


def _without_new_text(path: str, code: list[str], committed: str) -> list[str]:
    """A string or a comment that no commit has may be a secret. So only names, numbers and syntax are sure to show."""
    from pygments import token
    from pygments.lexers import TextLexer, find_lexer_class_for_filename

    harmless = (token.Keyword, token.Name, token.Operator, token.Punctuation, token.Number)
    lexer = (find_lexer_class_for_filename(path) or TextLexer)(stripnl=False)
    parts = []
    for kind, text in lexer.get_tokens("\n".join(code)):
        is_harmless = any(kind in each for each in harmless)
        pieces = [
            each if is_harmless or each.strip() in committed or len(each) < 2 else MASK for each in text.split("\n")
        ]
        parts.append("\n".join(pieces))
    return "".join(parts).split("\n")
