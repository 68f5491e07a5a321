"""Compare a value as a note spells it with a value as code does."""

import ast
import math
import operator
import re
from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct

_DIGITS = r"0[xX][0-9a-fA-F_]+|(?:\d{1,3}(?:[, ]\d{3})+(?!\d)|\d[\d_']*)(?:\.\d+)?(?:[eE][-+]?\d+)?"
_SECONDS = {"ms": 0.001, "millisecond": 0.001, "s": 1, "sec": 1, "second": 1, "秒": 1, "m": 60, "min": 60, "minute": 60}
_SECONDS |= {"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
_SCALES = {"k": 1, "kb": 1, "kib": 1, "m": 2, "mb": 2, "mib": 2, "gb": 3, "gib": 3}
UNIT = (
    r"(?:\s?(?:ms|milliseconds?|secs?|seconds?|mins?|minutes?|hrs?|hours?|days?|[KMG]i?B|[kmg]b|%|秒)|[smhdkKMxfFLuU])"
)
_STRING = r"\"[^\"\n]{0,200}\"|'[^'\n]{0,200}'"
NUMBER = rf"-?(?:{_DIGITS}){UNIT}?(?![\w]|\.\d)"
LITERAL = rf"(?:{NUMBER}|{_STRING}|(?i:true|false)\b|[\[{{][^\[\]{{}}`\n]{{1,300}}[\]}}])"
"""What a note can give as a value."""

_STATED_NUMBER = re.compile(rf"(-?(?:{_DIGITS}))({UNIT})?")
_CODE_NUMBER = re.compile(
    r"(?<![\w.])(0[xX][0-9a-fA-F_]+|\d[\d_']*(?:\.\d*)?(?:[eE][-+]?\d+)?)(?:[a-zA-Z]{1,5}\d*)?(?!\w)"
)
_CODE_LITERAL = re.compile(rf"{_STRING}|`[^`$]*`|-?{_CODE_NUMBER.pattern}|\b(?i:true|false)\b")
_CAST = re.compile(
    r"\s+as\s+\w+$|^(?:[rbu]|u8|L|@)(?=[\"'])|^TEXT\((?=.*\)$)|\.(?:to_string|to_owned|into|freeze)(?:\(\))?$"
)
_KEY = re.compile(r"[\"']([\w-]+)[\"']\s*:")
_SWITCH = {"on": "true", "yes": "true", "1": "true", "off": "false", "no": "false", "0": "false"}
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.LShift: lambda number, bits: number * math.pow(2, bits),
}


class Stated(Struct, frozen=True):
    """A value in a note. A unit lets it agree with the same amount counted in another."""

    text: str

    @property
    def amounts(self) -> list[float]:
        found = _STATED_NUMBER.fullmatch(self.text.strip("\"'"))
        if not found or (number := evaluate(re.sub("[, ]", "", found[1]))) is None:
            return []
        unit = (found[2] or "").strip().lower()
        amounts = [number / 100] if unit == "%" else []
        if seconds := _SECONDS.get(unit) or _SECONDS.get(unit.removesuffix("s")):
            amounts += [number * seconds / base for base in (1e-9, 1e-6, 0.001, 1, 60, 3600, 86400)]
        if scale := _SCALES.get(unit):
            amounts += [number * base**power for base in (1000, 1024) for power in range(1, scale + 1)]
        return [number, *amounts]

    @property
    def has_unit(self) -> bool:
        return len(self.amounts) > 1

    @property
    def sort(self) -> str:
        return "number" if self.amounts else sort_of(self.text)

    def agrees_with(self, actual: str) -> bool:
        """An expression agrees where it comes to the value, or holds it, as `seconds(30)` and `env("X", 30)` do."""
        if bare(self.text).replace(" ", "") == bare(actual).replace(" ", ""):
            return True
        if self.sort == "list":
            # A set may be wrapped in a call, and a table be listed by its keys.
            return _members(self.text) in (_members(actual), set(_KEY.findall(actual)))
        if self.text.lower() == _SWITCH.get(bare(actual).lower()):
            return True
        if (whole := evaluate(actual)) is not None:
            return any(math.isclose(whole, amount) for amount in self.amounts)
        if amounts := self.amounts:
            numbers = [evaluate(found[0]) for found in _CODE_NUMBER.finditer(actual)]
            numbers += [evaluate(inner) for inner in re.findall(r"\(([^()]+)\)", actual)] + [_product(actual)]
            return any(number is not None and math.isclose(number, amount) for number in numbers for amount in amounts)
        spellings = {bare(literal).lower() for literal in (actual, *literals_in(actual), actual.rpartition(".")[2])}
        # A path is often joined from a folder that is computed and a name that is spelt out.
        last_segment = bare(self.text).lower().rpartition("/")[2] if sort_of(actual) == "expression" else None
        return not spellings.isdisjoint((bare(self.text).lower(), last_segment or None))


def _product(expression: str) -> float | None:
    """`5 * 60 * time.Second` counts 300 of its unit."""
    factors = [evaluate(factor) for factor in expression.split("*")]
    return math.prod(factor for factor in factors if factor is not None) if any(factors) else None


@lru_cache(maxsize=1 << 12)
def bare(literal: str) -> str:
    return _CAST.sub("", literal.strip()).strip("\"'`")


def literals_in(expression: str) -> list[str]:
    return [found[0] for found in _CODE_LITERAL.finditer(expression)]


@lru_cache(maxsize=1 << 12)
def sort_of(value: str) -> str:
    """`number`, `boolean`, `string`, `list`, or `expression` for what is no plain literal."""
    value = _CAST.sub("", value.strip())
    if evaluate(value) is not None:
        return "number"
    if value.lower() in ("true", "false"):
        return "boolean"
    if re.fullmatch(_STRING, value):
        return "string"
    is_list = value[:1] + value[-1:] in ("[]", "{}", "()") and not _CODE_LITERAL.sub("", value[1:-1]).strip(", \n\t")
    return "list" if is_list else "expression"


def _members(collection: str) -> set[str]:
    inner = re.sub(r"^[^\[{(]*[\[{(]+\s*|[\]})]+[^\]})]*$", "", collection)
    return {
        re.sub(r"^[A-Za-z_]\w*(?:\.|::)", "", member.strip()).strip("\"'`")
        for member in inner.split(",")
        if member.strip()
    }


@lru_cache(maxsize=1 << 12)
def evaluate(expression: str) -> float | None:
    """The value of plain arithmetic. Nothing is executed."""
    if len(expression) > 100:
        return None
    plain = _CODE_NUMBER.sub(lambda found: re.sub(r"[_']|^0+(?=\d)", "", found[1]), _CAST.sub("", expression.strip()))
    if not re.fullmatch(r"[-+*/<()\s\d.xXa-fA-F]+", plain):
        return None
    try:
        return _compute(ast.parse(plain, mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError):
        return None


def _compute(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.UnaryOp(op=ast.USub()):
            return -_compute(node.operand)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](_compute(node.left), _compute(node.right))
    raise ValueError(node)
