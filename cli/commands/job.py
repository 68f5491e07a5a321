from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from cli.artifacts import REPORT_FORMATS, finish_with, print_artifact, print_report
from cli.options import format_option, open_service, server_option
from cli.output import Exit, finish, print_json, print_table, print_text
from cli.progress import ProgressLine, describe
from reports.safe_text import safe_line
from service.jobs import lifecycle
from service.seam.protocol import Service
from stilltrue.contract import Job, JobKind, JobState
from stilltrue.errors import StilltrueError
from stilltrue.results import result_of

if TYPE_CHECKING:
    from service.checks.result import CheckResult

_verbose_option = click.option("--verbose", "-v", is_flag=True, help="In text, also show what holds or is unchecked.")


@click.group()
def command() -> None:
    """List, watch, cancel and download jobs, here or on a server."""


@command.command("list")
@click.option("--state", type=click.Choice(get_args(JobState)), help="Only jobs in this state.")
@click.option("--kind", type=click.Choice(get_args(JobKind)), help="Only jobs of this kind.")
@click.option("--project", metavar="NAME", help="Only jobs that name this project, by its short name, id or URL.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20, show_default=True, help="How many to show.")
@click.option("--cursor", help="Go on from an earlier page.")
@format_option()
@server_option
def list_(output_format: str, server: str | None, project: str | None, **wanted: Any) -> None:
    """List jobs, newest first."""
    service = open_service(server)
    wanted["project_id"] = project and _project_id(service, project)
    page = service.call(partial(lifecycle.list_jobs, **wanted), lambda api: partial(api.list_jobs, **wanted))
    if output_format == "json":
        print_json(page)
    elif page.items:
        print_table(["JOB", "KIND", "STATE", "CREATED", "PROJECTS", "FILES"], map(_row, page.items))
        if page.next_cursor:
            print_text(f"For more, add: --cursor {page.next_cursor}")
    else:
        print_text("No jobs." if server else "No jobs. For those of a server, add --server URL.")


@command.command()
@click.argument("job_id")
@format_option()
@server_option
def show(job_id: str, output_format: str, server: str | None) -> None:
    """Show a job's state, progress, failures and result."""
    service = open_service(server)
    _print_job(service, _job(service, job_id), output_format)


@command.command()
@click.argument("job_id")
@click.option("--after", type=click.IntRange(0), default=0, metavar="N", help="Start after this event.")
@format_option()
@server_option
def watch(job_id: str, after: int, output_format: str, server: str | None) -> None:
    """Print a job's events until it ends, in JSON one to a line. Ctrl-C leaves the job running.

    It exits with 3 if the job is partial, and with 2 if it failed or was cancelled.
    """
    service = open_service(server)
    names = _project_names(service)
    for event in service.follow(job_id, after):
        if output_format == "json":
            print_json(event, indent=None)
        else:
            line = f"{event.sequence:>4}  {event.at.astimezone():%H:%M:%S}  {describe(event)}"
            if task := event.project:
                attempt = f", attempt {task.attempt}" if task.attempt > 1 else ""
                line += f"  ({names.get(task.project_id, task.project_id)} {task.state}{attempt})"
            print_text(safe_line(line))
    job = _job(service, job_id)
    result_of(job)
    finish(Exit.PARTIAL if job.state == "partial" else Exit.OK)


@command.command()
@click.argument("job_id")
@format_option()
@server_option
def cancel(job_id: str, output_format: str, server: str | None) -> None:
    """Cancel a job. Once this succeeds, it will never have an artifact."""
    service = open_service(server)
    _print_job(service, service.call(lifecycle.cancel_job, lambda api: api.cancel, job_id), output_format)


@command.command()
@click.argument("job_id")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Save the artifact here.")
@format_option("json", "text", "sarif", "markdown")
@_verbose_option
@server_option
def download(job_id: str, output: Path | None, output_format: str, verbose: bool, server: str | None) -> None:
    """Print a job's artifact, or a report that leaves out what its projects set aside."""
    if output and output_format != "json":
        raise click.UsageError("--output saves the artifact itself. To save a report, redirect it.")
    service = open_service(server)
    job = _job(service, job_id)
    if output:
        output.write_bytes(service.download(job))
    elif output_format == "json":
        print_artifact(service.download(job))
    else:
        _report(service, job, output_format, verbose, is_own=False)


@command.command()
@click.argument("job_id")
@click.option("--failed", "only_failed", is_flag=True, help="Analyse only what failed; keep the others' results.")
@format_option(*REPORT_FORMATS)
@_verbose_option
@server_option
def rerun(job_id: str, only_failed: bool, output_format: str, verbose: bool, server: str | None) -> None:
    """Run a job again at the same commits, and report as `check` does."""
    service = open_service(server)
    with ProgressLine() as progress:
        job = service.run_again(job_id, only_failed=only_failed, on_event=progress)
    finish_with(_report(service, job, output_format, verbose, is_own=True))


def _job(service: Service, job_id: str) -> Job:
    return service.call(lifecycle.get_job, lambda api: api.get_job, job_id)


def _report(service: Service, job: Job, output_format: str, verbose: bool, *, is_own: bool) -> "CheckResult":
    from service.checks.result import CheckResult

    if job.kind == "symbols" and output_format not in ("json", "text"):
        raise click.UsageError(f"A symbols job has no findings to print as {output_format}.")
    result = CheckResult(
        job, service.download(job), undismissed=service.undismissed if is_own else list, service=service
    )
    print_report(result, output_format, verbose=verbose)
    return result


def _row(job: Job) -> tuple[str, ...]:
    created = f"{job.created_at.astimezone():%Y-%m-%d %H:%M:%S}"
    projects = f"{job.progress.completed_projects}/{job.progress.total_projects}"
    return job.job_id, job.kind, job.state, created, projects, f"{job.progress.processed_files:,}"


def _project_names(service: Service) -> dict[str, str]:
    return {project.project_id: project.name for project in service.all_projects()}


def _project_id(service: Service, name: str) -> str:
    if name.startswith("prj_"):  # a removed project keeps its jobs, and is known by its id alone
        return name
    from service.checks.targets import find_project

    if project := find_project(service, name):
        return project.project_id
    raise StilltrueError("unknown_project", f"No project is called {name!r}. `stilltrue project list` names them.")


def _print_job(service: Service, job: Job, output_format: str) -> None:
    if output_format == "json":
        print_json(job)
        return
    facts = list(zip(("Job", "Kind", "State", "Created", "Projects", "Files"), _row(job), strict=True))
    names = _project_names(service) if job.failures else {}
    for failure in job.failures:
        name = names.get(failure["projectId"], failure["projectId"])
        facts.append(("Failed", f"{name}: {failure['message']} [{failure['code']}]"))
    facts += [("Artifact", job.result.artifact_id), ("Digest", job.result.digest)] if job.result else []
    for label, value in facts:
        print_text(f"{label:<9} {safe_line(value)}")
