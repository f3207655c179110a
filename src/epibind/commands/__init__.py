"""One function per command: it resolves paths, runs the analysis and saves the result."""
