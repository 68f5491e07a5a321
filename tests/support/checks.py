"""Run the analysis in this process, on real repositories."""

import hashlib
from contextlib import nullcontext

from analysis.inputs import Limits, Note, PinnedProject, ProjectTask, Services
from analysis.languages.extract import extract_facts
from analysis.pinning import branch_tips
from analysis.tasks import analyse_project, merge_findings
from tests.support.repos import DAY, START

AFTER_FIRST_COMMIT = START + DAY + 60
QUIET = ("holds", "unchecked")


class MemoryCache:
    def __init__(self):
        self.entries = {}

    def get_many(self, keys):
        return {key: self.entries[key] for key in keys if key in self.entries}

    def put_many(self, entries):
        self.entries.update(entries)


class DirectParser:
    """`refuses` is a piece of content on which the deadline runs out."""

    def __init__(self, refuses=None):
        self.refuses = refuses

    def expect(self, languages):
        pass

    def parse_many(self, sources):
        return [
            "parser_deadline" if self.refuses and self.refuses in content else extract_facts(language, content, brief)
            for language, content, brief in sources
        ]


def services(cache=None, parser=None):
    return Services(cache or MemoryCache(), parser or DirectParser(), lambda files: None)


def note_of(text, name="note.md", **fields):
    content = text.encode() if isinstance(text, str) else text
    return Note(name, hashlib.sha256(content).hexdigest(), content, **{"written_at": AFTER_FIRST_COMMIT} | fields)


def task_for(repo, *notes, revision="HEAD", kind="check", evidence=(), limits=None, **pinned):
    commit = repo.git("rev-parse", revision)
    project = PinnedProject(
        repo.path.name, f"example.org/{repo.path.name}", commit, branch_tips(repo.git_dir), **pinned
    )
    return ProjectTask(kind, project, notes, tuple(evidence), limits or Limits())


def analyse(repo, *notes, using=None, **options):
    notes = [note if isinstance(note, Note) else note_of(note) for note in notes]
    return analyse_project(task_for(repo, *notes, **options), repo.git_dir, using or services())


def check_together(repos, *notes):
    """One job over several projects, each of which is given the notes that may be about it."""
    tasks = [
        task_for(repo, *(note for note in notes if not note.project_ids or repo.path.name in note.project_ids))
        for repo in repos
    ]
    git_dirs = {repo.path.name: repo.git_dir for repo in repos}
    results = [analyse_project(task, git_dirs[task.project.project_id], services()) for task in tasks]
    return merge_findings(tasks, results, lambda task: nullcontext(git_dirs[task.project.project_id]), services())


def verdict_of(finding):
    return " ".join(filter(None, (finding["verdict"], finding["now"])))


def alarms(findings):
    return {found["claim"]["text"]: verdict_of(found) for found in findings if found["verdict"] not in QUIET}


def verdicts(findings):
    return {found["claim"]["text"]: verdict_of(found) for found in findings}
