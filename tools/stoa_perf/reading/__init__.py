"""Reading reports, logs and recordings, checked as they are read."""
