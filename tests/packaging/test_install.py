"""Installed away from the checkout. Dependencies are borrowed from this environment, so nothing is downloaded."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.repos import Repo

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    for name in (*PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"], "tests/support"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)  # by way of the sdist
    return next((source / "dist").glob("*.whl"))


def git_url(source):
    Repo(source).commit({})
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_adds_one_name_and_runs_the_demo_beside_a_users_own_packages(package, source, tmp_path):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    site = next(venv.glob("lib/*/site-packages"))
    # A plain path brings neither the .pth files in it nor, therefore, the checkout.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--no-compile")
    run(venv / "bin/python", "-m", "pip", "install", "--ignore-installed", *offline, package(source), cwd=tmp_path)
    added = {path.name for path in site.iterdir() if path.suffix not in (".pth", ".dist-info")}
    assert added == {"stilltrue"}

    shutil.rmtree(source)
    for name in ("api", "cli", "local", "reports", "service", "worker", "analysis", "store", "migrations", "fixtures"):
        (site / name).mkdir()
        (site / name / "__init__.py").write_text("raise SystemExit('This is the user\\'s own package.')")
    assert "moved: config.py → app/settings.py" in run(venv / "bin/stilltrue", "demo", cwd=site)
    client = "import sys; from stilltrue import Client; print(sys.modules[Client.__module__].__file__)"
    assert run(venv / "bin/python", "-c", client, cwd=tmp_path).startswith(str(site))


def applies(requirement):
    return not requirement.marker or requirement.marker.evaluate()


@pytest.mark.parametrize(("file", "extras"), [("requirements.txt", False), ("requirements-dev.txt", True)])
def test_the_pinned_requirements_satisfy_pyproject(file, extras):
    pins = [Requirement(line) for line in (ROOT / file).read_text().splitlines()]
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in filter(applies, pins)}
    project = PYPROJECT["project"]
    optional = [line for lines in project["optional-dependencies"].values() for line in lines] if extras else []
    for wanted in filter(applies, map(Requirement, project["dependencies"] + optional)):
        version = versions.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"{wanted} is not pinned in {file}. Run `make requirements`."
