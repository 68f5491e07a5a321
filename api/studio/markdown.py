"""Untrusted Markdown as HTML: no raw HTML, no image, and no link but to the web or to a mail address.

A claim is marked by putting a private-use character on either side of it in the source. They pass through the
parser as letters do, and so come out wherever the claim's text does.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from stilltrue.artifact import SEVERITY_RANKS, Finding
from stilltrue.notes import front_matter, note_lines

MAX_MARKS = 20_000

_FIRST_SIGN = 0x100000
_END = "\U0010fffd"
_SIGN = re.compile("([\U00100000-\U0010fffd])")
# A character reference could spell a sign.
_SPELLED_SIGN = re.compile(r"&#(?:[xX]10[0-9a-fA-F]{4}|1[01][0-9]{5});")
_FOLLOWABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)

Marker = Callable[[Finding, Markup, bool], str]
"""Given a finding, some of its claim's text, and whether that is the last of it, gives their HTML."""


def render_markdown(text: str, findings: Sequence[Finding] = (), mark: Marker | None = None) -> Markup:
    source = _with_signs(text, findings[:MAX_MARKS])
    writer, html = _Writer(findings, mark), []
    if front := front_matter(source):
        html.append(f'<pre class="front-matter">{writer.text(front[1].rstrip())}</pre>')
        source = source[front.end() :]
    return Markup("".join([*html, *writer.tokens(_parser().parse(source))]))


def first_words(text: str) -> str:
    """One plain line that stands for an entry. A table's entry repeats its head, so there it is the last row."""
    if text.startswith("|"):
        text = " · ".join(cell.strip() for cell in text.rpartition("\n")[2].strip().strip("|").split("|"))
    return re.sub(r"`+|\*\*", "", text[:200])


def _with_signs(text: str, findings: Sequence[Finding]) -> str:
    """Where claims overlap, the gravest is marked."""
    lines = note_lines(_SIGN.sub("\ufffd", text))

    def order(index: int) -> tuple[int, int, bool]:
        finding = findings[index]
        return finding["claim"]["line"], -SEVERITY_RANKS[finding["severity"]], finding["verdict"] == "unchecked"

    for number, indexes in groupby(sorted(range(len(findings)), key=order), key=lambda index: order(index)[0]):
        if not 1 <= number <= len(lines):
            continue
        characters, taken = list(lines[number - 1]), set[int]()
        for index in indexes:
            claim = findings[index]["claim"]
            span = range(claim["column"] - 1, min(claim["column"] - 1 + len(claim["text"]), len(characters)))
            if span and taken.isdisjoint(span):
                taken.update(span)
                characters[span[0]] = chr(_FIRST_SIGN + index) + characters[span[0]]
                characters[span[-1]] += _END
        lines[number - 1] = "".join(characters)
    return _SPELLED_SIGN.sub("\ufffd", "\n".join(lines))


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """Percent-encoding would hide the signs."""
        return url


@cache
def _parser() -> MarkdownIt:
    return _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])


class _Writer:
    """Writes no tag but the parser's own and no attribute from the note but a checked link, and escapes all text."""

    def __init__(self, findings: Sequence[Finding], mark: Marker | None) -> None:
        self._findings, self._mark = findings, mark
        self._open: Finding | None = None
        self._link_endings: list[str] = []

    def tokens(self, tokens: Iterable[Token]) -> Iterator[str]:
        for token in tokens:
            if token.block:
                self._open = None
            if not token.hidden:
                yield self._token(token)

    def text(self, text: str) -> str:
        parts, html = _SIGN.split(text), []
        for part, sign in zip(parts[::2], [*parts[1::2], ""], strict=True):
            if self._open and self._mark and (part or sign == _END):
                html.append(self._mark(self._open, escape(part), sign == _END))
            else:
                html.append(escape(part))
            if sign:
                index = ord(sign) - _FIRST_SIGN
                self._open = self._findings[index] if index < len(self._findings) else None
        return "".join(html)

    def _token(self, token: Token) -> str:
        match token.type:
            case "inline":
                return "".join(self.tokens(token.children or ()))
            case "text" | "text_special":
                return self.text(token.content)
            case "code_inline":
                return f"<code>{self.text(token.content)}</code>"
            case "fence" | "code_block":
                return f"<pre>{self.text(token.content.rstrip())}</pre>"
            case "softbreak":
                return "\n"
            case "image":
                return f'<span class="image">{self.text(token.content)} ({self.text(str(token.attrs["src"]))})</span>'
            case "link_open":
                return self._link(str(token.attrs["href"]))
            case "link_close":
                return self._link_endings.pop()
            case "ordered_list_open":
                return f'<ol start="{int(token.attrs.get("start", 1))}">'
            case "table_open":
                return '<table tabindex="0">'
            case "heading_open" | "heading_close":
                # They stand under the page's own headings.
                return f"<{'/' * (token.nesting < 0)}h{min(6, int(token.tag[1]) + 2)}>"
        return f"<{'/' * (token.nesting < 0)}{token.tag}>" if token.tag else ""

    def _link(self, target: str) -> str:
        """A target that is a claim is shown after the link's text, to carry its mark."""
        shown = f' <span class="target">({self.text(target)})</span>' if _SIGN.search(target) else ""
        url = _SIGN.sub("", target)
        if _FOLLOWABLE.match(url):
            self._link_endings.append(f"</a>{shown}")
            return f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer nofollow">'
        self._link_endings.append(f"</span>{shown}")
        return "<span>"
