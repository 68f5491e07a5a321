"""Keep values that look like secrets out of artifacts."""

import re
from functools import lru_cache

MASK = "••••"

_SECRET_NAME = re.compile(
    r"secret|passw(?:or)?d|passphrase|credential|token(?!s|iz)|dsn|salt|webhook|(?:pass|pwd|auth|_pin)(?![a-z_])"
    r"|(?:api|private|access|signing|encryption|master|license|stripe|service|app)_?key",
    re.IGNORECASE,
)
_SECRET_SHAPE = re.compile(
    r"\b(?:sk|pk|rk)[-_][\w-]{16,}|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|npm_|AKIA|ASIA|AIza|eyJ)[\w.-]{12,}"
    r"|(?<=[\w/]:)[^\s:@/()]{3,100}(?=@[\w.-]+)"
    r"|(?<![A-Za-z0-9+])(?=[A-Za-z0-9+]{0,200}\d[A-Za-z+]{1,200}\d[A-Za-z+]{1,200}\d[A-Za-z+]{1,200}\d)[A-Za-z0-9+]{24,}"
)


_SECRET_GIVEN = re.compile(
    rf"((?:{_SECRET_NAME.pattern})[\"']?(?:\s*[=:]\s*[\"']|=))(?!\d+\b|true\b|false\b|none\b|null\b)[^\s\"'`,)]+",
    re.IGNORECASE,
)
_QUOTED_VALUE = re.compile(r":\s*[\"']")
_LONG_WORD = re.compile(r"(?<![\w.+-])[\w.+-]{15}")


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not name.lower().endswith(("path", "file", "dir"))


def looks_secret(word: str) -> bool:
    return len(word) > 15 and bool(_SECRET_SHAPE.fullmatch(word))


def masked(text: str, *secrets: str) -> str:
    """Hides the given values, and anything shaped like a key, a password in a URL, or `password=...`."""
    for secret in filter(None, secrets):
        text = text.replace(secret, MASK)
    return _without_likely_secrets(text)


@lru_cache(maxsize=1 << 14)
def _without_likely_secrets(text: str) -> str:
    # Both patterns are slow, and few texts have what they need.
    if "=" in text or _QUOTED_VALUE.search(text):
        text = _SECRET_GIVEN.sub(rf"\1{MASK}", text)
    return _SECRET_SHAPE.sub(MASK, text) if "@" in text or _LONG_WORD.search(text) else text
