"""On generated repositories: a span is judged where it matched, and namesakes elsewhere change nothing."""

import random
import string

import pytest

from tests.support.checks import alarms, analyse, verdicts
from tests.support.repos import Repo


def words(chance, count):
    return ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(count)]


def respaced(chance, tokens):
    return "".join(token + chance.choice(["", " ", "\n    "]) for token in tokens)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("is_broken", [False, True])
def test_a_quote_survives_any_layout_and_no_other_literal(seed, is_broken, tmp_path):
    chance, repo = random.Random(seed), Repo(tmp_path / "shop")
    call, key, old, new = words(chance, 4)
    path = f"app.{chance.choice(['py', 'js', 'rb', 'pl'])}"
    quote = f"{call}('{old}', {key})"
    repo.commit({path: f"start()\n{quote}\nstop()\n"})
    tokens = [f"{call}(", f'"{new if is_broken else old}"', ",", key, chance.choice(["", ","]), ")"]
    cause = repo.commit({path: f"start()\n{respaced(chance, tokens)}\nstop()\n"})

    (finding,) = [each for each in analyse(repo, f"It runs `{quote}`.").findings if each["claim"]["text"] == quote]

    assert (finding["verdict"] != "holds", finding["since"]) == (is_broken, cause if is_broken else None)


@pytest.mark.parametrize("seed", range(8))
def test_a_number_follows_the_line_that_shares_its_word(seed, tmp_path):
    chance, repo = random.Random(seed), Repo(tmp_path / "shop")
    ours, theirs = (f"{word}x" for word in words(chance, 2))
    old, new, other = chance.sample(range(3000, 9000), 3)
    repo.commit({"a.ini": f"{ours}_cap = {old}\n", "b.ini": f"{theirs}_size = {old}\n"})
    repo.commit({"b.ini": f"{theirs}_size = {other}\n"})
    note = f"Mind the {ours} {old}."
    assert verdicts(analyse(repo, note).findings) == {f"{ours} {old}": "holds"}

    repo.commit({"a.ini": f"{ours}_cap = {new}\n"})
    assert alarms(analyse(repo, note).findings) == {f"{ours} {old}": f"changed {new}"}


SCOPES = {
    "sentence": "`{name}()` is defined in `{path}`.",
    "row": "| File | Entry |\n|---|---|\n| `{path}` | `{name}()` |",
    "heading": "## `{path}`\n\n- `{name}()` starts it",
    "tree": "```\n{folder}/\n├── {file}    # {name}()\n└── other.py\n```",
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", SCOPES)
@pytest.mark.parametrize("loser", ["meant", "namesake"])
def test_only_the_definition_in_the_notes_scope_counts(seed, form, loser, tmp_path):
    chance, repo = random.Random(seed), Repo(tmp_path / "shop")
    folder, elsewhere, stem, verb, noun, *bodies = words(chance, 7)
    name, paths = f"{verb}_{noun}", {"meant": f"{folder}/{stem}.py", "namesake": f"{elsewhere}/tool.py"}
    sources = (f"def {name}():\n    return {bodies[0]}\n", f"def {name}(a, b):\n    while a:\n        {bodies[1]}(b)\n")
    repo.commit(dict(zip(paths.values(), sources, strict=True)) | {f"{folder}/other.py": "x = 1\n"})
    repo.commit({paths[loser]: "y = 2\n"})

    note = SCOPES[form].format(name=name, path=paths["meant"], folder=folder, file=f"{stem}.py")

    assert verdicts(analyse(repo, note).findings)[f"{name}()"] == ("gone" if loser == "meant" else "holds")
