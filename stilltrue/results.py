"""What a job published, or why it published nothing."""

from stilltrue.contract import Job, Result
from stilltrue.errors import StilltrueError


def result_of(job: Job) -> Result:
    if job.result:
        return job.result
    if job.state == "failed" and job.failures:
        messages = list(dict.fromkeys(failure["message"] for failure in job.failures))
        raise StilltrueError(job.failures[0]["code"], " ".join(messages[:3]), status=409)
    code = "job_cancelled" if job.state == "cancelled" else "no_artifact"
    raise StilltrueError(code, f"Job {job.job_id} has no artifact: its state is {job.state}.", status=409)
