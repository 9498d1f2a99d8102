"""Planning runs and starting them, here or as Slurm jobs."""
