"""The report: an audit written up for someone else."""
