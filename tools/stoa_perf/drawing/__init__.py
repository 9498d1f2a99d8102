"""Results as text, CSV, XML, pages and plots."""
