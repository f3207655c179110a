"""Results show themselves in a notebook, without their own code knowing how to plot."""

from importlib import import_module


class Shown:
    def _repr_html_(self) -> str:
        return import_module("epibind.commands.shared.catalogue").notebook_html(self)
