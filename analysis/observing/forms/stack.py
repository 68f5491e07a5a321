"""Claims of a well-known library in any list, and of every product in a list of the project's stack."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from analysis.observing.claim import Claim, Observation
from analysis.observing.following.periphery import is_at_the_edge
from analysis.observing.forms.packages import declared_in, in_package, is_in_dependency_list, is_still_here
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.reading.libraries import ecosystem_of, libraries_in
from analysis.repository.declarations import package_key
from analysis.repository.history import last_departure

# A word before a colon, or in a row's first cell, only labels the line.
_PRODUCT = re.compile(r"(?<![\w./@-])(?:[A-Z][A-Za-z]{4,}|[a-z]+(?:-[a-z\d]+)+)(?![\w/-]|\.\w|[\w &/]{0,30}:)")
_FEW_PACKAGES = 3


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    if not (block.is_item or block.columns):
        return
    is_stack = is_in_dependency_list(block, scope)
    spans = (found.span() for found in _PRODUCT.finditer(block.prose if is_stack else ""))
    products = [Mention.at(block, *span) for span in spans if not block.columns or block.cell_at(span[0])]
    for mention in dict.fromkeys((*libraries_in(block), *products)):
        if block.is_free(mention.start, mention.end):
            yield Claim(
                "dependency", mention, partial(_check, mention.text, is_stack, scope), [stem_of_product(mention.text)]
            )


def stem_of_product(name: str) -> str:
    """The word that any use of it would have."""
    return (
        re.sub(r"(?: css|css|\.js)$", "", name.lower())
        .replace(" ", "-")
        .replace("tanstack-", "react-")
        .removesuffix("repo")
    )


def has_a_trace(name: str, scope: Scope, spellings: Iterable[str]) -> bool:
    """In the name of some package, or anywhere in the program."""
    key = package_key(stem_of_product(name)).removeprefix("py")
    packages = (each.name for _, manifest in scope.declarations.today for each in manifest.dependencies)
    if any(key in package_key(package) for package in packages):
        return True
    files = (file for word in spellings for file in scope.project.files_with(word))
    return any(not is_at_the_edge(file.path) for file in files) or is_still_here(name, scope)


def _check(name: str, is_stack: bool, scope: Scope) -> Observation | None:
    project, declarations, stem = scope.project, scope.declarations, stem_of_product(name)
    if declared := in_package(declarations.named(name), scope):
        return declared_in(*declared[0])
    if has_a_trace(name, scope, spellings=(stem,)):
        return None
    word = re.compile(rf"(?<![a-z]){re.escape(stem)}(?![a-z])", re.IGNORECASE)

    def was_declared(path: str, blob: str) -> bool:
        return any(word.search(each.name) for each in declarations.manifest(path, blob).dependencies)

    if departure := last_departure(declarations.changes_dropping(stem), was_declared):
        is_whole = ecosystem_of(name) is not None or "-" in name
        message = f"It was removed from {departure.change.path}."
        return Observation("gone", message, departure=departure, is_minor=not is_stack, is_circumstantial=not is_whole)
    today = (each for _, manifest in declarations.today for each in manifest.dependencies)
    would_be_listed = is_stack and sum(each.ecosystem == ecosystem_of(name) for each in today) >= _FEW_PACKAGES
    return (
        Observation("never_existed", "No manifest ever declared it.")
        if would_be_listed and project.knows_all_paths
        else None
    )
