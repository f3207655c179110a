"""The analyses. They neither read files nor plot."""
