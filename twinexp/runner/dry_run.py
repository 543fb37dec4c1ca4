"""Estimate the time and memory of a run, for `--dry-run`."""

from pathlib import Path

from twinexp.experiment.definition import Experiment
from twinexp.runner.compiling import compile_solvers
from twinexp.runner.estimation import RunEstimate, estimate_job_seconds
from twinexp.runner.job_set import JobSet
from twinexp.runner.memory import (
    compute_available_bytes,
    compute_worker_count,
    estimate_history_bytes,
    resolve_max_workers,
    select_largest_jobs,
)
from twinexp.runner.messages import log_experiment_inputs, log_to_stderr
from twinexp.runner.output_directory import OutputDirectory


def estimate_experiment(
    experiment: Experiment, jobs: int | None = None, out: Path | None = None, fresh: bool = False
) -> RunEstimate:
    """Estimate what `run_experiment` would take with the same arguments. Nothing is written to `out`."""
    with log_to_stderr():
        log_experiment_inputs(experiment)
        job_set = JobSet(experiment)
        job_set.keeps_full_history = False  # only the presence of the cached tables matters here
        if out is not None and not fresh:
            job_set.load_cached_tables(OutputDirectory(Path(out)).job_cache)
        pending_jobs = list(job_set.select_pending_jobs().values())
        max_workers = resolve_max_workers(jobs)
        worker_count = compute_worker_count(pending_jobs, max_workers, compute_available_bytes(job_set.jobs))
        compile_solvers(pending_jobs)
    job_seconds = estimate_job_seconds(pending_jobs)
    peak_job_bytes = sum(job.memory for job in select_largest_jobs(pending_jobs, worker_count))
    return RunEstimate(
        job_count=len(job_set),
        cached_count=job_set.cached_count,
        evaluation_count=sum(job.evaluations for job in pending_jobs),
        worker_count=worker_count,
        memory_bytes=estimate_history_bytes(job_set.jobs) + peak_job_bytes,
        seconds=max(sum(job_seconds) / worker_count, *job_seconds) if pending_jobs else 0.0,
    )
