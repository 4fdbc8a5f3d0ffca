"""Columns by name, and tables that pandas and NumPy wrote."""
import numpy as np
import pandas as pd

from harness import BAD_REQUEST, DataTest

SALES = """\
struct Sale
    qty int
    unit_price float

fn main(sales Array<Sale, N>, again out Array<Sale, N>)
    for sale in sales: print(f"{sale.qty}@{sale.unit_price} ")
    again = sales
"""

SAME_SALES = [
    ("qty,unit_price\n4,2.5\n1,3\n", ""),
    ("Unit price;QTY\n2,5;4\n3;1\n", ""),
    ('Sales, March\n\nday,unit_price,note,qty\n'
     '2031-01-05,2.5,"a, ""b""\n# c",4\n#N/A,3,5" disk,1\n', ""),
    ("# unit_price qty\n2.5 4\n3 1\n", ""),
    ('"unit_price" "qty"\n"1" 2.5 4\n"2" 3 1\n', ""),
    ("4,2.5\n1,3\n", ""),
    ("Sales of March\n# the qty comes first\n4,2.5\n1,3\n", ""),
    ("unit_price,qty\n2.5,4\n3,1\n", ":unit_price,qty"),
    ("Preis,Laden,Menge\n2.5,Nord,4\n3,Süd,1\n", ":menge,preis"),
    ("Preis,qty\n2.5,4\n3,1\n", ":Preis,qty"),
    ("a,b,c\n4,2.5,x\n1,3,y\n", ":columns=1-2"),
    ("unit_price,qty\nEUR,-\n2.5,4\n3,1\n", ":rows=3-"),
]

REFUSED_SALES = [
    ("unit_price,amount\n2.5,4\n", "row 1 has no column `qty`, only `unit_price`, `amount`"),
    ("Preis,Menge\n2,4\n", "row 1 has no column `qty`"),
    ("qty,unit_price,qty\n1,2,3\n", "names column 1 too"),
    ("qty,unit_price\n,2.5\n", "row 2, column 1"),
    ("note,qty,unit_price\nbig, 3,4,2.5\n", "row 2, column 4"),
    ("note,qty,unit_price\n4,2.5\n", "row 2, column 3"),
    ("id,qty,unit_price\n#1001,4,2.5\n", "comments=no"),
    ('note,qty,unit_price\n"a"b,4,2.5\n"c",1,3\n', "row 2"),
    ("4,2.5\nqty,unit_price\n1,3\n", "row 2, column 1"),
]


class Columns(DataTest):
    def test_fields_match_the_header(self) -> None:
        for contents, part in SAME_SALES:
            with self.subTest(contents):
                self.write("day.csv", contents)
                result = self.program(SALES, f"sales=day.csv{part} again=b.csv")
                self.assertEqual(result.stdout, "4@2.5 1@3.0 ")

    def test_a_column_that_is_missing_or_has_slipped_is_refused(self) -> None:
        for contents, cause in REFUSED_SALES:
            with self.subTest(contents):
                self.write("day.csv", contents)
                result = self.program(SALES, "sales=day.csv again=b.csv", BAD_REQUEST)
                self.assertIn(cause, result.stderr)

    def test_an_output_of_structs_has_a_header(self) -> None:
        self.write("day.csv", "4,2.5\n")
        for name, separator in [("b.csv", ","), ("b.tsv", "\t"), ("b.txt", " ")]:
            self.program(SALES, f"sales=day.csv again={name}")
            self.assertEqual(pd.read_csv(self.folder / name, sep=separator).to_dict("list"),
                             {"qty": [4], "unit_price": [2.5]})

    def test_a_header_alone_is_an_empty_array(self) -> None:
        self.write("day.csv", "unit_price,qty\n")
        self.assertEqual(self.program(SALES, "sales=day.csv again=b.csv").stdout, "")
        self.assertEqual(self.read("b.csv"), b"qty,unit_price\n")

    def test_the_numbers_of_a_nested_field_have_names_too(self) -> None:
        source = ("struct Body\n    at Vec2<f32>\n    mass f32\n"
                  "fn main(a Array<Body, N>, b out Array<Body, N>)\n    b = a\n")
        self.write("a.csv", "mass,at_y,At.X\n3,2,1\n")
        self.program(source, "a=a.csv b=b.csv")
        self.assertEqual(self.read("b.csv"), b"at.x,at.y,mass\n1.0,2.0,3.0\n")

    def test_one_column_does_not_serve_two_nested_fields(self) -> None:
        source = ("struct Body\n    at Vec2<f32>\n    speed Vec2<f32>\n"
                  "fn main(a Array<Body, N>)\n    println()\n")
        self.write("a.csv", "x,y,u,v\n1,2,3,4\n")
        self.assertIn("no column `speed.x`", self.program(source, "a=a.csv", BAD_REQUEST).stderr)

    def test_a_colon_may_be_part_of_a_path(self) -> None:
        self.write("12:30.csv", "a,km/h\n1,2\n")
        self.expect_equal(self.load("f32, N", "12:30.csv"), [1, 2])
        self.expect_equal(self.load("f32, N", "12:30.csv:km/h"), [2])


class OtherTools(DataTest):
    def setUp(self) -> None:
        super().setUp()
        self.numbers = self.random.normal(size=(30, 3))
        self.numbers[[0, 4, 29], [1, 0, 2]] = np.nan
        self.frame = pd.DataFrame(self.numbers, columns=["x", "y", "z"])

    def test_what_pandas_writes(self) -> None:
        dated = self.frame.set_index(pd.date_range("2031-01-01", periods=30))
        ways = [{}, {"index": False}, {"sep": "\t"}, {"sep": ";", "decimal": ","}, {"quoting": 1},
                {"encoding": "utf-16"}, {"encoding": "utf-8-sig"},
                {"index": False, "header": False}]
        for frame in (self.frame, dated, self.frame[::-1]):
            for options in ways:
                with self.subTest(options):
                    frame.to_csv(self.folder / "a.csv", **options)
                    self.expect_equal(self.load("f64, H, W", "a.csv"), frame.to_numpy())

    def test_a_frame_or_a_series_of_a_plain_array(self) -> None:
        pd.DataFrame(self.numbers).to_csv(self.folder / "a.csv")
        self.expect_equal(self.load("f64, H, W", "a.csv"), self.numbers)
        pd.Series(self.numbers[:, 0]).to_csv(self.folder / "a.csv")
        self.expect_equal(self.load("f64, N", "a.csv"), self.numbers[:, 0])
        for plain in (pd.DataFrame(self.numbers), pd.Series(self.numbers[:, 0])):
            plain.to_csv(self.folder / "a.csv", index=False)
            self.expect_refusal("f64, H, W", "a.csv", "rows=2-")
            self.expect_equal(self.load("f64, H, W", "a.csv:rows=2-"),
                              plain.to_numpy().reshape(30, -1))

    def test_a_single_column_keeps_its_gaps(self) -> None:
        for column in self.frame:
            self.frame[column].to_csv(self.folder / "a.csv", index=False)
            self.expect_equal(self.load("f64, N", "a.csv"), self.frame[column])

    def test_columns_among_text(self) -> None:
        self.frame.insert(1, "note", ["a, b", 'say "x"', "two\nlines", "1 2 3", "", "a;b"] * 5)
        self.frame.to_csv(self.folder / "a.csv")
        self.expect_equal(self.load("f64, H, 2", "a.csv:Z,x"), self.numbers[:, [2, 0]])
        self.expect_refusal("f64, H, W", "a.csv", "row 2, column 3", "picks columns")

    def test_what_numpy_writes(self) -> None:
        np.savetxt(self.folder / "a.dat", self.numbers, header="x y z", footer="end")
        self.expect_equal(self.load("f64, H, W", "a.dat"), self.numbers)
        self.expect_equal(self.load("f64, N", "a.dat:y"), self.numbers[:, 1])
        np.savetxt(self.folder / "a.csv", np.arange(6).reshape(2, 3), fmt="%d", delimiter=",")
        self.expect_equal(self.load("i32, H, W", "a.csv"), [[0, 1, 2], [3, 4, 5]])
