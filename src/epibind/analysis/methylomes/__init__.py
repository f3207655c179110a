"""From calls and array probes to methylomes."""
