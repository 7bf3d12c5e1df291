import pytest

from mqsrun.errors import InputError

HEADER = """% a comment
@RELATION\tpeople
@attribute 'home town' {'São Paulo', "Lyon, FR"}
@attribute\tgrade\t{1,2}
@attribute size INTEGER
@attribute seen date "yyyy-MM-dd"
@attribute left {0, 1} % 1 is "gone"
@data
"""
ROWS = "'Lyon, FR', 2, 1.5, 2024-01-02, 1\n\n% another\n\"São Paulo\",1,?,2024-01-02,0 % late\n"


def test_arff_gives_what_the_csv_does_with_its_types_declared(load):
    csv = "home town;grade;size;seen;left\nLyon, FR;2;1,5;2024-01-02;1\nSão Paulo;1;;2024-01-02;0\n"
    arff, plain = load(HEADER + ROWS, "t.ARFF"), load(csv, nominal=["grade"])
    assert arff.X.astype(object).equals(plain.X.astype(object)) and arff.y.equals(plain.y)


def test_a_quoted_per_cent_sign_starts_no_comment(load):
    rows = "{3 '5 % up', 4 1}\n{3 'it\\'s 5 %'}\n"
    assert load(HEADER + rows, "t.arff").X["seen"].tolist() == ["5 % up", "it's 5 %"]


def test_options_go_before_the_files_types(load):
    assert load(HEADER + ROWS, "t.arff", numeric=["grade"]).X["grade"].tolist() == [2, 1]


def test_sparse_rows_default_to_zero_and_the_first_level(load):
    dataset = load(HEADER + "{3 x}\n{1 2, 2 7, 3 x, 4 1}\n", "t.arff")
    assert dataset.X.iloc[0, :3].tolist() == ["São Paulo", "1", 0]
    assert dataset.y.tolist() == ["0", "1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + ROWS + "Oslo,1,2,x,1", "line 13, column 'home town': 'Oslo' is not among the de"),
        (HEADER + ROWS + "'Lyon, FR',1,2\n", "line 13: the row does not have one value for each"),
        (HEADER + ROWS + "'Lyon, FR',1,s5,x,1", "line 13, column 'size': 's5' is not a number"),
        (HEADER + ROWS + "'Lyon, FR',1,'1,500',x,1", "line 13, column 'size': '1,500' is not a n"),
        (HEADER + "'Lyon, FR',1,'1 500',x,1", "line 9, column 'size': '1 500' is not a number"),
        (HEADER + "'Lyon, FR',1,'5%',x,1", "line 9, column 'size': '5%' is not a number"),
        (HEADER + "'Lyon, FR,1,5,x,1\n", "line 9: "),
        (HEADER.replace("seen", "size"), "line 6: an attribute's name is repeated"),
        (HEADER.replace("INTEGER", "relational"), "line 5: the type must be"),
        (HEADER.replace("{1,2}", "{}") + ROWS, "t.arff, line"),
        (HEADER + "{1 2, 1 1}\n", "line 9: a sparse row must have pairs"),
        (HEADER + "{5 1}\n", "line 9: a sparse row must have pairs"),
        (HEADER + "{3 x}, {0.5}\n", "line 9: row weights"),
        (HEADER + "{3 '\\0'}\n", "line 9: .* is not a character of text"),
        (HEADER, "a header but no rows"),
        ("a,b\n1,2\n", "not valid ARFF"),
    ],
)
def test_faults_name_the_line(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content, "t.arff")


def test_declared_levels_keep_their_order_even_if_unused(load):
    content = HEADER.replace("{1,2}", "{3,2,1}").replace("{0, 1}", "{1, 2, 0}") + ROWS
    dataset = load(content, "t.arff")
    assert dataset.X["grade"].cat.categories.tolist() == ["3", "2", "1"]
    assert dataset.declared_levels == {"home town", "grade"}
    assert dataset.declared_classes == dataset.X.attrs["declared_classes"] == ("1", "2", "0")
    assert dataset.digest != load(content.replace("1, 2, 0", "0, 1, 2"), "t.arff").digest


def test_what_is_in_quotes_is_kept_exactly(load):
    rows = ["' a '", "''", "'?'", "?", r"'\t\101\\\"'", "'{'", '"NA"']
    content = "@relation r\n@attribute s string\n@attribute c {p,q}\n@data\n"
    dataset = load(content + "".join(f"{row} p\n" for row in rows) + "b q", "t.arff")
    values = dataset.X["s"].astype(object).fillna(0).tolist()
    assert values == [" a ", "", "?", 0, '\tA\\"', "{", "NA", "b"]


def test_keels_inputs_and_outputs(load):
    content = (
        "@relation r\n@attribute c{p,q}\n@attribute x real[0.0,9.0]\n@attribute id integer [1, 2]\n"
        "@inputs x\n@output c\n@data\np, <null>, 1\nq, 2.5, 2\n"
    )
    assert load(content, "t.dat").digest == load(content, format="keel").digest
    dataset = load(content, "t.dat")
    assert (dataset.y.name, dataset.X.fillna(-1).to_dict("list")) == ("c", {"x": [-1, 2.5]})


SHARES = "@relation r\n@attribute c {p,q}\n@attribute n numeric\n@attribute last TYPE\n@data\n"


@pytest.mark.parametrize(
    ("kind", "row", "values"),
    [
        ("{x}", "p,,x", [-1, "x"]),
        ("{x}", "p, 1, % no value", [1, -1]),
        ("{x}", "p,,", [-1, -1]),
        ("{x}", "p,,1,x,", [1, "x"]),  # Weka's reading fits
        ("{x}", "p,1,x%note", [1, "x"]),
        ("{5%,<1%} % shares", "p,1,<1% % note", [1, "<1%"]),
        ("{5,5%}", "p,1,5%", [1, "5%"]),
        ("{5,5%}", "{1 1, 2 5%}", [1, "5%"]),
        ("string", "p,1,50%", [1, "50%"]),
        ("string", "p,1,50 %", [1, "50"]),
    ],
)
def test_empty_cells_and_per_cent_signs(load, kind, row, values):
    content = SHARES.replace("TYPE", kind) + f"{row}\nq,2,?\n"
    dataset = load(content, "t.arff", target="c", numeric=["n"], nominal=["last"])
    assert dataset.X.astype(object).fillna(-1).iloc[0].tolist() == values


def test_a_comment_that_may_be_part_of_a_string_is_refused(load):
    content = SHARES.replace("TYPE", "string") + "p,1,5%off\nq,2,x\n"
    with pytest.raises(InputError, match="line 6: % may start a comment"):
        load(content, "t.arff", target="c")


def test_a_number_has_one_spelling_even_as_a_class_or_a_category(load):
    content = "@relation r\n@attribute x real\n@attribute y real\n@data\n0.50,1.0\n.5,0.0\n"
    dataset = load(content, "t.arff", nominal=["x"])
    assert (dataset.X["x"].tolist(), dataset.y.tolist()) == (["0.5", "0.5"], ["1", "0"])
