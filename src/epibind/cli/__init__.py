"""The command line: flags in, one call to the API. Heavy imports wait until a command runs."""
