import pytest

from analysis.manifests.versions import bare_version, compare


@pytest.mark.parametrize(
    ("stated", "declared", "ecosystem", "expected"),
    [
        ("19", "^19.1.0", "npm", "agrees"),
        ("18", "^19.1.0", "npm", "differs"),
        ("20", "^19.1.0", "npm", "differs"),
        ("3.x", "~3.4.1", "npm", "agrees"),
        ("5.4", "^5.1", "npm", "agrees"),
        ("5.1", "^5.4.2", "npm", "differs"),
        ("^5.1", "^5.4.2", "npm", "differs"),
        ("5.4.1", "^5.4.2", "npm", "patch"),
        ("0.26", "^0.25.1", "npm", "differs"),
        ("18", "^17 || ^18", "npm", "agrees"),
        ("1.5", "1.2 - 2.0", "npm", "agrees"),
        ("4", "npm:other@^4.1.0", "npm", "agrees"),
        ("5.0.0-beta.3", "5.0.0-beta.25", "npm", "patch"),
        ("2.22.2+", "2.23.0", "npm", "agrees"),
        ("2.22.2+", "2.21.0", "npm", "differs"),
        ("v1.2", "v1.2.7", "go", "agrees"),
        ("1.2.0", "1.2", "pypi", "agrees"),
        ("0.25.0", "==0.28.1", "pypi", "differs"),
        ("0.28.0", "==0.28.1", "pypi", "patch"),
        ("2.0+", ">=2.5,<3", "pypi", "agrees"),
        (">=2.0", ">=2.5,<3", "pypi", "differs"),
        ("3", ">=2.5,<3", "pypi", "differs"),
        ("1.5", "~=1.4.2", "pypi", "differs"),
        ("8.2", "~> 8.0", "rubygems", "agrees"),
        ("1.40", "1.38", "cargo", "agrees"),
        ("1.40", "1.38", "maven", "differs"),
        ("1.5", "[1.2,2.0)", "maven", "agrees"),
        ("2.0", "[1.2,2.0)", "maven", "differs"),
        ("5.3", "5.3.9.RELEASE", "maven", "agrees"),
        (">=3.11", ">=3.11", "tool", "agrees"),
        ("3.10+", ">=3.11", "tool", "differs"),
        ("3.12", ">=3.11", "tool", "agrees"),
        ("3.10+", "3.12", "tool", "agrees"),
        ("20.11.0", "20", "tool", "agrees"),
        ("8", "1.8", "tool", "agrees"),
        ("16", "16.4-alpine3.20", "image", "agrees"),
        ("3", "16-alpine3.20", "image", "differs"),
        ("1", "latest", "npm", "unknown"),
        ("1", "workspace:*", "npm", "unknown"),
        ("1", "github:a/b#v2", "npm", "unknown"),
        ("1", "<3", "pypi", "unknown"),
        ("1", "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b", "cmake", "unknown"),
    ],
)
def test_stated_version_is_compared_with_requirement(stated, declared, ecosystem, expected):
    assert compare(stated, declared, ecosystem) == expected


@pytest.mark.parametrize(
    ("declared", "bare"),
    [
        ("==0.28.1", "0.28.1"),
        ("<3,>=2.5", "2.5"),
        ("~> 8.0, >= 8.0.2", "8.0.2"),
        ("v1.10.2", "1.10.2"),
        ("5.0.0-beta.3", "5.0.0-beta.3"),
        ("*", None),
    ],
)
def test_bare_version_drops_operators(declared, bare):
    assert bare_version(declared) == bare
