"""Self-contained HTML pages, from result tables and figures alone."""
