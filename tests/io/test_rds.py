"""RDS files, written by R itself."""

import pandas as pd
import pytest

import pcakm
from pcakm import InputError
from tests.io.tables import assert_same, cells

pytestmark = [
    pytest.mark.r,
    pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:Labelled columns"),
]
HAVEN = 'class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")'


@pytest.fixture
def with_column(tmp_path):
    """Reads a data frame of a = 1, 2, 3 after R has run some code on it."""
    from rpy2.robjects import r

    def with_column(code):
        path = (tmp_path / "d.rds").as_posix()
        r(f"local({{d <- data.frame(a = c(1, 2, 3)); {code}; saveRDS(d, {path!r})}})")
        return pcakm.read(path)

    return with_column


def test_files_that_r_wrote(tmp_path):
    from rpy2.robjects import r

    r(f"""local({{
        file <- function(name) file.path({tmp_path.as_posix()!r}, name)
        saveRDS(iris, file("iris.rds")); write.table(iris, file("iris.txt"))
        saveRDS(mtcars, file("cars.rds")); saveRDS(as.matrix(iris[1:4]), file("matrix.rds"))
        day <- as.Date(c("2024-05-01", NA))
        saveRDS(data.frame(day, time = as.POSIXct(day), f = factor(c("a", NA))), file("days.rds"))
        saveRDS(data.frame(x = c(1.5, NA)), file("gap.rds")); saveRDS(list(1), file("list.rds"))
        q <- ordered(c("hi", NA, "lo"), c("lo", "mid", "hi"))
        saveRDS(data.frame(a = q, b = q, n = c(1L, NA, 3L)), file("likert.rds"))
    }})""")
    iris = pcakm.datasets.iris()
    assert_same(pcakm.read(tmp_path / "iris.rds"), iris)
    assert_same(pcakm.read(tmp_path / "iris.txt").iloc[:, 1:], iris)
    assert_same(pcakm.read(tmp_path / "matrix.rds"), iris.iloc[:, :4])
    assert cells(pcakm.read(tmp_path / "cars.rds"))[0][:2] == ["Mazda RX4", 21]
    with pytest.warns(UserWarning, match="1 = lo to 3 = hi"):
        assert cells(pcakm.read(tmp_path / "likert.rds")) == [[3, 3, 1], [None] * 3, [1, 1, 3]]
    assert cells(pcakm.read(tmp_path / "gap.rds") * 2) == [[3], [None]]
    days = [pd.Timestamp("2024-05-01"), pd.Timestamp("2024-05-01", tz="UTC"), "a"]
    assert cells(pcakm.read(tmp_path / "days.rds")) == [days, [None] * 3]
    with pytest.raises(InputError, match="no data frame"):
        pcakm.read(tmp_path / "list.rds")


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("scale(d$a)", [-1, 0, 1]),
        ("ts(c(7, 8, 9), start = 2)", [7, 8, 9]),
        ("ts(c(7, 8, 9), start = 2020, frequency = 4)", [7, 8, 9]),
        ("I(c(7, 8, 9))", [7, 8, 9]),
        ("tapply(7:9, c('c', 'b', 'a'), sum)", [9, 8, 7]),
        ("sort(c(9, 7, 8))", [7, 8, 9]),
        ("c(TRUE, NA, FALSE)", [True, None, False]),
        ("c('é', NA, 'NA')", ["é", None, "NA"]),
        ("as.character(7:9)", ["7", "8", "9"]),
        ("addNA(factor(c('x', NA, 'y')))", ["x", None, "y"]),
        ("as.difftime(c(7, 8, NA), units = 'days')", [7, 8, None]),
        ("structure(c(5e-324, 1e-323, -0), class = 'integer64')", [1, 2, None]),
        (f"structure(c(1, 99, 5), na_values = 99, {HAVEN})", [1, None, 5]),
        (f"structure(c(1L, 97L, NA), na_range = c(90L, 99L), {HAVEN})", [1, None, None]),
        (f"structure(c(2, 1, 2), labels = c(N = 1, S = 2), {HAVEN})", ["S", "N", "S"]),
        (f"structure(c('n', 's', 'n'), labels = c(N = 'n'), {HAVEN})", ["n", "s", "n"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_column_of_each_class(with_column, column, expected):
    found = with_column(f"d$z <- {column}")
    assert cells(found) == [[a, z] for a, z in zip([1, 2, 3], expected, strict=True)]


def test_a_matrix_column_is_spread_and_a_list_rides_along(with_column):
    found = with_column("d$m <- cbind(u = 4:6, v = c(9, 7, 8)); d$l <- list(1, 'x', 1:3)")
    assert cells(found.iloc[:, :3]) == [[1, 4, 9], [2, 5, 7], [3, 6, 8]]
    assert pcakm.kmeans(found, 2).centers.columns.tolist() == ["a", "m.u", "m.v"]


def test_numbers_of_an_unknown_class_are_set_aside(with_column):
    found = with_column("d$z <- structure(c(2020, 2020.5, 2024), class = 'yearmon')")
    assert pcakm.kmeans(found, 2).centers.columns.tolist() == ["a"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("d <- cbind(d, d)", "'a' is repeated"),
        ("d$z <- d", "'z' is of class data.frame"),
        ("d$z <- as.POSIXlt(Sys.time() + 1:3)", "'z' is of class POSIXlt"),
    ],
)
def test_the_rest_is_refused_by_name(with_column, code, message):
    with pytest.raises(InputError, match=message):
        with_column(code)
