import math

import click

from cli.options import format_option
from cli.output import print_json, print_table, print_text
from service.admin.storage import Storage, free_storage, measure_storage
from service.context import local_context

_MB = 1_000_000


@click.group(invoke_without_command=True)
@format_option()
@click.pass_context
def command(invocation: click.Context, output_format: str) -> None:
    """Show the space that the database, the cache and the mirrors take, or free some."""
    if invocation.invoked_subcommand is None:
        with local_context() as context:
            _print(measure_storage(context), output_format)
            if output_format == "text":
                print_text(f"The home is {context.settings.home}")
                print_text("To free space: stilltrue storage free --older-than DAYS --caches")


@command.command()
@click.option(
    "--older-than",
    "days",
    type=click.FloatRange(0),
    metavar="DAYS",
    help="In the place of STILLTRUE_JOB_RETENTION_DAYS. 0 deletes every finished job.",
)
@click.option("--caches", is_flag=True, help="Also empty the cache, and remove the mirrors that are not in use.")
@format_option()
def free(days: float | None, caches: bool, output_format: str) -> None:
    """Delete old jobs, and old snapshots and overlays that no job names, in every workspace. Shrink the database.

    Items, decisions, reviews and projects stay. Others wait for the database while it is rewritten.
    """
    if days is not None and math.isnan(days):
        raise click.BadParameter("It must be a number.", param_hint="--older-than")
    with local_context() as context:
        before = measure_storage(context)
        deleted = free_storage(context, older_than_days=days, caches=caches)
        after = measure_storage(context)
    freed = max(before.total_bytes - after.total_bytes, 0)
    _print(after, output_format, deletedJobs=deleted, freedBytes=freed)
    if output_format == "text":
        print_text(f"Deleted {deleted:,} {'job' if deleted == 1 else 'jobs'}, and freed {_size(freed)}.")


def _print(storage: Storage, output_format: str, **more: int) -> None:
    if output_format == "json":
        parts = {name: {"count": count, "bytes": size} for name, (count, size) in storage.parts.items()}
        folders = {"cacheBytes": storage.cache_bytes, "mirrorBytes": storage.mirror_bytes}
        print_json({"version": 1, "databaseBytes": storage.database_bytes, **parts, **folders, **more})
        return
    rows = [("database", "", _size(storage.database_bytes))]
    rows += [(f"  {name}", f"{count:,}", _size(size)) for name, (count, size) in storage.parts.items()]
    rows += [("cache", "", _size(storage.cache_bytes)), ("mirrors", "", _size(storage.mirror_bytes))]
    print_table(["WHAT", "COUNT", "SIZE"], rows)


def _size(size: int) -> str:
    return f"{size / _MB:,.1f} MB"
