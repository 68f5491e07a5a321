"""How often verdicts are right, by labels that point into public repositories. See README.md in this folder."""
