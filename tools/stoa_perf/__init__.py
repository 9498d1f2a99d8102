"""stoa-perf and stoa-plot. Each folder has one job; commands/ puts them together."""
