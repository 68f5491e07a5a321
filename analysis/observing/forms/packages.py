"""Claims that the project depends on a package."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from analysis.kept import once_a_task, stored
from analysis.languages.registry import languages_with
from analysis.manifests import Dependency, is_manifest
from analysis.observing.claim import Claim, Observation
from analysis.observing.following.words import name_likeness
from analysis.observing.forms.presence import sources_among
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention, Style, of_text_alone
from analysis.repository.declarations import package_key
from analysis.repository.declaring import line_around
from analysis.repository.files import File, Files
from analysis.repository.history import Departure, last_departure
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.sightings import Sighting, Use
from analysis.repository.words import offsets_of

PACKAGE = r"@?[A-Za-z][\w.+#]*(?:[-/:][A-Za-z@][\w.+#]*)*+"
_FIRST_WORD = re.compile(rf"[\s|]*`?(?P<name>{PACKAGE})")
_PRODUCT = re.compile(r"(?<![\w.@-])[A-Z][a-z]+(?:[A-Z][A-Za-z]+)+(?![\w(-]|\.\w)")
_LABELLED = re.compile(r"[\w /&]{1,40}:\s+(?P<name>[A-Z][a-z]{3,})\s*(?:$|[(,]|for\b|with\b)")
_ONLY_PACKAGE = re.compile(PACKAGE)
_ANNOTATION = re.compile(r"@[A-Z]\w*")
_DEPENDENCIES = re.compile(r"depend[eê]n|依赖", re.IGNORECASE)
_IMPORTS = re.compile(rb"^\s*(?:import|from|use|require)\s+[\"']?$|(?:from|require\()\s*[\"']$")
_INSTALLS = re.compile(rb"^[^#]*\b(?:(?:pip|npm|gem|cargo|go|tool) install|npx|uvx|pipx \w+) ")
_OF_OTHERS = re.compile(r"(?:^|/)(?:templates?|examples?|samples?|fixtures?|archived?)/")
_STACK = re.compile(r"depend[eê]n|\bstack\b|librar|packages|requirements|technolog|依赖|技术栈", re.IGNORECASE)


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for mention in _bare_names(block):
        if block.is_free(mention.start, mention.end):
            names = [mention.text, _module_of(mention.text), mention.text.lower()]
            yield Claim("dependency", mention, partial(_check_name, mention, scope), names)


def in_package(declared: list[tuple[File, Dependency]], scope: Scope) -> list[tuple[File, Dependency]]:
    """Those of the package that the note lies in, where it has any, and not those of a template or an example."""
    inside = [entry for entry in declared if entry[0].path.startswith(scope.package)] or declared
    return [entry for entry in inside if not _OF_OTHERS.search(entry[0].path.removeprefix(scope.package))] or inside


def declared_in(file: File, dependency: Dependency) -> Observation:
    return Observation("holds", f"It is declared in {file.path}.", found=[Sighting(Use.TEXT, file, dependency.line)])


@of_text_alone
def _bare_names(block: Block) -> list[Mention]:
    """Names that are marked, lead an item, or are spelled as only packages are."""
    if block.kind in ("code", "heading"):
        return []
    spans = {
        span
        for span in (*block.code_spans, *block.bold_spans)
        if block.kind != "tree"
        if _ONLY_PACKAGE.fullmatch(block.text, *span) and not _ANNOTATION.fullmatch(block.text, *span)
    }
    spans |= {found.span() for found in re.finditer(r"(?<![\w/])@[a-z][\w.-]*/[a-z][\w.-]*\w", block.prose)}
    spans |= {found.span() for found in _PRODUCT.finditer(block.prose)}
    if first := _leading_name(block):
        spans.add(first.span("name"))
    if block.is_item and (labelled := _LABELLED.match(block.text)):
        spans.add(labelled.span("name"))
    return [Mention.at(block, *span) for span in sorted(spans)]


@of_text_alone
def _leading_name(block: Block) -> re.Match[str] | None:
    first = _FIRST_WORD.match(block.text) if block.is_item or block.columns else None
    return first if first and re.match(r"`?\s*(?:$|[(:|—–,>=~]|-\s|\d|for\b)", block.text[first.end() :]) else None


def _module_of(name: str) -> str:
    return name if name.startswith("@") else name.replace("-", "_")


def _check_name(mention: Mention, scope: Scope) -> Observation | None:
    name, declarations = mention.text, scope.declarations
    declared, is_listed = in_package(declarations.named(name), scope), is_in_dependency_list(mention.block, scope)
    if declared:
        is_outside = is_listed and not declared[0][0].path.startswith(scope.package)
        return (_left_package(name, scope) if is_outside else None) or declared_in(*declared[0])
    is_product = bool(_PRODUCT.fullmatch(name))
    if not is_listed and not is_product and mention.style is not Style.CODE:
        return None
    if is_listed and (family := declarations.family(name)):
        return declared_in(*family[0])

    is_everyday = (
        not is_listed and not is_product and name.isalpha() and not _STACK.search(mention.before + mention.after)
    )
    if is_everyday and (len(name) < 5 or scope.project.files_with(name)):
        return None
    departure = last_departure(declarations.changes_dropping(name), partial(_was_declared, name, scope))
    if found := _import_of(name, scope.project.files_with(_module_of(name)), scope):
        return Observation("holds", f"It is imported by {found.file.path}.", found=[found]) if is_listed else None
    if departure is None:
        return _undeclared(mention, scope) if is_listed and name.islower() else None
    if departure.change.path.endswith("go.mod") and (moved := _on_another_host(name, scope)):
        return declared_in(*moved)
    if any(is_manifest(file.path) for file in scope.project.files_with(_module_of(name))):
        return None
    is_still_spoken_of = is_product and not is_listed and any(sources_among(scope.project.files_with(name)))
    has_settings = any(
        scope.project.tree.paths.with_stem(stem) for stem in (f".{name}rc", f"{name}.config", f".{name}")
    )
    if is_still_spoken_of or has_settings or _is_run_by_script(name, scope) or is_still_here(name, scope):
        return None
    if heir := _successor(name, departure, scope):
        file, dependency = heir
        message = f"{dependency.name} took its place in {file.path}."
        return Observation("renamed", message, dependency.name, departure, declared_in(*heir).found)
    return Observation("gone", f"It was removed from {departure.change.path}.", departure=departure)


def is_still_here(name: str, scope: Scope) -> bool:
    """A package of the repository's own, or a language, outlives any manifest that depended on it."""
    paths, word = scope.project.tree.paths, name.lower().rpartition("/")[2]
    own = (manifest.package.name or "" for _, manifest in scope.declarations.today if manifest.package)
    if any(package.lower().rpartition("/")[2] == word for package in own):
        return True
    return word in languages_with(paths.extensions)


def _on_another_host(module: str, scope: Scope) -> tuple[File, Dependency] | None:
    """A Go module may take a new address with a new major version, and still be known by the old one."""
    word = module.rpartition("/")[2]
    declared = ((file, each) for file, manifest in scope.declarations.today for each in manifest.dependencies)
    return next((entry for entry in declared if re.search(rf"/{re.escape(word)}/v\d+$", entry[1].name)), None)


def _was_declared(name: str, scope: Scope, path: str, blob: str) -> bool:
    return package_key(name) in scope.declarations.package_keys(path, blob)


def _left_package(name: str, scope: Scope) -> Observation | None:
    """That another package of the repository has it says nothing for the note's own."""
    changes = (
        change
        for change in scope.declarations.changes_dropping(name)
        if change.new and change.path.startswith(scope.package)
    )
    departure = last_departure(changes, partial(_was_declared, name, scope))
    inside = (file for file in scope.project.files_with(_module_of(name)) if file.path.startswith(scope.package))
    if departure is None or _import_of(name, inside, scope):
        return None
    return Observation(
        "gone", f"It was removed from {departure.change.path}.", departure=departure, scope=scope.package
    )


def _is_run_by_script(name: str, scope: Scope) -> bool:
    """A tool that a workflow installs for itself is in no manifest."""
    project, word = scope.project, name.lower()
    scripts = (file for file in islice(project.files_with(word), 50) if role_of(file.path) is not Role.SOURCE)
    return any(_installs(project.files, word, file.blob) for file in scripts)


@stored
def _installs(files: Files, word: str, blob: str) -> bool:
    return bool(_line_where(_INSTALLS, word, files.content(blob)))


def _line_where(lead: re.Pattern[bytes], word: str, content: bytes) -> int | None:
    """The number of the first line that has `lead` before the word."""
    for at in islice(offsets_of(word.encode(), content), 20):
        if lead.search(content[line_around(content, at)[0] : at]):
            return content.count(b"\n", 0, at) + 1
    return None


def _import_of(name: str, files: Iterable[File], scope: Scope) -> Sighting | None:
    """A package that the code imports is a dependency, declared or not."""
    for file in islice(files, 50):
        if line := _line_importing(scope.project.files, name, file.blob):
            return Sighting(Use.CODE, file, line)
    return None


@stored
def _line_importing(files: Files, name: str, blob: str) -> int | None:
    spellings = dict.fromkeys((_module_of(name), name))
    return next(filter(None, (_line_where(_IMPORTS, spelling, files.content(blob)) for spelling in spellings)), None)


def _undeclared(mention: Mention, scope: Scope) -> Observation | None:
    """For a name in a list of dependencies that no manifest ever had."""
    name, project = mention.text, scope.project
    if name.isalpha() and any(sources_among(project.files_with(name))):
        return None
    changes = project.changes_dropping(_module_of(name))[:200]
    if departure := last_departure(changes, lambda path, blob: bool(_import_of(name, [File(path, blob)], scope))):
        return Observation("gone", f"Its last import was removed from {departure.change.path}.", departure=departure)
    is_mentioned = any(role_of(file.path) is not Role.SOURCE for file in project.files_with(_module_of(name)))
    if is_mentioned or scope.declarations.changes_with(name) or any(scope.declarations.locked(name)):
        return None
    is_titled = any(_DEPENDENCIES.search(title.prose[:100]) for title in islice(mention.block.context(), 2))
    is_listed = is_titled and re.fullmatch(r"[a-z][\w-]*", name) and _declared_share(mention.block, scope) >= 0.6
    if is_listed and scope.is_worth_asking(mention) and project.knows_all_names:
        return Observation("never_existed", "No commit ever declared or imported it.") if _leads(mention) else None
    return None


def _leads(mention: Mention) -> bool:
    first = _leading_name(mention.block)
    return first is not None and first.start("name") == mention.start


def is_in_dependency_list(block: Block, scope: Scope) -> bool:
    return (
        any(_STACK.search(title.prose[:100]) for title in islice(block.context(), 3))
        or _declared_share(block, scope) > 0.5
    )


def _declared_share(block: Block, scope: Scope) -> float:
    """How many of the items beside it begin with a declared package."""
    return _share_of_list(scope.project, block.group[0], scope)


@once_a_task
def _share_of_list(_: Project, top: Block, scope: Scope) -> float:
    group = top.group[:60]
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
