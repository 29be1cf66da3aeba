"""The manual, Python's types and the command's help, each held to the option table."""

import inspect
import re
import typing

import pytest

import wavejit
from wavejit import _core, _options

TABLE = _core.option_table()
KERNEL_ROWS = TABLE.pop("kernel")
ROWS = [row for rows in TABLE.values() for row in rows]


@pytest.fixture(scope="module")
def manual(source_dir):
    """The table rows of the options page, by each name in their first cell."""
    lines = (source_dir / "docs/options.md").read_text().splitlines()
    rows = {}
    for line in lines:
        if line.startswith("| `"):
            for name in re.findall(r"`([\w-]+)`", line.split("|")[1]):
                rows[name] = rows.get(name, "") + line
    return rows


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_the_manual_gives_each_option_and_its_variable(row, manual):
    assert row["name"] in manual
    assert row["variable"] in manual[row["name"]]


def test_the_manual_gives_each_kernel_option_and_its_choices(source_dir):
    text = (source_dir / "docs/tuning.md").read_text()
    words = [word for row in KERNEL_ROWS for word in (row["name"], *row["choices"])]
    assert [word for word in words if f"`{word}" not in text] == []


def test_the_manual_gives_no_option_that_is_gone(manual):
    known = {row["name"] for row in ROWS} | {name for row in ROWS for name in row["choices"]}
    assert set(manual) <= known


@pytest.mark.parametrize(
    ("group", "keywords"),
    [
        ("compile", _options.CompileOptions),
        ("compiler", _options.CompilerOptions),
        ("launch", wavejit.LaunchOptions),
    ],
)
def test_pythons_types_have_the_tables_names_and_choices(group, keywords):
    hints = typing.get_type_hints(keywords)
    assert set(hints) == {row["name"] for row in TABLE[group]} - {"log"}
    for row in TABLE[group]:
        if row["name"] in hints and row["choices"] and not row["choices"][0].isdigit():
            assert re.findall(r"'([\w-]+)'", str(hints[row["name"]])) == list(row["choices"])


def test_a_python_device_takes_each_device_option():
    parameters = set(inspect.signature(wavejit.Device).parameters)
    assert {row["name"] for row in TABLE["device"]} - {"device"} <= parameters


def test_the_command_offers_each_flag(cli):
    text = cli("run", "--help").stdout.decode()
    assert [row["flag"] for row in ROWS if row["flag"] not in text] == []
