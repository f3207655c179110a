"""What every command gets from its declaration."""

import inspect
import json

import pytest

import epibind
from epibind.commands import command_names, declaration_of, function_named
from epibind.runtime.options import Destination, Input, Range

COMMANDS = [declaration_of(function_named(name)) for name in command_names()]


@pytest.fixture(params=COMMANDS, ids=lambda command: command.name)
def command(request):
    return request.param


def required(command):
    empty = inspect.Parameter.empty
    return {
        option.name: "absent" for option in command.options if option.parameter.default is empty
    }


def test_it_is_public_and_documents_every_option(command, run):
    function = getattr(epibind, command.body.__name__)
    assert function.__name__ in epibind.__all__
    status, output, _ = run(*command.name.split(), "--help")
    assert status == 0
    for option in command.options:
        assert option.help, option.name
        assert f"{option.name}: {option.help[:20]}" in function.__doc__
        assert option.name in inspect.signature(function).parameters
        assert option.is_positional or option.flag in output


def test_a_value_out_of_range_is_refused_before_any_file_is_opened(command):
    function = getattr(epibind, command.body.__name__)
    for option in command.options:
        wrong = ["nonsense"] if option.choices else []
        if limits := option.marker(Range):
            wrong = [limits.low - 1, *([] if limits.high is None else [limits.high + 1]), "1"]
        for value in wrong:
            with pytest.raises(epibind.OptionError, match=option.name.replace("_", "-")):
                function(**required(command) | {option.name: value})


def test_a_command_line_gives_back_its_arguments(command, run, monkeypatch):
    arguments = {}
    for option in command.options:
        given, default = option.marker(Input), option.parameter.default
        if given or option.marker(Destination):
            arguments[option.name] = ["a b", "c"] if given and given.many else "a b"
        elif isinstance(default, bool):
            arguments[option.name] = not default
        elif option.choices:
            arguments[option.name] = option.choices[-1]
        elif (limits := option.marker(Range)) and option.name != "threads":
            arguments[option.name] = limits.low
    seen = {}
    monkeypatch.setattr("epibind.commands.declaration.execute", lambda _, given: seen.update(given))
    assert run(*command.command_line(arguments)[1:])[0] == 0
    assert (
        json.loads(json.dumps({name: seen[name] for name in arguments}, default=str)) == arguments
    )


@pytest.mark.slow
def test_the_summary_records_every_option(cell_files, tmp_path):
    epibind.discover(
        cell_files / "peaks.narrowPeak",
        genome=cell_files / "genome.fa.gz",
        max_motifs=1,
        output=tmp_path,
        report=False,
    )
    summary = json.loads((tmp_path / "summary.json").read_text())
    declared = {option.name for option in declaration_of(epibind.discover).options}
    unrecorded = declared - summary["inputs"].keys() - summary["parameters"].keys()
    assert unrecorded == {"output", "report", "plot_format", "threads", "scheduler"}
    assert (summary["parameters"]["max_motifs"], summary["parameters"]["seed"]) == (1, 0)
