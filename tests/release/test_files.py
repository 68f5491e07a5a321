"""The files that the released commit wrote for its users mean today what they meant then."""

import json

from tests.release.history import RECORDED, UNCOMMITTED
from tests.support.cli import stilltrue, stilltrue_json

ARTIFACT = RECORDED / "artifact.json"


def reported(status):
    results = json.loads(stilltrue("check", "--no-memory", "--format", "sarif", status=status).stdout)["runs"][0]
    standing = [each for each in results["results"] if not each.get("suppressions")]
    return sorted(each["locations"][0]["physicalLocation"]["region"]["startLine"] for each in standing)


def test_an_artifact_verifies_compares_and_serves_as_a_baseline(shop, tmp_path):
    stilltrue("verify", ARTIFACT, status=0)
    stilltrue("check", "--no-memory", "--baseline", ARTIFACT, status=0)
    today = tmp_path / "today.json"
    today.write_text(stilltrue("check", "--no-memory", "--format", "json", status=1).stdout)
    stilltrue("diff", ARTIFACT, today, status=0)
    shop.commit(UNCOMMITTED)
    today.write_text(stilltrue("check", "--no-memory", "--evidence", ARTIFACT, "--format", "json", status=1).stdout)
    assert "total_cents" in stilltrue("diff", ARTIFACT, today, status=1).stdout


def test_a_baseline_sets_aside_what_it_did_and_no_more(shop):
    shop.commit({".stilltrue-baseline.json": (RECORDED / "baseline.json").read_bytes()})
    assert reported(status=0) == []
    shop.commit(UNCOMMITTED)
    assert reported(status=1) == [7, 8]


def test_settings_add_their_notes_and_keep_their_dismissal(shop):
    assert reported(status=1) == [3, 4, 5, 6]
    shop.commit(
        {".stilltrue.toml": (RECORDED / "settings.toml").read_bytes(), "docs/agents/cart.md": "`app/cart.py`\n"}
    )
    assert reported(status=1) == [3, 4, 6]
    artifact = stilltrue_json("check", "--no-memory")
    assert "docs/agents/cart.md" in {finding["claim"]["note"] for finding in artifact["findings"]}
    assert artifact["input"]["limits"]["maxFiles"] == 200_000


def test_exports_import_whole(shop):
    project_id = stilltrue_json("project", "add", ".")["projectId"]
    stilltrue("item", "import", RECORDED / "export.md", status=0)
    stilltrue("item", "import", RECORDED / "export-shared.md", "--shared", status=0)
    items = stilltrue_json("item", "list")["items"]
    assert {
        item["text"]: (item["owner"], item["category"], item.get("projectId"), item.get("model")) for item in items
    } == {
        "Prefers tabs — größer.\n\n- Even in YAML.": ("personal", "user", None, "a-model"),
        "Totals come from `total_cents` in `app/cart.py`.": ("project", "project", project_id, None),
        "Coupons live in `app/coupons.py`.": ("personal", "project", project_id, None),
        "Settings are read by `read_config` in `app/cfg.py`.": ("project", "project", project_id, None),
        "Releases are cut on Tuesdays.": ("shared", "project", None, None),
    }
