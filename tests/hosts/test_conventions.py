import pytest

from stilltrue.conventions import HOOK_SETTINGS
from stilltrue.globs import lies_at
from stilltrue.notes import is_usual_note, purpose_of


@pytest.mark.parametrize(
    ("path", "purpose", "neighbour"),
    [
        (".cline/rules/style.md", "instructions", ".cline/cron/nightly.md"),
        (".clinerules/style.txt", "instructions", ".clinerules/hooks/TaskStart"),
        (".cline/agents/reviewer.md", "skill", ".cline/plugins/README.md"),
        (".roo/skills-code/pdf/forms.md", "skill", ".roo/skillset/forms.md"),
    ],
)
def test_a_hosts_folders_hold_notes_and_their_neighbours_do_not(path, purpose, neighbour):
    assert is_usual_note(path) and purpose_of(path) == purpose
    assert not is_usual_note(neighbour)


def test_windsurf_keeps_its_hooks_in_its_own_folder():
    assert lies_at(".windsurf/hooks.json", HOOK_SETTINGS) and not lies_at("src/hooks.json", HOOK_SETTINGS)
