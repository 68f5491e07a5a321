"""Which of the project's own source a command runs."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from analysis.kept import once_a_task
from analysis.languages.registry import language_of
from analysis.observing.commands.invocations import Invocation
from analysis.repository.declarations import Declarations
from analysis.repository.project import Project
from analysis.repository.roles import is_own_source, is_peripheral
from analysis.repository.tree import PathIndex, extension_of, folder_of, name_of, stem_of

_ENTRY_FILES = ("main", "__main__", "index", "cli")
_RECIPES = ("Makefile", "Taskfile.yml", "Taskfile.yaml", "justfile", "Justfile")
_GO_BUILD = re.compile(r"\bgo build .{0,200}?(?<!\S)-o (?:\S*/)?([a-z][\w-]+) ")
_COMMAND_LINE_FILE = re.compile(r"(?i)(?:^|[/_.-])(?:cli|cmds?|commands?|main|args|flags|options|bin)(?:[/_.-]|$)")


class Home(NamedTuple):
    """A program's one script, or a folder in which its command line may be declared anywhere."""

    path: str
    extension: str = ""
    """Of its source, where its manifest tells."""
    main: str = ""
    """Its own folder in `cmd`, where Go keeps several programs side by side."""

    @property
    def prefix(self) -> str:
        return f"{self.path}/" if self.path else ""

    def has(self, path: str) -> bool:
        if path == self.path or not path.startswith(self.prefix):
            return path == self.path
        other = re.search(r"(?:^|/)cmd/([^/]+)/main\.go$", path)
        if (self.main and other and other[1] != self.main) or self.extension not in ("", extension_of(path)):
            return False
        # A helper script has a command line of its own.
        is_helper = extension_of(path) in ("sh", "bash") or path.startswith(("scripts/", "example/", "examples/"))
        return is_own_source(path) and (not is_helper or self.path.startswith(path[:7]))

    def is_entry(self, path: str) -> bool:
        return path == self.path or bool(_COMMAND_LINE_FILE.search(path))

    def is_command_line(self, path: str) -> bool:
        return self.has(path) and self.is_entry(path)


class Programs:
    """Each program's home."""

    def __init__(self, paths: PathIndex, declarations: Declarations, recipes: Iterable[str]) -> None:
        self._paths = paths
        self._installers = declarations.installers
        self._built = [found[1] for text in recipes for found in _GO_BUILD.finditer(text)]
        self.installed = self._homes()

    def _homes(self) -> dict[str, Home]:
        """By the name that it is run by."""
        homes = {}
        for manifest, package, programs in reversed(self._installers):
            folder, mains = folder_of(manifest), ("src/main.rs", "main.go")
            is_compiled = name_of(manifest) in ("Cargo.toml", "go.mod")
            if package and is_compiled and any(self._paths.exactly(posixpath.join(folder, main)) for main in mains):
                homes[package.rpartition("/")[2]] = Home(folder)
            homes |= dict.fromkeys(programs, Home(folder, "py" if name_of(manifest) == "pyproject.toml" else ""))
        for parent in (*self._paths.named("cmd"), *self._paths.named("bin"), *self._paths.named("exe")):
            for path in self._paths.under(parent) if not is_peripheral(f"{parent}/") else ():
                name, slash, _ = path[len(parent) + 1 :].partition("/")
                if name_of(parent) == "cmd" and path.endswith("/main.go"):
                    homes.setdefault(
                        name if slash else name_of(folder_of(parent)),
                        Home(folder_of(parent), main=name if slash else ""),
                    )
                elif name_of(parent) != "cmd" and not slash and (path.endswith(".rs") or "." not in name):
                    homes.setdefault(stem_of(name), Home(folder_of(parent) if name_of(parent) == "exe" else path))
        # Go names a program as it is built, or else its users call it what the module is called.
        modules = (each.package for each in self._installers if each.path == "go.mod")
        for module in filter(None, modules) if self._paths.named("main.go") else ():
            homes = dict.fromkeys([name_of(module), *self._built], Home("")) | homes
        homes.pop("", None)
        return homes

    def home_of(self, run: Invocation) -> Home | None:
        if run.is_foreign:
            return None
        if run.tool == "cargo":
            return self._crate_of(run)
        written = run.source if run.tool else run.program.text
        if not written:
            return None
        if not run.tool and "/" not in written and "." not in written:
            return self.installed.get(written)
        path = posixpath.normpath(written)
        if run.tool == "go":
            main = re.search(r"(?:^|/)cmd/([^/.]+)(?:/|$)", path)
            return Home("", main=main[1] if main else "") if path == "." or self._paths.ending_in(path) else None
        ends = (path, f"{path}.py") if run.tool in ("python", "uv") else (path,)
        found = [each for end in ends for each in self._paths.ending_in(end)]
        at_root = [each for each in found if each in ends]
        if len(found := at_root or found) == 1:
            if found[0] in self._paths.folders:
                return Home(found[0]) if run.tool else self.installed.get(name_of(path))
            return Home(folder_of(found[0]) if stem_of(found[0]) in _ENTRY_FILES else found[0])
        # What is built is not committed, and is known by its name alone.
        return None if found or language_of(path) else self.installed.get(name_of(path))

    def _crate_of(self, run: Invocation) -> Home | None:
        if not run.action or run.action.text not in ("run", "r"):
            return None
        names = [wanted.word.text for wanted in run.wanted if wanted.sort != "feature"]
        return next((self.installed[name] for name in names if name in self.installed), None) if names else Home("")


@once_a_task
def programs_of(project: Project, declarations: Declarations) -> Programs:
    recipes = filter(None, map(project.file, _RECIPES)) if "go.mod" in project.tree.blobs else ()
    return Programs(project.tree.paths, declarations, [project.files.text(file.blob) for file in recipes])
