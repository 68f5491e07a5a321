"""Claims that the project has a package or a tool at a version."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from analysis.manifests import Dependency
from analysis.manifests.versions import bare_version, compare, is_older
from analysis.observing.claim import Claim, Observation
from analysis.observing.commands.tools import NODE_MANAGERS
from analysis.observing.forms.packages import PACKAGE, declared_in, in_package
from analysis.observing.resolving.grounding import earliest
from analysis.observing.resolving.scope import Scope
from analysis.reading import cues
from analysis.reading.blocks import Block, Mention, of_text_alone
from analysis.repository.declarations import keys_of, package_key
from analysis.repository.files import File
from analysis.repository.history import last_departure

_NUMBER = r"\d{1,6}(?:\.(?:\d{1,6}|[x*]))*+(?:-(?:alpha|beta|rc|RC|M(?=\d)|canary|preview|next)[\w.]*)?"
_VERSION = re.compile(
    rf"(?:(?<=[\w\]])(?:@[~^]?|(?=[=~>]=))|(?<=[\s(`|]))(?P<version>(?:[=~>]=\s?|[~^≥]|~>\s?|v)?(?P<number>{_NUMBER})\+?)"
    r"(?![\w%/]|[.,:-]\d|-[a-z])"
)
_NAME_BEFORE = re.compile(
    rf"(?P<name>(?<![\w@/.-])(?:[a-z]?[A-Z][\w.+#-]*+ {{1,3}}){{0,2}}{PACKAGE})"
    r"(?:\[[\w,]+\]|\]\( *\))?[`\"']*"
    r"(?:\s*(?:[(:—–=]|-\s|\bversion\b:?|\bat\b|\bis\b|\bpinned (?:to|at)\b))*[\s`\"'@]*$"
)
_SINCE = re.compile(
    r"\b(?:since|before|until|(?:added|introduced|removed|deprecated|fixed|new) in)\s+`?$", re.IGNORECASE
)
_COUNTED = re.compile(r"\s+(?:[a-z]+\s+)?[a-z]+s\b")
_VERSION_COLUMN = re.compile(r"vers|版本|バージョン", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|\|)[\s`]*(?P<name>{PACKAGE}(?: [A-Z]\w*)*)")
_WORD = re.compile(r"\S+")
_OTHER_SENSE = re.compile(
    r" +(?:and (?:up|above|later)|APIs?\b|(?!(?:and|with|for|is|on|in|via|required|as|using)\b)[a-z])"
)
_GLOSS = re.compile(r"\s*\([^()]*\d")
_MAJOR_ALONE = re.compile(r"[A-Z][\w.* ]* v?\d+")
_OPEN_NAMESPACES = ("pypi", "image", "npm", "cargo", "pub", "hex")
_SAME_TOOL = {
    "nodejs": "node",
    "postgresql": "postgres",
    "golang": "go",
    "jdk": "java",
    "msrv": "rust",
    "net": "dotnet",
    "mongodb": "mongo",
    "turborepo": "turbo",
}

Declared = Sequence[tuple[File, Dependency]]


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    text = block.text
    for found in _versions_in(block):
        if "." not in found["number"] and _COUNTED.match(text, found.end()):
            continue
        is_in_column = block.columns and _VERSION_COLUMN.search(block.column_title(found.start("version")))
        if is_in_column and not re.search(r"\w", text[: found.start()].rpartition("|")[2]):
            name, start = _package_in_row(text[: found.start()], scope), found.start("version")
        else:
            name, start = _NAME_BEFORE.search(text, max(0, found.start() - 120), found.start()), None
        if name and block.is_free(*found.span()) and not _SINCE.search(text, max(0, name.start() - 20), name.start()):
            for word in _WORD.finditer(text, *name.span("name")):
                name_start, package = word.start(), text[word.start() : name.end("name")].removesuffix(" version")
                if declared := _declared(package, scope, dots=found["number"].count(".")):
                    is_by_family = not scope.declarations.named(package) and declared[0][1].ecosystem != "image"
                    mention = Mention.spanning(block, start or name_start, found.end())
                    stated = found["version"]
                    stated += "+" * (stated[-1] != "+" and cues.OR_LATER.match(mention.after))
                    check = _Version(scope, mention, declared, stated, found.span("number"), is_by_family).check
                    yield Claim("dependency", mention, check, subject=declared[0][1].name, stated=found["number"])
                    block.take(name_start, name.end("name"))
                    break


@of_text_alone
def _versions_in(block: Block) -> list[re.Match[str]]:
    return list(_VERSION.finditer(block.text))


def _package_in_row(row: str, scope: Scope) -> re.Match[str] | None:
    """Of the cells before a version, the last that names a package: the first may be a label, such as CORS."""
    ends = [
        (cell.start(), word.end())
        for cell in _CELL.finditer(row.rpartition("|")[0])
        for word in _WORD.finditer(row, *cell.span("name"))
    ]
    cells = [cell for span in ends if (cell := _CELL.fullmatch(row, *span))]
    return next(
        (cell for cell in reversed(cells) if scope.declarations.named(cell["name"])), cells[-1] if cells else None
    )


def _declared(name: str, scope: Scope, *, dots: int) -> Declared:
    declarations = scope.declarations
    name = _SAME_TOOL.get(package_key(name), name)
    if name.lower() == "version":
        return []
    is_product = dots > 1 or (dots == 1 and name[0].isupper())
    declared = in_package(declarations.named(name), scope)
    if any(found.version for _, found in declared) or not is_product:
        return declared
    family = [entry for entry in declarations.family(name) if _is_of_one_maker(entry[1])]
    # The packages that begin with a product's name are its own. Another maker's only end in it.
    return [
        *declared,
        *sorted(family, key=lambda entry: not entry[1].name.lower().lstrip("@").startswith(name.lower())),
    ]


def _is_of_one_maker(dependency: Dependency) -> bool:
    """Elsewhere a package that carries a product's name is anybody's, and has versions of its own."""
    return dependency.ecosystem not in _OPEN_NAMESPACES or dependency.name.startswith("@")


class _Version(Struct):
    scope: Scope
    mention: Mention
    declared: Declared
    stated: str
    number: tuple[int, int]
    is_by_family: bool

    def check(self) -> Observation | None:
        declared = [(file, found) for file, found in self.declared if self._compare(found) != "unknown"]
        if declared and declared[0][1].ecosystem in ("tool", "image") and not self._is_about_the_toolchain(declared):
            agreeing = (entry for entry in declared if self._compare(entry[1]) == "agrees")
            # That a later one would do does not show that the least is still the same.
            exact = (entry for entry in agreeing if not self.stated.endswith("+") or self._starts_at(entry[1]))
            return next((declared_in(*entry) for entry in exact), None)
        if self.stated.endswith("+") and declared and (raised := self._raised_minimum(declared)):
            return raised
        if agreeing_now := [entry for entry in declared if self._compare(entry[1]) == "agrees"]:
            is_exact = self.stated.endswith("+") or any(self._starts_at(dependency) for _, dependency in agreeing_now)
            # A range that merely admits the version says less than the line that once had it.
            return declared_in(*agreeing_now[0]) if is_exact or not self._was_left_behind(agreeing_now[0][1]) else None
        own = self.declared[0][1].name
        kin = self.scope.declarations.family(own)
        if any(each.name.startswith(f"@{own}/") and self._compare(each) == "agrees" for _, each in kin):
            return None  # the product may be meant by one of the packages in its scope
        file, dependency = (declared or self.declared)[0]
        names = dict.fromkeys((dependency.name, *dependency.aliases))
        locked = [version for name in names for version in self.scope.declarations.locked(name)]
        locked = [version for version in locked if not is_older(version, dependency.version or "")]
        if any(compare(self.stated, version, dependency.ecosystem) == "agrees" for version in locked):
            return declared_in(file, dependency)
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
        seen = declared_in(file, dependency)
        return Observation(
            "changed",
            f"{file.path} declares {dependency.name} {dependency.version}.",
            now,
            departure,
            seen.found,
            replacement=self._rewritten(now),
            is_minor=departure is None or self._compare(dependency) == "patch",
        )

    def _rewritten(self, now: str) -> str | None:
        """With as many parts as the note gives. An image's tag is no version, and a gloss would be left wrong."""
        source, (start, end) = self.mention.block.source, self.number
        if not re.fullmatch(_NUMBER, now) or _GLOSS.match(self.mention.after):
            return None
        if source[start:end].replace(".", "").isdigit() and "-" not in now:
            now = ".".join(now.split(".")[: source.count(".", start, end) + 1])
        return source[self.mention.start : start] + now + source[end : self.mention.end]

    def _starts_at(self, dependency: Dependency) -> bool:
        return f"{bare_version(dependency.version or '')}.0.0.".startswith(
            f"{(bare_version(self.stated.removesuffix('+')) or '').rstrip('.x*')}."
        )

    def _was_left_behind(self, dependency: Dependency) -> bool:
        time, declarations = earliest(self.mention, self.scope), self.scope.declarations
        changes = [change for change in declarations.changes_dropping(self._word(dependency)) if change.time >= time]
        before = (
            found for change in changes[:20] for found in declarations.manifest(change.path, change.old).dependencies
        )
        return any(found.name == dependency.name and self._starts_at(found) for found in before)

    def _is_about_the_toolchain(self, declared: Declared) -> bool:
        """A tool's version is also named for its features, as a minimum, or as what some one machine runs."""
        is_one_image = all("dockerfile" in file.path.lower() for file, _ in declared)
        is_other_sense = _OTHER_SENSE.match(self.mention.after) and not cues.OR_LATER.match(self.mention.after)
        return not is_one_image and not is_other_sense and "tested" not in self.mention.before

    def _raised_minimum(self, declared: Declared) -> Observation | None:
        """`2.1+` is true of any later version, but no longer says what is required once 2.1 was and is not."""
        seen = replace(self, stated=self.stated.removesuffix("+")).check()
        is_package = declared[0][1].ecosystem != "tool"
        major = self.stated.partition(".")[0]
        is_same_major = seen is not None and major != "0" and (seen.now or "").startswith(f"{major}.")
        # `packageManager` pins one release, and is no minimum.
        is_pinned = declared[0][1].name in NODE_MANAGERS and (declared[0][1].version or "")[:1].isdigit()
        if is_same_major and (is_pinned or (is_package and self.stated.count(".") < 2)):
            return None
        is_raised = seen is not None and not is_older(seen.now or "", self.stated.removesuffix("+"))
        return replace(seen, is_minor=True) if seen and seen.departure and is_raised else None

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
        versions = {dependency.version or "" for _, dependency in declared}
        # Go gives a commit without a tag the version 0.0.0.
        is_one_answer = len(versions) == 1 and "0.0.0-" not in min(versions)
        is_tool = declared[0][1].ecosystem == "tool"
        if self.is_by_family or declared[0][1].ecosystem == "image":
            return False
        if self.stated.endswith(".0") and (bare_version(min(versions)) or "").startswith(self.stated[:-1]):
            return False  # "2.0" often stands for all of the second generation
        is_a_version = "." in self.stated or (
            is_older(self.stated, min(versions))
            and bool(_MAJOR_ALONE.fullmatch(self.mention.text))
            and not _OTHER_SENSE.match(self.mention.after)
        )
        return is_one_answer and not is_tool and is_a_version
