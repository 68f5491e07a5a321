"""What the zygote of analysts has loaded."""

from importlib import import_module

from analysis.identity import analyser_identity
from analysis.languages.extract import extract_facts
from analysis.languages.registry import facts_version
from analysis.reading import cues
from tests.support import rehearsal
from tests.support.checks import analyse

for name in ("worker.child.main", "worker.child.server", "worker.mirrors", "pathspec", "tomllib"):
    import_module(name)
analyser_identity()
# Compiling a query takes longer than a test's whole check.
for language in ("python", "json", "toml", "yaml"):
    facts_version(language)
    for outline_only in (False, True):
        extract_facts(language, b"a", outline_only)
for cue in vars(cues).values():
    if isinstance(cue, cues._Cue):
        cue.search("")
with rehearsal.stage() as repo:
    analyse(repo, rehearsal.NOTE)
