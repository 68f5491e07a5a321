"""Users' text, made harmless to a terminal."""

import re

# Controls, line and paragraph separators, bidirectional overrides, and the surrogates that stand for undecodable bytes.
_BEYOND_ASCII = r"\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE_IN_LINE = re.compile(rf"[\x00-\x1f{_BEYOND_ASCII}]")
_UNSAFE_IN_BLOCK = re.compile(rf"[\x00-\x08\x0b-\x1f{_BEYOND_ASCII}]")
_UNSAFE_IN_JSON = re.compile(f"[{_BEYOND_ASCII}]")


def safe_line(text: str) -> str:
    """One line, with each control character spelt out."""
    return _UNSAFE_IN_LINE.sub(_spell_out, text)


def safe_block(text: str) -> str:
    """Like `safe_line`, but line breaks and tabs stay."""
    return _UNSAFE_IN_BLOCK.sub(_spell_out, text.replace("\r\n", "\n"))


def safe_json(document: str) -> str:
    """The same JSON value, with the controls that JSON allows in a string escaped too."""
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def _spell_out(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()
