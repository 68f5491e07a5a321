"""Rule out, from the lines around a name, what a parser could find there. Most parses would find nothing new."""

import re
from itertools import islice

from analysis.repository.declaring import MAX_OCCURRENCES, Odds, declaring_lines, line_around
from analysis.repository.uses import Use
from analysis.repository.words import offsets_of

# In these a function's body is indented, and nothing in it defines a name without a keyword.
_SKIMMED = frozenset(
    {"python", "javascript", "typescript", "tsx", "go", "rust", "java", "kotlin", "csharp", "swift", "dart", "php"}
)
_TYPE_FIRST = ("java", "csharp", "dart")
_AS_A_TYPE = re.compile(rb"\??\s+(?!async\b|sync\b)[A-Za-z_]")
_REACH = 8 << 10
# Qt's translations end in .ts, and the TypeScript grammar takes a second to give up on one.
_XML = re.compile(rb"(?:\xef\xbb\xbf)?<\?xml ")
_SMALLEST_BUNDLE_BYTES = 64 << 10
_LARGEST_SCRIPT_BYTES = 1 << 20
_MINIFIED_LINE_BYTES = 250
_OPENS_A_TYPE = re.compile(
    rb"\b(?:class|interface|struct|enum|trait|impl|object|record|namespace|module|protocol|extension|actor|mixin|type)"
    rb"(?:\s+[\w{:(]|<)|\bnew \w|^\s*(?:self|this)\.\w+[^(]*="
)
_OPENS_A_BODY = re.compile(
    rb"(?:async )?def |import |from |use "
    rb"|(?!(?:if|else|for|while|switch|try|do|with)\b).*(?:\)[^()=]*|=>\s*)(?<!,)(?<!, )\{$"
)
_VARIABLE = re.compile(rb"\b(?:const|let|var|val)\s+(?:mut\s+)?$")
_MAY_BE_CALLABLE = re.compile(rb"=>|\b(?:func|function|class|memo|forwardRef|useCallback|cache)\b|[(={]\s*$|\(\{")
_IN_PARENTHESES = re.compile(rb"\((?:[^(){}]|\([^()]*\))*$")
_DECLARES_MEMBERS = re.compile(rb"\b(?:constructor|__construct|class|record|struct|case)\b")

_QUOTED = rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`\n]*+`"""
_STRING = re.compile(_QUOTED)
_LONG_QUOTE = re.compile(b'"""')
_PLAIN_CODE = re.compile(rb"""(?:[^"'`/#]++|(?<=[&<])'|%b|/(?![/*] |\*\*|//)|#(?! ))*+""" % _QUOTED)
_INTERPOLATES = re.compile(rb"(?:\{[^}]*|\$|\\\([^)]*)$")
_GIVES_A_VALUE = re.compile(rb"\s*[:=]")
_LINE_COMMENT = re.compile(rb"\s*(?://|#\s|\*\s)")


def may_define(name: str, content: bytes, language: str | None) -> bool:
    """False where every line that looks like a definition is a statement, an argument or a plain local variable."""
    if language not in _SKIMMED:
        return True
    if _XML.match(content):
        return False
    has_none = True
    for odds, start, at, end in declaring_lines(name, content, language == "python"):
        has_none, is_callable = False, odds is Odds.SURE and _MAY_BE_CALLABLE.search(content, at, end)
        if is_callable or _may_be_visible(name, content, odds, start, at):
            return True
    return has_none


def may_show_in(name: str, content: bytes, language: str | None, lines: bytes) -> bool:
    """Whether one of these lines of the file may define it for the rest of the program to see."""
    if language not in _SKIMMED:
        return True
    if language == "javascript" and _is_a_bundle(content):
        return False
    in_python = language == "python"
    wanted = {lines[start:end] for _, start, _, end in declaring_lines(name, lines, in_python)}
    for odds, start, at, end in declaring_lines(name, content, in_python):
        if content[start:end] in wanted:
            is_a_type = language in _TYPE_FIRST and _AS_A_TYPE.match(content, at + len(name), end)
            if (odds is Odds.SURE or not is_a_type) and _may_be_visible(name, content, odds, start, at):
                return True
    return next(islice(offsets_of(name.encode(), content), MAX_OCCURRENCES, None), None) is not None


def _is_a_bundle(script: bytes) -> bool:
    """Each build drops thousands of lines of one, with every everyday name in them."""
    size = len(script)
    return size > _LARGEST_SCRIPT_BYTES or (
        size > _SMALLEST_BUNDLE_BYTES and size > _MINIFIED_LINE_BYTES * script.count(b"\n")
    )


def _may_be_visible(name: str, content: bytes, odds: Odds, start: int, at: int) -> bool:
    before = content[start:at]
    if odds is not Odds.SURE and _IN_PARENTHESES.search(before) and not _DECLARES_MEMBERS.search(before):
        return False
    if odds is Odds.SURE and not _VARIABLE.search(before):
        return True
    return name.isupper() or before.endswith((b".", b">")) or not _is_in_a_body(content, start, before)


def _is_in_a_body(content: bytes, start: int, line: bytes) -> bool:
    """Goes outwards by indentation. A line that begins with a bracket ends a heading that began further up."""
    depth, ending = len(line) - len(line.lstrip()), b""
    if _OPENS_A_TYPE.search(line):
        return False
    for above in content[max(0, start - _REACH) : start].split(b"\n")[: 0 if start > _REACH else None : -1]:
        if not depth:
            break
        text = above.lstrip()
        if len(above) - len(text) >= depth or not text or text.startswith((b"//", b"#", b"*", b"/*")):
            continue
        if text.startswith((b")", b"}", b"{", b">", b"]", b"where")):
            depth, ending = len(above) - len(text) + 1, text.rstrip() + ending
            continue
        heading = text.rstrip()[:400] + ending[-400:]
        if _OPENS_A_TYPE.search(heading):
            return False
        if _OPENS_A_BODY.match(heading):
            return True
        depth, ending = len(above) - len(text), b""
    return False


def best_use(name: str, content: bytes) -> Use:
    """The most that a parser could make of it, up to `Use.CODE`."""
    word, best = name.encode(), Use.COMMENT
    reached, opening = 0, None
    for at in islice(offsets_of(word, content), MAX_OCCURRENCES):
        for quote in _LONG_QUOTE.finditer(content, reached, at):
            reached, opening = quote.end(), quote.start() if opening is None else None
        reached = max(reached, at - 2)
        use = _best_use_at(content, at, len(word), opening)
        if (best := max(best, use)) is Use.CODE:
            break
    return best


def _best_use_at(content: bytes, at: int, length: int, opening: int | None) -> Use:
    """`opening` is where the long string begins that it stands in."""
    start, end = line_around(content, at)
    if _LINE_COMMENT.match(content, start, at):
        return Use.COMMENT
    if opening is not None:
        if content[max(0, opening - 40) : opening].rstrip()[-1:] in b":":
            return Use.COMMENT
        return Use.CODE if _INTERPOLATES.search(content, start, at) else Use.IN_STRING
    code = _PLAIN_CODE.match(content, start, at)
    if code is None or code.end() == at:
        return Use.CODE
    if content[code.end()] in b"/#":
        return Use.CODE if b"*/" in content[code.end() : at] else Use.IN_STRING
    string = _STRING.match(content, code.end(), end)
    if not string or _INTERPOLATES.search(content, code.end(), at) or _GIVES_A_VALUE.match(content, string.end(), end):
        return Use.CODE
    is_longer = len(string[0].split(None, 1)) > 1 and len(string[0]) > length + 4
    return Use.IN_STRING if is_longer and b"{" not in string[0] and not is_a_tag(content, at) else Use.STRING


def is_a_tag(content: bytes, at: int) -> bool:
    """Go gives a field its other names in one string, as in `env:"PORT" json:"port"`."""
    return content.endswith(b':"', 0, at)
