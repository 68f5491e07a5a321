"""What skimming rules out, a parser must not find."""

import pytest

from analysis.languages.extract import extract_facts
from analysis.repository.skimming import best_use, may_define, may_show_in
from analysis.repository.uses import Use


@pytest.mark.parametrize(
    ("language", "source", "defines"),
    [
        ("typescript", "function f() {\n  send({\n    limit: 3,\n  });\n}\n", False),
        ("typescript", "it('x', async () => {\n  const limit = 3;\n});\n", False),
        ("typescript", "import {\n  limit,\n} from './a';\n", False),
        ("typescript", "function f(\n  a: A,\n): B {\n  if (a) {\n    limit(a);\n  }\n}\n", False),
        ("go", "func f() {\n\tsend(Order{\n\t\tlimit: 3,\n\t})\n}\n", False),
        ("python", "def f():\n    return {\n        'limit': 3,\n    }\n", False),
        ("typescript", "function f() {\n  const limit = () => 3;\n}\n", True),
        ("typescript", "if (a()) {\n  var limit = 3;\n}\n", True),
        ("typescript", "class A extends mix(B) {\n  limit = 3;\n}\n", True),
        ("typescript", "class A {\n  constructor(private limit: number) {\n  }\n}\n", True),
        ("typescript", "const a = make(\n  (b) => ({}),\n  {\n    limit: 3,\n  },\n);\n", True),
        ("python", "class A:\n    def f(self):\n        self.limit = 3\n", True),
        ("python", "class A:\n    def f(self):\n        self.b = {\n            'limit': 3,\n        }\n", True),
        ("csharp", "record A(int limit);\n", True),
        ("csharp", "class A(int b)\n{\n    int limit = 3;\n}\n", True),
    ],
)
def test_it_agrees_with_the_parser_on_what_is_defined(language, source, defines):
    assert any(each.name == "limit" for each in extract_facts(language, source.encode()).definitions) is defines
    assert may_define("limit", source.encode(), language) is defines


@pytest.mark.parametrize(
    ("language", "source", "line", "shows"),
    [
        ("rust", "fn limit() {}\nfn f() {\n    limit();\n}\n", 1, True),
        ("rust", "fn limit() {}\nfn f() {\n    limit();\n}\n", 3, False),
        ("typescript", "function f() {\n  const limit = () => 3;\n}\n", 2, False),
        ("csharp", "class A\n{\n    int limit;\n    limit other;\n}\n", 3, True),
        ("csharp", "class A\n{\n    int limit;\n    limit other;\n}\n", 4, False),
    ],
)
def test_it_agrees_with_the_parser_on_what_one_line_lets_the_program_see(language, source, line, shows):
    definitions = extract_facts(language, source.encode()).definitions
    assert any((each.name, each.line, each.local) == ("limit", line, False) for each in definitions) is shows
    assert may_show_in("limit", source.encode(), language, source.splitlines()[line - 1].encode()) is shows


@pytest.mark.parametrize(
    ("source", "use"),
    [
        ("// the limit\n", Use.COMMENT),
        ('def f():\n    """Reads\n    the limit."""\n', Use.COMMENT),
        ('fail("over the limit again")\n', Use.IN_STRING),
        ('read("limit")\n', Use.STRING),
        ('fail(f"over {limit} again")\n', Use.CODE),
        ('send({"limit": 3})\n', Use.CODE),
        ("fn f<'a>(b: &'a str, limit: u8) {}\n", Use.CODE),
        ('// the limit\nread("a", limit)\n', Use.CODE),
    ],
)
def test_the_best_use_of_a_name(source, use):
    assert best_use("limit", source.encode()) is use


def test_a_qt_translation_is_not_worth_the_typescript_parser():
    translation = b'<?xml version="1.0"?>\n<TS>\n<source>\nclass limit {}\n</source>\n</TS>\n'
    assert not may_define("limit", translation, "typescript")


@pytest.mark.parametrize(
    ("filler", "shows"),
    [(b"send(1);\n" * 20_000, True), (b"send(1);" * 20_000, False), (b"send(1);\n" * 200_000, False)],
    ids=["long", "minified", "huge"],
)
def test_what_a_bundle_drops_is_not_worth_a_parse(filler, shows):
    line = b"function limit() {}\n"
    assert may_show_in("limit", line + filler, "javascript", line) is shows
