"""Example environment files. Values are never kept."""

from analysis.manifests.reading import Reading


def example(reading: Reading) -> None:
    # Optional settings are usually listed commented out.
    pattern = r"^[ \t]*(?:(?:export +)?([A-Za-z_]\w*)|#+[ \t]*(?:export +)?([A-Z][A-Z0-9_]+))[ \t]*="
    reading.variables += [match[1] or match[2] for match, _ in reading.find(pattern)]
