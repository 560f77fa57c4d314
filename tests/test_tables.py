"""CSV files as people save them: the same numbers as the clean file, or a message that names the cause."""

import pytest

from symbolic_nbdpd.errors import InputError
from symbolic_nbdpd.estimation.tables import parse_column, read_column

VALUES = [1.5, -2.25, 1234.0, 7.0]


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
    ],
)
def test_the_same_numbers(tmp_path, text, column):
    (tmp_path / "data.csv").write_bytes(text.encode())
    assert read_column(tmp_path / "data.csv", column).values.tolist() == VALUES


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
        ('x\n1\n"2\n3\n', "line 3: the quotes do not match"),
    ],
)
def test_a_message_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_column(text)


def test_the_decimal_option_settles_what_is_open():
    assert parse_column("x\n1,234\n987\n", decimal=",").values.tolist() == [1.234, 987]
    assert parse_column('x\n"1,234"\n987\n', decimal=".").values.tolist() == [1234, 987]
    assert parse_column("1,5\n4,3\n", "2", ".").values.tolist() == [5, 3]


def test_a_value_is_not_taken_for_the_name_of_a_column():
    with pytest.raises(InputError, match="no column '28'"):
        parse_column("x\n1\n28\n3\n", "28")


def test_lines_are_those_of_the_file():
    found = parse_column("A long title\n\nx\n5\n\n6\n")
    assert found.lines == [4, 6] and "passed over line 1" in found.note


@pytest.mark.parametrize(("content", "cause"), [("x\n1\n".encode("utf-16"), "UTF-8"), (None, "cannot read")])
def test_a_file_that_cannot_be_read(tmp_path, content, cause):
    if content:
        (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_column(tmp_path / "data.csv")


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
