"""The queue, its workers, and the job that scans a run."""
