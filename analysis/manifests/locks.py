"""Finds one package in a lock file. These files are large and written by machines, so they are searched, not parsed."""

import re


def package_lock(text: str, name: str) -> list[str]:
    key = re.escape(name)
    entry = r'": ?\{\s*(?:"name": ?"[^"]*",\s*)?"version": ?"([^"]+)"'
    return re.findall(f"node_modules/{key}{entry}", text) or re.findall(f'"{key}{entry}', text)


def yarn_lock(text: str, name: str) -> list[str]:
    return re.findall(rf'\n"?{re.escape(name)}@[^\n]*:\n +version:? "?([^"\s]+)', text)


def pnpm_lock(text: str, name: str) -> list[str]:
    return re.findall(rf"""\n  ['"]?/?{re.escape(name)}[@/](\d[^\s:(_'"]*)""", text)


def bun_lock(text: str, name: str) -> list[str]:
    return re.findall(rf'": \["{re.escape(name)}@(\d[^"]*)"', text)


def _any_separator(name: str) -> str:
    return "(?i:" + "[-_.]".join(map(re.escape, re.split(r"[-_.]+", name))) + ")"


def toml_lock(text: str, name: str) -> list[str]:
    return re.findall(rf'\nname = "{_any_separator(name)}"\nversion = "([^"]+)"', text)


def pipfile_lock(text: str, name: str) -> list[str]:
    return re.findall(rf'"{_any_separator(name)}": \{{[^{{}}]*?"version": "==([^"]+)"', text)


def gemfile_lock(text: str, name: str) -> list[str]:
    # What follows a hyphen is a platform.
    return re.findall(rf"\n    {re.escape(name)} \((\d[^)-]*)", text)


def podfile_lock(text: str, name: str) -> list[str]:
    return re.findall(rf'\n  - "?{re.escape(name)}(?:/\S+)? \((\d[^)\n]*+)\)', text)


def composer_lock(text: str, name: str) -> list[str]:
    return re.findall(rf'"name": "{re.escape(name)}",\s*"version": "v?([^"]+)"', text)


def package_resolved(text: str, name: str) -> list[str]:
    pin = rf'"(?:identity|package)" ?: "(?:[\w-]+\.)?(?i:{re.escape(name)})"'
    return re.findall(pin + r'[^{}]{0,1000}+\{[^{}]*?"version" ?: "([^"]+)"', text)


def pubspec_lock(text: str, name: str) -> list[str]:
    return re.findall(rf'\n  {re.escape(name)}:\n(?:    .*\n){{0,20}}?    version: "([^"]+)"', text)


def mix_lock(text: str, name: str) -> list[str]:
    return re.findall(rf'"{re.escape(name)}": \{{:hex, :\w+, "([^"]+)"', text)


def terraform_lock(text: str, name: str) -> list[str]:
    return re.findall(rf'/{re.escape(name)}" \{{\s*version *= "([^"]+)"', text)
