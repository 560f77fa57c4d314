"""CSV files as people save them: the same numbers as the clean file, or a message that names the cause."""

import csv
import io
import re
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
from click.testing import CliRunner

from symbolic_nbdpd.cli import main
from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.tables.files import Format, parse_table, read_frame

TABLES = Path(__file__).parent / "data" / "tables"
VALUES = [1.5, -2.25, 1234.0, 7.0]


def parse_column(text, column=None, **declared):
    return parse_table(text, column, Format(**declared)).numbers(column)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("x\n1.5\n-2.25\n1234\n7\n", None),
        ("\ufeffx\r\n1.5\r\n-2.25\r\n1234\r\n7", "x"),
        ("\ufeff1.5\n-2.25\n1.234e3\n+7\n", None),
        ("x\r1.5\r−2.25\r1234\r7\r", None),
        ("\n\nx\n1.5\n\n  \n-2.25\n1234\n7\n\n", None),
        ("2024 survey, second run\n\nx\n1.5\n-2.25\n1234\n7\n", None),
        ("x\n1,5\n-2,25\n1234\n7\n", None),
        ('"x"\n"1,5"\n"-2,25"\n"1.234,0"\n"7"\n', None),
        ('x\n1.5\n-2.25\n"1,234"\n7\n', None),
        ("sep=;\nsite;x\na;1,5\n;;\nb;-2,25\nc;1 234\nd;7\n", None),
        ("Depths;\na;1,5\nb;-2,25\nc;1234\nd;7\n", None),
        ("Sample size,4\nid, X \n1, 1.5\n2, -2.25\n3, 1234\n4, 7\n", "x"),
        ("1\t1.5\n2\t-2.25\n3\t1234\n4\t7\n", "2"),
        ('"","x"\n"1",1.5\n"2",-2.25\n"3",1234\n"4",7\n', None),
        (",0\n0,1.5\n1,-2.25\n2,1234\n3,7\n", None),
        ("day,x,\n2024-01-05,1.5,\n2024-01-06,-2.25,\n2024-01-07,1234,\n2024-01-08,7,\n", None),
        ('note,x\n"a, b; c\nd",1.5\n,-2.25\ne,1234\nf,7\n', None),
        ("name,2020,2021\na,1.5,0\nb,-2.25,0\nc,1234,0\nd,7,0\n", "2020"),
        ("dose,0.5,1\n1,1.5,0\n2,-2.25,0\n3,1234,0\n4,7,0\n", "0.5"),
        ("id x\n1 1.5\n2 -2.25\n3 1234\n4 7\n", "x"),
        ("  id        x \n   1      1.5\n   2    -2.25\n  30     1234 \n 400        7\n", "x"),
        ("# made by run 12\n# id x\n1 1.5\n2 -2.25\n3 1234\n4 7\n", "x"),
        ("# id,x\n1,1.5\n2,-2.25\n3,1234\n4,7\n", "x"),
        ('"site" "x"\n"1" "New York" 1.5\n"2" "a \\"b\\"" -2.25\n"3" "c" 1234\n"4" "d" 7\n', "x"),
        ('"x"\n"1" 1.5\n"2" -2.25\n"3" 1234\n"4" 7\n', None),
        ('"x","y"\n"1",1.5,0\n"2",-2.25,0\n"3",1234,0\n"4",7,0\n', "x"),
        ("x\ty\na\t1.5\t0\nb\t-2.25\t0\nc\t1234\t0\nd\t7\t0\n", "x"),
        ("who,x\nA; B,1.5\nC; D,-2.25\nE; F,1234\nG; H,7\n", None),
        ("Heights of students, 2024\nwho,x\na,1.5\nb,-2.25\nc,1234\nd,7\n", None),
        ("Operator,Jo\nRoom,25\n\nwho,x\na,1.5\nb,-2.25\nc,1234\nd,7\n", None),
        ("who,x,note\na,1.5,ok,\nb,-2.25,,\nc,1234,,\nd,7,,\n", None),
        ("grade,x\nAverage,1.5\nGood,-2.25\nPoor,1234\nAverage,7\n", None),
    ],
)
def test_the_same_numbers(tmp_path, text, column):
    (tmp_path / "data.csv").write_bytes(text.encode())
    assert read_frame(tmp_path / "data.csv", column=column).frame.columns["x"].tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no data"),
        ("x\n", "no column holds"),
        ("x\nNA\n1\n2\n", "line 2: the value is missing"),
        ('x\n1\n""\n2\n', "line 3: the value is missing"),
        ("a,x\nb,1\nc,\n", "line 3: the value is missing"),
        ("x\n1\nnan\n", "line 3: the value is missing"),
        ("x\nabout 28\n1\n2\n", "line 2: 'about 28' is not a number"),
        ("x\nfailed\n1\n2\n", "line 2: 'failed' is not a number"),
        ("28kg\n1\n2\n", "line 1: '28kg' is not a number"),
        ("x\n1\n1_000\n", "line 3: '1_000' is not a number"),
        ("x\n1\n2\nx\n3\n", "line 4: 'x' is not a number"),
        ("x\n1.5\n2,5\n3.5\n", "line 3: '2,5' has another decimal mark"),
        ("x\n1,234\n987\n", "line 2: '1,234' may have decimals or grouped thousands"),
        ("a;x\nb;1.234\nc;987\n", "line 2: '1.234' may have decimals"),
        ("1,5\n4,3\n", "one number or two"),
        ("Results\n1,28\n2,30\n3,27\n", "one number or two"),
        ("a,b\n1,2\n3,4\n", r"several columns hold numbers \(a, b\)"),
        ("id,x\n1,12 kg\n2,13 kg\n", "several columns"),
        ("a,x\nb,1\nc,2,5\n", "line 3 has 3 field"),
        ("x,a\n1,b\n2\n3,c\n", "line 3 has 1 field"),
        ("a,x\nb,1\nc,2\nTotal,3\n", "line 4 looks like a summary"),
        ("a,x\nb,1\nSubtotal,1\n" + "c,2\n" * 30, "line 3 looks like a summary.*--lines 2-2,4-33"),
        ("a,x\nb,1\nc,2\nMean (cm),1.5\nSD,0.7\n", "line 4 looks like a summary.*--lines 2-3 "),
        ("a,x\nb,1\nc,2\nd,6\n,3\n", "line 5 looks like a summary"),
        ("x\n1\n2\n3\n4\n5\n15\n", "line 7 looks like a summary: it is the sum"),
        ("who,x\na,n.d.\nb,n.d.\nc,1\nd,2\n", "line 2: the value is missing"),
        ("who,x,note\na,failed,\nb,failed,\nc,1,\nd,2,\n", "line 2: 'failed' is not a number"),
        ("body height\nn.d.\n1\n2\n", "line 2: the value is missing"),
        ("0\n170.9\n182.5\n160.7\n", "line 1: '0' may be a column's name.*--lines 2-"),
        ("0\n170\n182\n160\n", "line 1: '0' may be a column's name"),
        ("who,2019\na,170\nb,182\nc,160\n", "line 1: '2019' may be a column's name"),
        ("Trial 7\n\na 170\nb 182\nc 160\n", "line 1: '7' may be a column's name"),
        ("1 170.9\n2 182.5\n3 160.7\n", "one number or two; give --separator none .* --separator space"),
        ("a|7157,170\nb|7170,182\n", "more than one way; give --separator comma or --separator bar"),
        ("id,x\n1,170,9\n2,182,5\n", "line 2 has 3 field"),
        ('x\n1\n"2\n3\n', "line 3: the quotes do not match"),
    ],
)
def test_a_message_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_column(text)


def test_the_decimal_option_settles_what_is_open():
    assert parse_column("x\n1,234\n987\n", decimal=",").values.tolist() == [1.234, 987]
    assert parse_column('x\n"1,234"\n987\n', decimal=".").values.tolist() == [1234, 987]
    assert parse_column("1,5\n4,3\n", "2", decimal=".").values.tolist() == [5, 3]


@pytest.mark.parametrize(
    ("name", "options", "size", "total"),
    [
        ("clean.csv", {"column": "height"}, 30, 5047.1),
        ("spaces.txt", {"column": "height"}, 30, 5047.1),
        ("semicolon-in-text.csv", {}, 30, 5047.1),
        ("bar-in-text.csv", {}, 30, 5031),
        ("utf-16.csv", {}, 16, 337.85),
        ("windows-1252.csv", {"column": "time (µs)"}, 16, 337.85),
        ("year-as-header.csv", {"column": "2019"}, 30, 5047.1),
        ("pandas-series.csv", {"column": "0"}, 30, 5047.1),
    ],
)
def test_files_as_they_were_saved(name, options, size, total):
    found = read_frame(TABLES / name, **options).frame.columns["x"]
    assert (found.size, found.sum()) == (size, pytest.approx(total))


@pytest.mark.parametrize(
    ("name", "advice", "lines"),
    [
        ("pandas-series.csv", "line 1: .* --lines 2- if", "2-"),
        ("year-as-header.csv", "line 1: .* --lines 2- if", "2-"),
        ("summary-rows.csv", "line 32 .* --lines 2-31 to leave", "2-31"),
        ("text-first.csv", "line 2: the value is missing .* --lines", "4-"),
    ],
)
def test_the_option_that_a_message_names_gives_the_clean_result(name, advice, lines):
    def run(*arguments):
        return CliRunner().invoke(main, ["fit", *map(str, arguments), "--model", "normal"])

    refused, clean = run(TABLES / name), run(TABLES / "clean.csv", "--column", "height")
    assert (refused.exit_code, refused.stdout) == (2, "") and re.search(advice, refused.stderr)
    assert run(TABLES / name, "--lines", lines).stdout == clean.stdout != ""


@pytest.mark.parametrize("separator", ",;\t| ")
@pytest.mark.parametrize("label", ["P{}", "Site {}", "T{}|7157", "Smith; J{}", "Smith, J{}", "2024-01-1{} 12:00"])
def test_a_table_with_a_header_is_read_and_one_without_is_never_misread(separator, label):
    values = [170.9, 182.5, 160.7, 161.5, 166.25, 149.8]
    for mark, title, order in product(".,", ["", "Heights of students, spring\n", "# run 7 of 12\n"], (1, -1)):
        rows = [["who", "x"], *([label.format(i), str(v).replace(".", mark)] for i, v in enumerate(values))]
        written = io.StringIO()
        csv.writer(written, delimiter=separator).writerows(row[::order] for row in rows)
        assert parse_column(title + written.getvalue(), "x").values.tolist() == values
        with suppress(InputError):
            assert parse_column(title + written.getvalue().partition("\n")[2]).values.tolist() == values


def test_a_whole_table():
    table = parse_table('group;dose;note\n\na;1,5;"two\nlines"\nb;2;\n')
    assert (table.names, table.lines) == (["group", "dose", "note"], [3, 5])
    assert (table.texts("group"), table.texts("note")) == (["a", "b"], ["two\nlines", ""])
    assert table.numbers("dose").values.tolist() == [1.5, 2]


def test_declarations():
    assert parse_column("1 170.9\n2 182.5\n", "2", separator="space").values.tolist() == [170.9, 182.5]
    assert parse_column("1 170.9\n2 182.5\n", separator="none").values.tolist() == [1170.9, 2182.5]
    assert parse_column("0\n170.9\n182.5\n160.7\n", lines="1-").values.tolist() == [0, 170.9, 182.5, 160.7]
    assert parse_column("state,x\nNY,1\nSD,2\n", lines="2-").values.tolist() == [1, 2]
    assert parse_column("who,x\n,cm\na,1\nb,?\nc,3\nSource: us\n", "x", lines="3,5-5").lines == [3, 5]
    for lines in ("", "a", "5-2", "1,,2"):
        with pytest.raises(InputError, match="--lines takes"):
            parse_column("x\n1\n", lines=lines)


def test_a_first_value_like_the_others_is_data():
    assert parse_column("0\n2\n1\n3\n0\n").values.tolist() == [0, 2, 1, 3, 0]
    assert parse_column("2019\n1998\n2004\n2011\n").values.size == 4


def test_a_value_is_not_taken_for_the_name_of_a_column():
    with pytest.raises(InputError, match="no column '28'"):
        parse_column("x\n1\n28\n3\n", "28")


def test_lines_are_those_of_the_file():
    found = parse_column("A long title\n\nx\n5\n\n6\n")
    assert found.lines == [4, 6] and "passed over line 1" in found.note


@pytest.mark.parametrize(("content", "cause"), [(b"PK\x03\x04\x14\0\0\0", "not a text file"), (None, "cannot read")])
def test_a_file_that_cannot_be_read(tmp_path, content, cause):
    if content:
        (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_frame(tmp_path / "data.csv")


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ("b, 7 ", 2502),
        ('b,"7"', 2502),
        ("\n,\nb,7", 2504),
        ("b,", "line 2502: the value is missing"),
        ("7\nb,7,8", "line 2502 has 1 field"),
        ("Total,7", "line 2502 looks like a summary"),
    ],
)
def test_the_end_of_a_long_file_is_read_as_carefully_as_its_start(last, outcome):
    text = "site,depth\n" + "a,1.5\n" * 2500 + last + "\n\n"
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            parse_column(text)
    else:
        found = parse_column(text)
        assert (found.values.tolist(), found.lines) == ([1.5] * 2500 + [7], [*range(2, 2502), outcome])
