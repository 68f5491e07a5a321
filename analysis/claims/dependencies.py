"""Claims that the project depends on a package or a tool, perhaps at a version."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from analysis.claims.claim import Claim, Outcome
from analysis.following.words import name_likeness
from analysis.manifests import Dependency, is_manifest
from analysis.manifests.versions import bare_version, compare
from analysis.mentions.scope import Scope
from analysis.notes.blocks import Block, Mention, Style
from analysis.notes.stance import is_plainly_asserted
from analysis.repository.declarations import keys_of, package_key
from analysis.repository.files import File
from analysis.repository.history import Departure, last_departure
from analysis.repository.roles import Role, role_of
from analysis.repository.sightings import Sighting, Use

_PACKAGE = r"@?[A-Za-z][\w.+#]*(?:[-/:][A-Za-z@][\w.+#]*)*+"
_NUMBER = r"\d{1,6}(?:\.(?:\d{1,6}|[x*]))*+(?:-(?:alpha|beta|rc|canary|preview|next)[\w.]*)?"
_VERSION = re.compile(
    rf"(?:(?<=[\w\]])(?:@[~^]?|(?=[=~>]=))|(?<=[\s(`|]))(?P<version>(?:[=~>]=\s?|[~^≥]|~>\s?|v)?(?P<number>{_NUMBER})\+?)"
    r"(?![\w%/]|[.,:-]\d|-[a-z])"
)
_NAME_BEFORE = re.compile(
    rf"(?P<name>(?<![\w@/.-])(?:[a-z]?[A-Z][\w.+#-]*+ ){{0,2}}{_PACKAGE})(?:\[[\w,]+\])?[`\"']*"
    r"(?:\s*(?:[(:—–=]|-\s|\bversion\b:?|\bat\b|\bis\b|\bpinned (?:to|at)\b))*[\s`\"'@]*$"
)
_COUNTED = re.compile(r"\s+(?:[a-z]+\s+)?[a-z]+s\b")
_FIRST_WORD = re.compile(rf"[\s|]*`?(?P<name>{_PACKAGE})")
_PRODUCT = re.compile(r"(?<![\w.@-])[A-Z][a-z]+(?:[A-Z][A-Za-z]+)+(?![\w(-]|\.\w)")
_ONLY_PACKAGE = re.compile(_PACKAGE)
_VERSION_COLUMN = re.compile(r"vers|版本|バージョン", re.IGNORECASE)
_DEPENDENCIES = re.compile(r"depend[eê]n|依赖", re.IGNORECASE)
_STACK = re.compile(r"depend[eê]n|\bstack\b|librar|packages|requirements|依赖|技术栈", re.IGNORECASE)
_OTHER_SENSE = re.compile(r"\s+(?:or\b|and (?:up|above|later)|APIs?\b|features?\b|syntax\b|style\b)")
_SAME_TOOL = {
    "nodejs": "node",
    "postgresql": "postgres",
    "golang": "go",
    "jdk": "java",
    "net": "dotnet",
    "mongodb": "mongo",
}

Declared = Sequence[tuple[File, Dependency]]


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    text = block.text
    versioned = set()
    for found in _VERSION.finditer(text):
        if "." not in found["number"] and _COUNTED.match(text, found.end()):
            continue
        if block.columns and _VERSION_COLUMN.search(block.column_title(found.start("version"))):
            name, start = re.match(rf"[\s|`]*(?P<name>{_PACKAGE}(?: [A-Z]\w*)*)", text), found.start("version")
        else:
            name, start = _NAME_BEFORE.search(text, max(0, found.start() - 120), found.start()), None
        if name and block.is_free(*found.span()):
            for offset in (0, *(space.end() for space in re.finditer(" ", name["name"]))):
                name_start = name.start("name") + offset
                if declared := _declared(name["name"][offset:], scope, is_loose="." in found["number"]):
                    mention = Mention.spanning(block, start or name_start, found.end())
                    check = _Version(scope, mention, declared, found["version"], found.span("number")).check
                    yield Claim("dependency", mention, check, subject=declared[0][1].name, stated=found["number"])
                    versioned.add(name_start)
                    block.take(name_start, name.end("name"))
                    break
    for mention in _bare_names(block):
        if mention.start not in versioned and block.is_free(mention.start, mention.end):
            yield Claim("dependency", mention, partial(_check_name, mention, scope), [_module_of(mention.text)])


def _declared(name: str, scope: Scope, *, is_loose: bool) -> Declared:
    declarations = scope.declarations
    name = _SAME_TOOL.get(package_key(name), name)
    is_product = name[0].isupper() and is_loose
    declared = declarations.named(name)
    return (
        declared
        if any(found.version for _, found in declared) or not is_product
        else [*declared, *declarations.family(name)]
    )


@dataclass
class _Version:
    scope: Scope
    mention: Mention
    declared: Declared
    stated: str
    number: tuple[int, int]

    def check(self) -> Outcome | None:
        declared = [(file, found) for file, found in self.declared if self._compare(found) != "unknown"]
        if declared and declared[0][1].ecosystem == "tool" and not self._is_about_the_toolchain(declared):
            agreeing = (entry for entry in declared if self._compare(entry[1]) == "agrees")
            return next((_holds(*entry) for entry in agreeing), None)
        if self.stated.endswith("+") and declared and (raised := self._raised_minimum(declared)):
            return raised
        for file, dependency in declared:
            if self._compare(dependency) == "agrees":
                return _holds(file, dependency)
        file, dependency = (declared or self.declared)[0]
        names = dict.fromkeys((dependency.name, *dependency.aliases))
        locked = [version for name in names for version in self.scope.declarations.locked(name)]
        if any(compare(self.stated, version, dependency.ecosystem) == "agrees" for version in locked):
            return _holds(file, dependency)
        if not declared:
            return None
        departure = last_departure(self.scope.declarations.changes_with(self._word(dependency)), self._was_declared)
        if departure:
            file, dependency = next(
                (entry for entry in declared if entry[0].path == departure.change.path), declared[0]
            )
        elif not self._is_beyond_doubt(declared):
            return None
        now = bare_version(dependency.version or "") or ""
        source = self.mention.block.source
        outcome = _holds(file, dependency)
        return Outcome(
            "changed",
            f"{file.path} declares {dependency.name} {dependency.version}.",
            now,
            departure,
            outcome.found,
            replacement=source[self.mention.start : self.number[0]] + now + source[self.number[1] : self.mention.end],
            is_minor=departure is None or self._compare(dependency) == "patch",
        )

    def _is_about_the_toolchain(self, declared: Declared) -> bool:
        """A tool's version is also named for its features, as a minimum, or as what some one machine runs."""
        is_one_image = all("dockerfile" in file.path.lower() for file, _ in declared)
        return not is_one_image and not _OTHER_SENSE.match(self.mention.after) and "tested" not in self.mention.before

    def _raised_minimum(self, declared: Declared) -> Outcome | None:
        """`2.1+` is true of any later version, but no longer says what is required once 2.1 was and is not."""
        outcome = replace(self, stated=self.stated.removesuffix("+")).check()
        is_package = declared[0][1].ecosystem != "tool"
        if outcome and outcome.departure and (is_package or (declared[0][1].version or "").startswith(">")):
            return replace(outcome, is_minor=True)
        return None

    def _compare(self, dependency: Dependency) -> str:
        return compare(self.stated, dependency.version or "", dependency.ecosystem)

    def _word(self, dependency: Dependency) -> str:
        return (
            ""
            if dependency.ecosystem == "tool"
            else min((dependency.name, *dependency.aliases), key=len).rpartition("/")[2].rpartition(":")[2]
        )

    def _was_declared(self, path: str, blob: str) -> bool:
        keys = {key for _, dependency in self.declared if dependency.version for key in keys_of(dependency)}
        dependencies = self.scope.declarations.manifest(path, blob).dependencies
        return any(keys & keys_of(found) and self._compare(found) == "agrees" for found in dependencies)

    def _is_beyond_doubt(self, declared: Declared) -> bool:
        """Where no manifest ever had that version, the number may be anything, unless it is plainly a version."""
        is_one_answer = len({dependency.version for _, dependency in declared}) == 1
        is_tool = declared[0][1].ecosystem == "tool"
        return is_one_answer and not is_tool and self.stated.count(".") >= 1 and is_plainly_asserted(self.mention)


def _holds(file: File, dependency: Dependency) -> Outcome:
    return Outcome("holds", f"It is declared in {file.path}.", found=[Sighting(Use.TEXT, file, dependency.line)])


def _bare_names(block: Block) -> Iterator[Mention]:
    """Names that are marked, lead an item, or are spelled as only packages are."""
    if block.kind in ("code", "heading"):
        return
    spans = {
        span
        for span in (*block.code_spans, *block.bold_spans)
        if block.kind != "tree"
        if _ONLY_PACKAGE.fullmatch(block.text, *span)
    }
    spans |= {found.span() for found in re.finditer(r"(?<![\w/])@[a-z][\w.-]*/[a-z][\w.-]*\w", block.prose)}
    spans |= {found.span() for found in _PRODUCT.finditer(block.prose)}
    if first := _leading_name(block):
        spans.add(first.span("name"))
    yield from (Mention(block, *span) for span in sorted(spans))


def _leading_name(block: Block) -> re.Match[str] | None:
    first = _FIRST_WORD.match(block.text) if block.is_item or block.columns else None
    return first if first and re.match(r"`?\s*(?:$|[(:|—–,>=~]|-\s|\d|for\b)", block.text[first.end() :]) else None


def _module_of(name: str) -> str:
    return name if name.startswith("@") else name.replace("-", "_")


def _check_name(mention: Mention, scope: Scope) -> Outcome | None:
    name, declarations = mention.text, scope.declarations
    if declared := declarations.named(name):
        return _holds(*declared[0])
    is_listed = _is_in_dependency_list(mention.block, scope)
    is_product = bool(_PRODUCT.fullmatch(name))
    if not is_listed and not is_product and mention.style is not Style.CODE:
        return None
    if is_listed and (family := declarations.family(name)):
        return _holds(*family[0])

    def was_declared(path: str, blob: str) -> bool:
        dependencies = declarations.manifest(path, blob).dependencies
        return any(
            package_key(name) in keys_of(found) and found.ecosystem not in ("tool", "image") for found in dependencies
        )

    if not is_listed and not is_product and name.isalpha() and not _STACK.search(mention.before + mention.after):
        return None
    departure = last_departure(declarations.changes_with(name), was_declared)
    if found := _import_of(name, scope.project.files_with(_module_of(name)), scope):
        return Outcome("holds", f"It is imported by {found.file.path}.", found=[found]) if is_listed else None
    if departure is None:
        return _undeclared(mention, scope) if is_listed and name.islower() else None
    if any(is_manifest(file.path) for file in scope.project.files_with(_module_of(name))):
        return None
    if heir := _successor(name, departure, scope):
        file, dependency = heir
        message = f"{dependency.name} took its place in {file.path}."
        return Outcome("renamed", message, dependency.name, departure, _holds(*heir).found)
    return Outcome("gone", f"It was removed from {departure.change.path}.", departure=departure)


def _import_of(name: str, files: Iterable[File], scope: Scope) -> Sighting | None:
    """A package that the code imports is a dependency, declared or not."""
    module = re.escape(_module_of(name)).replace("_", "[-_]").encode()
    statement = re.compile(
        rb"^\s*(?:import|from|use|require)\s+[\"']?%s\b|(?:from|require\()\s*[\"']%s[\"'/]" % (module, module),
        re.MULTILINE,
    )
    for file in islice(files, 50):
        content = scope.project.files.content(file.blob)
        if found := statement.search(content):
            return Sighting(Use.CODE, file, content.count(b"\n", 0, found.end()) + 1)
    return None


def _undeclared(mention: Mention, scope: Scope) -> Outcome | None:
    """For a name in a list of dependencies that no manifest ever had."""
    name, project = mention.text, scope.project
    changes = project.changes_with(_module_of(name))[:200]
    if departure := last_departure(changes, lambda path, blob: bool(_import_of(name, [File(path, blob)], scope))):
        return Outcome("gone", f"Its last import was removed from {departure.change.path}.", departure=departure)
    is_mentioned = any(role_of(file.path) is not Role.SOURCE for file in project.files_with(_module_of(name)))
    if is_mentioned or scope.declarations.changes_with(name) or any(scope.declarations.locked(name)):
        return None
    is_titled = any(_DEPENDENCIES.search(title.prose[:100]) for title in islice(mention.block.context(), 2))
    is_listed = is_titled and re.fullmatch(r"[a-z][\w-]*", name) and _declared_share(mention.block, scope) >= 0.6
    if is_listed and project.knows_all_names and is_plainly_asserted(mention):
        return Outcome("never_existed", "No commit ever declared or imported it.") if _leads(mention) else None
    return None


def _leads(mention: Mention) -> bool:
    first = _leading_name(mention.block)
    return first is not None and first.start("name") == mention.start


def _is_in_dependency_list(block: Block, scope: Scope) -> bool:
    return (
        any(_STACK.search(title.prose[:100]) for title in islice(block.context(), 3))
        or _declared_share(block, scope) > 0.5
    )


def _declared_share(block: Block, scope: Scope) -> float:
    """How many of the items beside it begin with a declared package."""
    group = block.group[:60]
    names = [first["name"] for other in group if (first := _leading_name(other))]
    return sum(bool(scope.declarations.named(name)) for name in names) / max(len(group), 4)


def _successor(name: str, departure: Departure, scope: Scope) -> tuple[File, Dependency] | None:
    change, declarations = departure.change, scope.declarations
    if not change.new:
        return None
    before = {dependency.name for dependency in declarations.manifest(change.path, change.old).dependencies}
    added = [
        found.name for found in declarations.manifest(change.path, change.new).dependencies if found.name not in before
    ]
    alike = [other for other in added if name_likeness(name, other) >= 0.7]
    return next(iter(declarations.named(alike[0])), None) if len(alike) == 1 else None
