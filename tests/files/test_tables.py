import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from undula import UndulaError
from undula.files.tables import plain_name, read_table

ROWS = [[4.2, 0.01, -1.5e-3], [4.6, 0.02, 12.0]]


def names(table):
    return [plain_name(each) for each in table.headings]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.txt"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_table(path)

    return read


@given(
    separator=st.sampled_from([" ", "   ", "\t", ",", ", ", ";", " | "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\n,,\n"]),
    title=st.sampled_from(["", "Survey 2, in µm and Mpc³", "# z = 4, 5 or 6"]),
    mark=st.sampled_from(["", "# "]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    decimal_commas=st.booleans(),
)
def test_any_way_of_saving_reads_alike(
    read, separator, line_end, title, mark, encoding, decimal_commas
):
    lines = [separator.join(map(str, row)) for row in ROWS]
    if decimal_commas and "," not in separator:
        lines = [line.replace(".", ",") for line in lines]
    header = mark + separator.join(["Z", "k [s/km]", "P_1D (km/s)"])
    table = read(line_end.join([title, header, *lines, ""]), encoding)
    np.testing.assert_array_equal(table.rows, ROWS)
    assert names(table) == ["z", "k", "p1d"]


def test_a_column_of_notes_is_no_fault_unless_it_is_read(read):
    table = read("z,note,k,\n4.2,checked twice,0.1,\n4.6,,0.2,\n")
    assert names(table) == ["z", "note", "k"] and table.column(2).tolist() == [0.1, 0.2]


def test_quotes_fortran_exponents_and_class_headings(read):
    assert read('"a","b"\n"1,5","2D-1"\n').rows.tolist() == [[1.5, 0.2]]
    table = read("# P(k)\n#    1:k (h/Mpc)     2:P (Mpc/h)^3  \n  1 2 # first\n# the end\n")
    assert (names(table), table.rows.tolist()) == (["k", "p"], [[1, 2]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of numbers"),
        ("a,b,c\n1,2,3\n4,5\n", "line 3: 2 columns"),
        ("a,b,c\n1,,3\n4,5,6\n", "line 2: '' is not a number"),
        ("a,b,c\nnan,2,3\n4,5,6\n", "line 2: 'nan' is not a number"),
        ("a;b\n1;2\n#NV;3\n", "line 3: 'NaN' is not a number"),
        ("a,b\n1,2\n#SPILL!,3\n", "line 3: 'NaN' is not a number"),
        ("a,b\n1,2\n#DIV/0!,3\n", "line 3: 'NaN' is not a number"),
        ("1;2\n1.234,5;3\n", "line 2: '1.234,5' is not a number"),
        ("1 2\n3 4\nTotal 6\n", "line 3: 'Total' is not a number"),
    ],
)
def test_no_row_is_lost_in_silence(read, text, message):
    with pytest.raises(UndulaError, match=message):
        _ = read(text).rows


def test_a_tab_that_separates_no_cells_is_only_space(read):
    assert read("4.2 0.01 -1.5e-3\t# note\n\t4.6 0.02 12\n").rows.tolist() == ROWS
