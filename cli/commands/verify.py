import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from cli.artifacts import INPUT_FILE, parse_artifact, read_input
from cli.options import format_option
from cli.output import Exit, finish, print_json, print_text
from reports.report import SHORT_COMMIT, Report, line_span, plural, words
from reports.safe_text import safe_line
from service.context import local_context
from service.jobs.verification import NO_CLONE, verify_artifact


@click.command()
@click.argument("artifact", type=INPUT_FILE)
@click.argument("clones", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@format_option()
def command(artifact: str, clones: Sequence[Path], output_format: str) -> None:
    """Re-check every evidence record of an artifact against git, offline.

    Each record's commit is looked for in the clones at PATH, then in the current folder and the registered ones.
    The verdicts are vouched for by the file's digest, which is printed: compare it with that of `job show`.

    \b
    Exit status:
      0  every record is genuine
      1  a record does not match git
      3  none is false, but some could not be checked here
    """
    content = read_input(artifact)
    read, digest = parse_artifact(content, artifact), hashlib.sha256(content).hexdigest()
    with local_context() as context:
        found = verify_artifact(context, read, clones)
    problems = {"false": found.false, "unverifiable": found.unverifiable}
    if output_format == "json":
        listed = {name: [each._asdict() for each in some] for name, some in problems.items()}
        print_json({"version": 1, "digest": digest, "genuine": found.genuine, **listed})
    else:
        report = Report.of_everything(read)
        for record, reason in found.false:
            where = report.file_label(record["projectId"], record["path"]) + line_span(record)
            where += f" at {record['revision'][:SHORT_COMMIT]} {record.get('symbol', '')}".rstrip()
            print_text(safe_line(f"false: {where}: {words(reason)}"))
        missing = Counter((report.pinned_name(record), reason) for record, reason in found.unverifiable)
        for (commit, reason), count in missing.items():
            print_text(safe_line(f"unverifiable: {plural(count, 'record')} of {commit}: {reason}"))
        if any(reason == NO_CLONE for _, reason in missing):
            print_text("Name clones that have those commits: stilltrue verify ARTIFACT PATH...")
        print_text(f"Digest {digest}")
        counts = [f"{found.genuine:,} genuine", *(f"{len(some):,} {name}" for name, some in problems.items() if some)]
        total = found.genuine + len(found.false) + len(found.unverifiable)
        print_text(f"{plural(total, 'evidence record')}: {', '.join(counts)}.")
    finish(Exit.FINDINGS if found.false else Exit.PARTIAL if found.unverifiable else Exit.OK)
