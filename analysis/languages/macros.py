"""Blanks the macros that only decorate C and C++ declarations, which no grammar can tell from names.

Every byte keeps its place, so ranges in the tree are ranges in the file.
"""

import re

_NAME = rb"[A-Z][A-Z0-9_]{2,}+"
_INNER = rb'[^()";{}]|"(?:[^"\\\n]|\\.)*+"'
_ARGUMENTS = rb"\((?:%s|\((?:%s|\((?:%s)*+\))*+\))*+\)" % (_INNER, _INNER, _INNER)
_CALL = _NAME + rb"[ \t]*+" + _ARGUMENTS
_MACRO = _NAME + rb"(?:%s)?+" % _ARGUMENTS
_WORD = rb"(?!(?:const|volatile|operator|and|or)\b)[A-Za-z_][\w:]*+"

# The group is what gets blanked. Each pattern starts with a literal, which keeps the scan fast.
_DECORATIONS = [
    re.compile(pattern)
    for pattern in (
        # class SHOP_API Cart : Base {
        *(
            rb"%s[ \t]++((?:%s\s++)+)(?!final\b)\w++\s*+(?:final\b|[:{])" % (keyword, _MACRO)
            for keyword in (b"class", b"struct")
        ),
        # UPROPERTY(...) as a statement with no semicolon or body, and SHOP_API before a type and a name.
        rb"\n[ \t]*+(?:(?:static|extern|inline|virtual|friend)[ \t]++)?+((?:"
        + rb"%s(?=\s++(?!const\b|noexcept\b|try\b)[A-Za-z_#}]|\s*+/[/*])(?![ \t]++\w++[ \t]*+[(;=])\s*+" % _CALL
        + rb"|%s[ \t]++(?=(?:const[ \t]++)?+%s(?:<[^;(){}\n]*>)?[ \t*&]++[A-Za-z_])" % (_NAME, _WORD)
        + rb")+)",
        # Open UMETA(...), and int hits GUARDED_BY(mutex);
        rb" ((?:UMETA|UPARAM|(?:[A-Z]++_)*GUARDED_BY)[ \t]*+%s)" % _ARGUMENTS,
        # void run() const SHOP_NOEXCEPT;
        rb"\)(?: const)?+ ([A-Z]++_[A-Z0-9_]++(?:%s)?+)(?=\s*+[{;]| override| =)" % _ARGUMENTS,
        # CUDA's qualifiers.
        rb"(__(?:(?:global|device|host|shared|constant|forceinline|noinline)__|launch_bounds__%s))" % _ARGUMENTS,
    )
]
# Q_OBJECT alone on a line, unless it is the return type of what follows.
_LONE_NAME = re.compile(rb"\n[ \t]*+([A-Z]++_[A-Z0-9_]++)(?=[ \t\r]*+(?:\n|/[/*]))(?!\s*+(?:[\w:]++ ?\(|[^\w/#}~]))")
_NOT_CODE = re.compile(rb"//[^\n]*|/\*.*?\*/|\n[ \t]*#[^\n]*", re.DOTALL)
# The grammar ends a macro's body at a comment.
_COMMENT_IN_MACRO = re.compile(rb"/\*[^*\n]{0,200}+\*/(?=[^\\\n]{0,200}+\\\r?\n)")
_LOOK_BACK = 600
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def hide_macros(content: bytes) -> bytes:
    hidden = bytearray(_COMMENT_IN_MACRO.sub(lambda match: b" " * len(match[0]), content))
    for decoration in _DECORATIONS:
        for match in decoration.finditer(content):
            start, end = match.span(1)
            if not _in_directive(content, start):
                hidden[start:end] = match[1].translate(_BLANKS)
    for match in _LONE_NAME.finditer(content):
        start, end = match.span(1)
        before = _NOT_CODE.sub(b"", hidden[max(start - _LOOK_BACK, 0) : start]).rstrip()
        starts_statement = before.endswith((b";", b"{", b"}", b"public:", b"protected:", b"private:"))
        if starts_statement and not _in_directive(content, start) and not re.search(rb"\benum\b[^;{]*\{$", before):
            hidden[start:end] = match[1].translate(_BLANKS)
    return bytes(hidden)


def _in_directive(content: bytes, position: int) -> bool:
    line_start = content.rfind(b"\n", max(position - 200, 0), position) + 1
    is_continued = content.endswith((b"\\\n", b"\\\r\n"), 0, line_start)
    return is_continued or content[line_start : line_start + 200].lstrip().startswith(b"#")
