"""A MkDocs hook that writes the reference page from the commands' declarations."""

import html
import inspect

from mkdocs.structure.files import File

import epibind
from epibind.commands import command_names, declaration_of, function_named
from epibind.commands.declaration import Question
from epibind.runtime.options import Destination, Input, Range

INTRODUCTION = """# Reference

Every command is also a Python function, with the flags as keywords: `--p-value` is `p_value=`, and
`--no-report` is `report=False`. Every output folder also holds `report.html`, `plots/` and
`summary.json`. `--quiet` prints only errors.
"""


def on_files(files, config):
    files.append(File.generated(config, "reference.md", content=reference()))
    return files


def reference():
    commands = [declaration_of(function_named(name)) for name in command_names()]
    parts = [INTRODUCTION]
    for question in Question:
        parts.append(f"## {question.value}")
        parts += [section(command) for command in commands if command.question is question]
    parts.append("## Other Python functions")
    for name in sorted(set(epibind.__all__) - set(command_names())):
        if inspect.isfunction(function := getattr(epibind, name)):
            arguments = ", ".join(inspect.signature(function).parameters)
            parts.append(f"`epibind.{name}({arguments})`\n\n{inspect.getdoc(function)}")
    return "\n\n".join(parts)


def section(command):
    options = [
        (
            f"`{each.name.upper() if each.is_positional else each.flag}`",
            allowed(each),
            default(each),
            each.flag_help,
        )
        for each in command.options
    ]
    parts = [
        f"### {command.name}",
        f"`epibind {command.name}`, or `epibind.{command.body.__name__}()`. {command.description}",
        table(("Option", "Takes", "Default", "Meaning"), options),
    ]
    if command.writes:
        parts.append(
            table(("File", "Holds"), [(f"`{name}`", text) for name, text in command.writes.items()])
        )
    return "\n\n".join(parts)


def allowed(option):
    if limits := option.marker(Range):
        return (
            f"{limits.low:,} or more"
            if limits.high is None
            else f"{limits.low:,} to {limits.high:,}"
        )
    if given := option.marker(Input):
        return "Files" if given.many else "A file"
    if destination := option.marker(Destination):
        return "A folder" if destination is Destination.FOLDER else "A file"
    kinds = {int: "A whole number", float: "A number", bool: ""}
    return ", ".join(option.choices) or kinds.get(option.types[0], "Text")


def default(option):
    value = option.parameter.default
    if value is inspect.Parameter.empty:
        return "Required"
    return "" if value in (None, ()) or isinstance(value, bool) else str(value)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(cell, line)) + " |" for line in lines)


def cell(text):
    """Escape all but the code in backticks."""
    parts = text.replace("|", "\\|").split("`")
    parts[::2] = [html.escape(part, quote=False) for part in parts[::2]]
    return "`".join(parts)
