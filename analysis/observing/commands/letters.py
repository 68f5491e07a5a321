"""Whether one of the project's own programs still has a flag of one letter."""

import re
from functools import cached_property

from msgspec import Struct

from analysis.kept import stored
from analysis.observing.claim import Observation
from analysis.observing.commands.programs import Home
from analysis.repository.declaring import line_around
from analysis.repository.files import File, Files
from analysis.repository.history import Departure, last_departure
from analysis.repository.project import Project
from analysis.repository.sightings import Sighting, Use

_MAX_FILES = 300
_MAX_CHANGES = 60
# The last group that matches holds the letters.
_DECLARATION = rb"""(?x)
    (?:add_argument|[oO]ption\w*|Opt|\.on|addFlag)\(\s*(?:[^()\n]{0,60},\s*){0,2}?["'`](?:--[\w-]+,\ )?-(\w)["'`,\ /]
  | \b(?:short|char|abbr|alias)(?:\ ?[=:]\ ?\[?|\()["'](\w)["']
  | Aliases:\ +\[\]string\{"(\w)"
  | \b\w+P\((?:&[\w.]+,\ *)?"[\w-]+",\ *"(\w)",
  | (?:[fF]lags?\w*|\bfs?)\.(?:Bool|String|Int\d*|Float64|Duration)(?:Var)?\((?:&[\w.]+,\ *)?"(\w)",
  | \#\[(?:arg|clap|structopt)\([^\]]{0,300}?\bshort\b(?!\ ?=)[^\]]{0,300}\]\s*(?:pub(?:\(\w+\))?\ )?(\w)
  | \n[\ \t]*(?:--[\w-]+\ ?\|\ ?)?-(\w)(?:\ ?\|\ ?--[\w=*-]+)*\)
  | \bgetopts\ ["']?([:\w]+)
"""
_LONG_NAME = rb"""--([a-z][\w-]+)|P\((?:&[\w.]+, *)?"([\w-]+)\""""

Letters = dict[str, tuple[int, str]]
"""For each, its line and the long flag that it stands for, if that line names one."""


@stored
def _letters_in(files: Files, blob: str) -> Letters:
    content = files.content(blob)
    letters: Letters = {}
    for found in re.finditer(_DECLARATION, content):
        at = found.start(found.lastindex or 0)
        line = content[slice(*line_around(content, at))]
        if not re.match(rb"\s*(?:#(?!\[)|//|\*)", line):
            named = re.search(_LONG_NAME, line)
            place = content.count(b"\n", 0, at) + 1, (named[1] or named[2]).decode() if named else ""
            letters = dict.fromkeys(found[found.lastindex or 0].decode().replace(":", ""), place) | letters
    return letters


class Letter(Struct, dict=True):
    """A letter is too common to search for, so only the files of the command line are read."""

    project: Project
    home: Home
    letter: str

    def check(self) -> Observation | None:
        files = self.project.files
        for file in self._files:
            if place := _letters_in(files, file.blob).get(self.letter):
                found = Sighting(Use.CODE, file, place[0])
                return Observation("holds", f"It is declared in {file.path}.", found=[found])
        declaring = [file for file in self._files if _letters_in(files, file.blob) or file.path == self.home.path]
        changes = sorted(change for file in declaring for change in self.project.history.changes_of(file.path))
        departure = last_departure(changes[:_MAX_CHANGES], lambda _, blob: self.letter in _letters_in(files, blob))
        return self._what_became_of_it(departure) if departure else None

    @cached_property
    def _files(self) -> list[File]:
        home = self.home
        paths = [home.path] if home.path in self.project.tree.blobs else self.project.tree.blobs
        return list(filter(None, map(self.project.file, sorted(filter(home.is_command_line, paths))[:_MAX_FILES])))

    def _what_became_of_it(self, departure: Departure) -> Observation | None:
        project, left = self.project, departure.change
        long_name = _letters_in(project.files, left.old)[self.letter][1]
        # It may be declared in a way that is not known here, or in a file that its commit took it to.
        spelt = re.compile(rb"""["'`]-?%s["'`,]""" % self.letter.encode())
        changes = (each for each in project.history.changes_in(left.commit) if self.home.has(each.path))
        for change in changes:
            now = project.files.content(project.tree.blobs.get(change.path, ""))
            if spelt.search(now) and (change == left or not spelt.search(project.files.content(change.old))):
                return None
        today = project.file(left.path)
        letters = _letters_in(project.files, today.blob) if today else {}
        heirs = [letter for letter, (_, name) in letters.items() if name and name == long_name]
        if today and len(heirs) == 1 and heirs[0] not in _letters_in(project.files, left.old):
            now_flag, found = f"-{heirs[0]}", Sighting(Use.CODE, today, letters[heirs[0]][0])
            message = f"The short form of --{long_name} is {now_flag} now."
            return Observation("renamed", message, now_flag, departure, [found], replacement=now_flag)
        # A script that declares no letter any more may hand its arguments on.
        return Observation("gone", f"It was removed from {left.path}.", departure=departure, is_minor=not letters)
