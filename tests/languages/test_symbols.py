"""A `symbols` job spells its records out from a template, which must give what a check would cite."""

import json

from analysis.evidence import evidence_for
from analysis.inputs import Limits, PinnedProject, Services
from analysis.languages.extract import extract_facts
from analysis.outline import outline
from analysis.repository.project import open_project
from store.packing import canonical_json
from tests.support.repos import Repo
from worker.cache import FileCache

FILES = {
    '100%b \\u0000 "é".py': "class Größe:\n    def area(self): pass\nLIMITS = {'%s\\n': 1, '\\u0000': 2}\n",
    "copy.py": "def one(): pass\n",
    "same.py": "def one(): pass\n",
    "empty.py": "",
}


class CountingParser:
    count = 0

    def parse_many(self, sources):
        self.count += sum(outline_only for *_, outline_only in sources)
        return [extract_facts(*source) for source in sources]


def test_records_are_those_of_evidence_whether_cached_or_not(tmp_path):
    repo, parser = Repo(tmp_path / "repo"), CountingParser()
    services = Services(FileCache(tmp_path / "cache.db", 1 << 30), parser, lambda _: None)
    for files, parsed in ((FILES, 3), ({"new.py": "NEW = 1\n"}, 4)):
        pinned = PinnedProject("project", "example.com/shop", repo.commit(files))
        with open_project(pinned, Limits(), repo.path / ".git", services) as project:
            written = b"[%b]" % b",".join(file.as_json() for file in outline(project))
            assert parser.count == parsed
            sources = sorted(file for same in project.searchable.values() for file in same)
            cited = [
                record
                for file in sources
                for record in evidence_for(project, file, project.files.facts(file).definitions)
            ]
        assert written == canonical_json(cited)
        assert {"Größe", "area", "one"} <= {record["symbol"] for record in json.loads(written)}
