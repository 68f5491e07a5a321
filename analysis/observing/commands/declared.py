"""Whether the project declares the script, feature, service or other name that a command asks for."""

import posixpath
import re
from functools import cached_property

from msgspec import Struct

from analysis.manifests import Manifest, Offer, is_manifest
from analysis.observing.claim import Observation, not_here, on_branch
from analysis.observing.commands.invocations import Invocation, Wanted
from analysis.observing.commands.tools import ALSO_DECLARED_AS, DECLARING_FILES, IMPLIED, TASK_FOLDER
from analysis.observing.following.words import changed_with, differ_slightly, follow_word, replacements_of
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Mention
from analysis.repository.files import File
from analysis.repository.history import Departure, last_departure
from analysis.repository.roles import is_peripheral
from analysis.repository.sightings import Sighting, Use
from analysis.repository.tree import PathIndex, folder_of

_ENTRY_NAME = rb"@?[\w:./-]*\w"
_ENTERS = re.compile(r"[\s$]*cd +(\S+)")
_RUN_BY_SOMETHING = re.compile(r"(?i)\b(?:runs|calls|invokes|executes)\W*$")
_OTHER_FOLDER = re.compile(r"(?<![\w.])(?:/Users/|/home/|~/|\.\./)\w")
# Only of these do the manifests list every one, so that a name which no commit had is an alarm.
_FULLY_LISTED = ("npm", "make", "just", "task", "composer")
_INCLUDING = ("make", "just", "task", "mise", "gradle")
# A workspace's members share these, wherever the command is run.
_SHARED = ("npm package", "crate", "feature", "cargo target", "cargo", "gradle", "python", "extra", "group", "mise")


class Declared(Struct, dict=True):
    scope: Scope
    run: Invocation
    wanted: Wanted
    mention: Mention

    @cached_property
    def name(self) -> str:
        text, sort = self.wanted.word.text, self.wanted.sort
        if sort in ("extra", "group"):
            return re.sub(r"[-_.]+", "-", text).lower()
        return text.rpartition(":")[2] if sort == "gradle" else text

    def check(self) -> Observation | None:
        if found := self._today(self.name):
            if self._is_only_a_samples(found):
                return None
            return self._left_the_nearest(found) or Observation(
                "holds", f"It is declared in {found.file.path}.", found=[found]
            )
        if self._needs_no_declaration() or self._is_run_in_a_submodule():
            return None
        changes = self.scope.declarations.changes_dropping(self.name)
        departure = last_departure((each for each in changes if self._is_in_reach(each.path)), self._was_declared)
        if departure := departure or self._file_departure():
            return self._what_became_of_it(departure)
        return self._never_declared() if self.wanted.is_sure and self.wanted.sort in _FULLY_LISTED else None

    @cached_property
    def _places(self) -> list[str] | None:
        """The files or folders to which the command confines its tool. None if it may mean any manifest."""
        run, project = self.run, self.scope.project
        if self.wanted.sort in _SHARED or run.folder is None:
            return None
        if run.package:
            packages = self.scope.declarations.today
            named = [folder_of(file.path) for file, each in packages if each.line_offering("npm package", run.package)]
            return named or None
        written = posixpath.normpath(posixpath.join(run.folder, run.file))
        if written == ".":
            return None
        # What came before the line may have changed the folder too, so any that ends like this will do.
        places = project.tree.paths.ending_in(written) or project.history.paths.ending_in(written)
        return places or ([] if run.file else None)

    def _is_in_reach(self, path: str) -> bool:
        if self._places is None or path in self._places or folder_of(path) in self._places:
            return True
        return not self._is_self_contained

    @cached_property
    def _is_self_contained(self) -> bool:
        """Tools look in the folders above where they find no manifest, and one manifest may include another."""
        places = self._places or ()
        there = [each for file, each in self._manifests if file.path in places or folder_of(file.path) in places]
        return self.wanted.sort != "service" and bool(there) and not any(each.open_ended for each in there)

    @cached_property
    def _manifests(self) -> list[tuple[File, Manifest]]:
        """Today's that declare anything for this tool."""
        today, sort = self.scope.declarations.today, self.wanted.sort
        return [(file, each) for file, each in today if any(script.runner == sort for script in each.scripts)]

    def _line_in(self, manifest: Manifest, name: str) -> int | None:
        sorts: list[Offer] = [self.wanted.sort, ALSO_DECLARED_AS.get(self.wanted.sort, self.wanted.sort)]
        names = [name]
        if self.wanted.sort == "npm package":
            # pnpm lets the scope be left out.
            names += [each.name for each in manifest.choices if each.name.endswith(f"/{name}")]
        elif self.wanted.sort in ("task", "just", "python") and ":" in name:
            # The first words name an included file, a module or an environment.
            names += [name[colon.end() :] for colon in re.finditer(":+", name)]
        return next(filter(None, (manifest.line_offering(sort, each) for sort in sorts for each in names)), None)

    def _today(self, name: str) -> Sighting | None:
        declaring = [
            Sighting(Use.TEXT, file, line)
            for file, manifest in self.scope.declarations.today
            if (line := self._line_in(manifest, name)) and self._is_in_reach(file.path)
        ]
        if declaring:
            return next((found for found in declaring if folder_of(found.file.path) == self._home), declaring[0])
        project = self.scope.project
        paths = self._declaring_files(name, project.tree.paths)
        return next((Sighting(Use.TEXT, file, 1) for file in map(project.file, paths) if file), None)

    def _declaring_files(self, name: str, index: PathIndex) -> list[str]:
        tail = name.replace(":", "/")
        if self.wanted.sort == "mise":
            task = re.compile(rf"{TASK_FOLDER}{re.escape(tail)}(?:/_default)?(?:\.\w+)?$")
            return [path for path in index.files if "tasks/" in path and task.search(path)]
        return [path for end in DECLARING_FILES.get(self.wanted.sort, ()) for path in index.ending_in(end.format(tail))]

    def _file_departure(self) -> Departure | None:
        history = self.scope.project.history
        paths = self._declaring_files(self.name, history.paths)
        return last_departure(sorted(change for path in paths for change in history.changes_of(path)), lambda *_: True)

    def _was_declared(self, path: str, blob: str) -> bool:
        return self._line_in(self.scope.declarations.manifest(path, blob), self.name) is not None

    @cached_property
    def _home(self) -> str | None:
        """The folder of the manifest that the tool finds from where the note lies."""
        folder = self.scope.note_folder[0] if self.scope.note_folder else ""
        homes = {folder_of(file.path) for file, _ in self._manifests}
        while folder and folder not in homes:
            folder = folder_of(folder)
        return folder if folder in homes else None

    def _is_only_a_samples(self, found: Sighting) -> bool:
        """An example's or a fixture's script vouches only for a note that points there."""
        path = found.file.path
        is_a_sample = is_peripheral(path) or bool(re.search(r"(?:^|/)(?:examples?|templates?)/", path))
        if not is_a_sample or self.wanted.sort not in _FULLY_LISTED or self._places is not None:
            return False
        return folder_of(path) != self._home and not self._may_run_in(path)

    def _left_the_nearest(self, found: Sighting) -> Observation | None:
        """The note's own package had it when the line was written, and only another package has it now."""
        run, project = self.run, self.scope.project
        if run.folder != "" or run.file or run.package or self.wanted.sort not in _FULLY_LISTED:
            return None
        at_home = [(file, each) for file, each in self._manifests if folder_of(file.path) == self._home]
        if not at_home or folder_of(found.file.path) == self._home or any(each.open_ended for _, each in at_home):
            return None
        written = self.scope.written(self.mention)
        later = (change for change in project.history.changes_of(at_home[0][0].path) if change.time > written)
        departure = last_departure(later, self._was_declared)
        if not departure or self._may_run_in(found.file.path):
            return None
        message = f"It was removed from {departure.change.path}, and only {found.file.path} declares it."
        return Observation("gone", message, departure=departure, is_minor=True)

    def _may_run_in(self, manifest: str) -> bool:
        block, folder = self.mention.block, folder_of(manifest).rpartition("/")[2].lower()
        around = " ".join(each.text for each in (*block.group[:50], block, *block.context())).lower()
        return folder in around or bool(re.search(r" (?:-r|--recursive|--workspaces|-ws)\b", block.text))

    def _needs_no_declaration(self) -> bool:
        project, declarations, sort = self.scope.project, self.scope.declarations, self.wanted.sort
        if (beside := IMPLIED.get((sort, self.name))) and project.tree.paths.named(beside):
            return True
        if sort == "mise" and self._is_a_scripts_alias():
            return True
        if sort == "npm package":
            return bool(project.tree.paths.ending_in(self.name) or declarations.named(self.name))
        if sort == "make" and (re.search(r"[/.]", self.name) and project.tree.paths.ending_in(self.name)):
            return True
        if self._places == [] or (self.run.file and self._places and not all(map(is_manifest, self._places))):
            return True
        if sort == "crate":
            return any(each.version for _, each in declarations.named(self.name))
        may_be_a_program = not self.wanted.is_sure and sort in ("npm", "python", "cargo", "composer", "mix")
        return may_be_a_program and self.run.tool != "npm" and bool(declarations.named(self.name))

    def _is_run_in_a_submodule(self) -> bool:
        """By its own line or an earlier one of its fence. Manifests there are not read."""
        block, tree = self.mention.block, self.scope.project.tree
        earlier = (each.text for each in block.group[:50] if each.kind == "code" and each.start < block.start)
        entered = [found[1] for found in map(_ENTERS.match, earlier) if found]
        folder = posixpath.normpath(self.run.folder or "".join(entered[-1:]))
        return tree.is_in_submodule(f"{folder}/")

    def _is_a_scripts_alias(self) -> bool:
        project = self.scope.project
        header = re.compile(rf"""(?im)^(?:#|//) ?\[?mise\]? alias(?:es)? ?=.*["']{re.escape(self.name)}["']""")
        scripts = (
            blob for path, blob in project.tree.blobs.items() if "tasks/" in path and re.search(TASK_FOLDER, path)
        )
        return any(header.search(project.files.text(blob)) for blob in scripts)

    def _what_became_of_it(self, departure: Departure) -> Observation | None:
        project, path, sort = self.scope.project, departure.change.path, self.wanted.sort
        if sort in _INCLUDING and self._went_to_an_unread_file(departure):
            return None
        if not is_manifest(path):
            return Observation("gone", f"{path} was deleted.", departure=departure)
        if is_peripheral(path) and not (self.scope.path or "").startswith(f"{folder_of(path)}/"):
            return None
        name, before = re.escape(self.name), project.files.text(departure.change.old)
        may_be_a_program = not self.wanted.is_sure and self.run.tool != "npm"
        if may_be_a_program and project.file(path) and re.search(rf'"{name}": *"{name}[ "]', before):
            # The script only ran a package's program, which the tool finds without it.
            return None
        # In package.json the line holds the command too, so the rest of it being the same is proof enough.
        # Not so where the command has the name as well, and so is another command.
        is_in_command = re.search(rf'"{name}":.*{name}', before)
        is_provable = sort == "npm" and not is_in_command
        kept_its_command = is_provable and replacements_of(project, self.name, [departure.change], _ENTRY_NAME)
        now = follow_word(project, self.name, departure, _ENTRY_NAME, least_likeness=0 if kept_its_command else 0.5)
        if now and (kept_its_command or differ_slightly(self.name, now)) and (found := self._today(now)):
            is_as_written = self.mention.text.endswith(self.name)
            replacement = self.mention.text.removesuffix(self.name) + now if is_as_written else None
            message = f"It was renamed to {now}."
            return Observation("renamed", message, now, departure, [found], replacement=replacement)
        today = project.file(path)
        is_open = sort in _FULLY_LISTED and any(each.open_ended for _, each in self._manifests)
        is_still_named = today is not None and self._is_named_in(today)
        is_weak = is_still_named and (is_open or sort in ("gradle", "rake", "mix", "zig", "mise"))
        is_minor = is_weak or (sort in ("gradle", "rake") and self.name.isalpha() and self.name.islower())
        message, is_a_guess = f"It was removed from {path}.", self._is_another_packages(path)
        return Observation("gone", message, departure=departure, is_minor=is_minor, is_a_guess=is_a_guess)

    def _is_another_packages(self, manifest: str) -> bool:
        """Many packages have a `test` or a `run`. Nothing leads from the note to the one that lost it."""
        folder = folder_of(manifest)
        is_above = not folder or (self.scope.path or "").startswith(f"{folder}/")
        is_loose = self._places is None and self.wanted.sort in _FULLY_LISTED and self.name.isalpha()
        return is_loose and not is_above and not self._may_run_in(manifest)

    def _went_to_an_unread_file(self, departure: Departure) -> bool:
        """An included file or a build's own plugin may have any name."""
        project, name = self.scope.project, re.escape(self.name)
        declares = re.compile(rf"""(?m)^ {{0,2}}\[?"?{name}"?[\]:]|(?:alias|register|task)\b.{{0,30}}["']{name}["']""")
        return any(
            declares.search(project.files.text(project.tree.blobs.get(change.path, "")))
            and not declares.search(project.files.text(change.old))
            for change in changed_with(project, departure.change)
            if not is_manifest(change.path) and not change.path.startswith((".github/", ".gitlab"))
        )

    def _is_named_in(self, file: File) -> bool:
        pattern = rf"(?m)^[^#\n]*?(?<![\w:-]){re.escape(self.name)}(?![\w-])"
        return bool(re.search(pattern, self.scope.project.files.text(file.blob)))

    def _is_not_for_this_manifest(self) -> bool:
        """The note shows how to declare it, says what something else runs, or sends the reader to another folder."""
        name, mention = re.escape(self.name), self.mention
        if re.search(rf'(?m)^\s*"{name}": *"|^{name}:', self.scope.document.written):
            return True
        sentence = mention.block.text[slice(*mention.sentence)]
        return bool(_RUN_BY_SOMETHING.search(mention.before) or _OTHER_FOLDER.search(sentence))

    def _never_declared(self) -> Observation | None:
        project, declarations = self.scope.project, self.scope.declarations
        if "/" in self.name:
            return None
        if not self.scope.is_worth_asking(self.mention) or self._is_not_for_this_manifest():
            return not_here()
        for branch, file in declarations.on_branches():
            if self.name.encode() in project.files.content(file.blob) and self._was_declared(*file):
                return on_branch(branch, file.path)
        reached = [each for file, each in self._manifests if self._is_in_reach(file.path)]
        is_closed = reached and not any(manifest.open_ended for manifest in reached)
        is_elsewhere = self.run.folder is None or (bool(self.run.folder or self.run.package) and not self._places)
        if is_closed and not is_elsewhere and project.knows_all_paths and self.scope.is_about_project:
            return Observation("never_existed", "No commit ever declared it" + (" there." if self._places else "."))
        return not_here()
