"""Whatever is done to a generated repository, the verdict is the one that matches it."""

import random
import string

import pytest

from tests.support.checks import alarms, analyse
from tests.support.repos import Repo

# For each language: what a file starts with, a constant and a function.
TEMPLATES = {
    "py": ("", "{name} = {value}\n", "def {name}(rows):\n    kept = {a}(rows, {b})\n    return {c}(kept) + {d}\n"),
    "ts": (
        "",
        "export const {name} = {value};\n",
        "export function {name}(rows) {{\n  const kept = {a}(rows, {b});\n  return {c}(kept) + {d};\n}}\n",
    ),
    "go": (
        "package p\n",
        "const {name} = {value}\n",
        "func {name}(rows int) int {{\n\tkept := {a}(rows, {b})\n\treturn {c}(kept) + {d}\n}}\n",
    ),
    "rs": (
        "",
        "const {name}: u32 = {value};\n",
        "fn {name}(rows: u32) -> u32 {{\n    let kept = {a}(rows, {b});\n    {c}(kept) + {d}\n}}\n",
    ),
    "rb": ("", "{name} = {value}\n", "def {name}(rows)\n  kept = {a}(rows, {b})\n  {c}(kept) + {d}\nend\n"),
}
MUTATIONS = ("move file", "delete file", "move", "rename", "delete", "change value", "harmless edit")


class Project:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.extension = self.random.choice(sorted(TEMPLATES))
        self.files = {self.path(): dict([self.constant(), self.function(), self.function()]) for _ in range(4)}

    def word(self):
        return "".join(self.random.choices(string.ascii_lowercase, k=6))

    def path(self):
        return f"{self.word()}/{self.word()}.{self.extension}"

    def constant(self):
        name = f"{self.word()}_{self.word()}".upper()
        return name, TEMPLATES[self.extension][1].format(name=name, value=17)

    def function(self):
        name = f"{self.word()}_{self.word()}"
        return name, TEMPLATES[self.extension][2].format(name=name, **{key: self.word() for key in "abcd"})

    def sources(self):
        return {path: "\n".join([TEMPLATES[self.extension][0], *parts.values()]) for path, parts in self.files.items()}


def mutate(project, mutation, path, constant, function):
    """Returns the alarms that it should raise."""
    parts = project.files[path]
    match mutation:
        case "move file":
            project.files[target := project.path()] = project.files.pop(path)
            return {path: f"moved {target}"}
        case "delete file":
            del project.files[path]
            return dict.fromkeys((path, constant, function), "gone")
        case "move":
            target = project.random.choice(sorted(project.files.keys() - {path}))
            project.files[target][function] = parts.pop(function)
            return {function: f"moved {target}"}
        case "rename":
            name, _ = project.function()
            parts[function] = parts[function].replace(function, name)
            return {function: f"renamed {name}"}
        case "delete":
            _, parts[function] = project.function()
            return {function: "gone"}
        case "change value":
            parts[constant] = parts[constant].replace("17", "42")
            return {f"{constant} = 17": "changed 42"}
    parts[function] = parts[function].replace("kept", "chosen")
    parts.update([project.function()])
    return {}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("mutation", MUTATIONS)
def test_each_mutation_gets_its_verdict(mutation, seed, tmp_path):
    project, repo = Project(f"{mutation} {seed}"), Repo(tmp_path / "shop")
    path = project.random.choice(sorted(project.files))
    constant, function, _ = project.files[path]
    repo.commit(project.sources())

    expected = mutate(project, mutation, path, constant, function)
    cause = repo.commit({path: None} | project.sources())
    repo.commit({project.path(): project.function()[1]})

    findings = analyse(repo, f"`{function}` is defined in `{path}`. The cap is `{constant} = 17`.").findings
    assert alarms(findings) == expected
    assert {finding["since"] for finding in findings} - {None} == ({cause} if expected else set())
