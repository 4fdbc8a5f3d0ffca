"""Tables of text, as people and spreadsheets save them."""
import numpy as np

from harness import BAD_REQUEST, DataTest

CLEAN = "1.5,-2,3000\n4,0.25,6\n"
NUMBERS = [[1.5, -2, 3000], [4, 0.25, 6]]

SAME: dict[str, str | bytes] = {
    "clean": CLEAN,
    "no last newline": CLEAN[:-1],
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": ("größe\tb\tc\r\n" + CLEAN.replace(",", "\t")).encode("utf-16"),
    "UTF-16BE without a BOM": CLEAN.encode("utf-16-be"),
    "Windows-1252": ("größe,°C,€\n" + CLEAN + "\x1a").encode("cp1252"),
    "header": "x,y 2,z (m/s)\n" + CLEAN,
    "header over two lines": '"a ""b""\n1,2,3",c,d\n' + CLEAN,
    "titles": "Results; run 7\nExported,2024-03-01,\n2024-03-01\n,,\nx,y,z\n" + CLEAN,
    "title with a comma": "Results, run 7\n" + CLEAN,
    "title with a year": "Report for 2024\nx y z\n-----\n" + CLEAN.replace(",", " "),
    "blank rows": "\n1.5,-2,3000\n,,\n  \n4,0.25,6\n,,,\n\n",
    "comments": "# a, b; c\n1.5,-2,3000 # first\n  #2,3,4\n4,0.25,6\n",
    "quotes": '"1.5"," -2 ","3000"\n"4", "0.25" ,6\n',
    "spaces": "  1.5   -2 3000 \n4\t0.25\t6\n".replace("\t", " "),
    "padded commas": "1.5 , -2,\t3000\t\n4, 0.25\u00a0, 6\n",
    "tabs": "a b\tc\td\n" + CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "margins": ",1.5,-2,3000,\n,4,0.25,6,\n",
    "an unnamed empty column": "a,,b,c\n1.5,,-2,3000\n4,,0.25,6\n",
    "decimal commas": "a;b;c\n1,5;-2;3000\n4;0,25;6\n",
    "semicolons and points": CLEAN.replace(",", ";"),
    "quoted decimal commas": '"1,5",-2,3000\n4,"0,25",6\n',
    "separator hint": "sep=;\n1,500;-2;3000\n4;0,25;6\n",
    "grouped": '1.500,-2,"3,000.00"\n4,0.25,6\n',
    "grouped with points": "1,5;-2;3.000,0\n4;0,25;6\n",
    "grouped with spaces": "1,5;-2;3\u202f000\n4;0,25;6\n",
    "spellings": "+1.50,\u22122.,3E+3\n4.0D0,.25,006\n",
}

REFUSED: list[tuple[str, str, str]] = [
    ("1,2\n3,x\n", "row 2, column 2", "`x` is not a number"),
    ("1,2x\n3,4\n", "row 1, column 2", "2x"),
    ("N/A,N/A\n3,4\n", "row 1, column 1", "N/A"),
    ("a,b\n1,oops\n3,4\n", "row 2, column 2", "oops"),
    ("a\n$5\n6\n", "row 2, column 1", "$5"),
    ("1\n#N/A\n3\n", "row 2, column 1", "#N/A"),
    ("#DIV/0!\n3\n", "row 1, column 1", "#DIV/0!"),
    ("1,2,3\n4,,6\n", "row 2, column 2", "empty"),
    ("1,,3\n", "row 1, column 2", "empty"),
    (",2,3\n", "row 1, column 1", "empty"),
    ("a,b,c\n1,2\n4,5\n", "row 2, column 3", "empty"),
    ("1,,3\n4,5,6\n", "row 1, column 2", "empty"),
    ("1\t\t3\n4\t5\t\n", "row 1, column 2", "empty"),
    ("a,b,c\n1,,3\n4,,6\n", "row 2, column 2", "empty"),
    ("1,2,3\r\n\r\n4,5\r\n", "row 3, column 3", "empty"),
    ("1,2\n3,4\nTotal,6\n", "row 3, column 1", "Total"),
    ("name,age\nada,36\n", "row 2, column 1", "ada"),
    (",a,b\n0,1.5,2\n1,3,4\n", "row 1, column 1", "row labels"),
    ("a,b\n1,5,2,5\n", "row 1", "names 2 columns"),
    ("1.234;5\n6;7\n", "row 1, column 1", "ambiguous"),
    ("1.234;5,5\n", "row 1, column 1", "ambiguous"),
    ('5,"1,234"\n', "row 1, column 2", "ambiguous"),
    ("1,5;2\n3;4.5\n", "row 2, column 2", "decimal point"),
    ("1,2\n3,01.02.2024\n", "row 2, column 2", "not a number"),
    ("1,2\n3,50%\n", "row 2, column 2", "50%"),
    ('1,2\n3,"4\n5,6\n', "row 2, column 2", "never closed"),
    ("1,2\n3,4\0\0\0", "row 2", "zero byte"),
    ("1,1e39\n", "row 1, column 2", "fit f32"),
    ("1,1e999\n", "row 1, column 2", "fit f32"),
    ("", "", "empty"),
    ("# nothing\n", "", "no numbers"),
    ("PK\x03\x04", "", ".xlsx"),
]


class Tables(DataTest):
    def test_every_way_of_saving_gives_the_same_numbers(self) -> None:
        for name, contents in SAME.items():
            with self.subTest(name):
                self.write("a.csv", contents)
                self.expect_equal(self.load("f32, H, W", "a.csv"), NUMBERS)

    def test_what_is_doubtful_is_refused_with_its_place(self) -> None:
        for contents, place, cause in REFUSED:
            with self.subTest(contents):
                self.write("a.csv", contents)
                self.expect_refusal("f32, H, W", "a.csv", place, cause)

    def test_one_axis_is_a_row_or_a_column(self) -> None:
        for contents in ("1,2,3", "x\n1\n2\n3\n", "1 2 3\n", "x;\n1,0;\n2,0;\n3,0;\n"):
            self.write("a.txt", contents)
            self.expect_equal(self.load("i32, N", "a.txt"), [1, 2, 3])
        self.write("a.txt", "1,5\n2,5\n")
        self.expect_refusal("f32, N", "a.txt", "2 rows of 2 columns", "decimal")

    def test_integers_are_exact(self) -> None:
        self.write("a.csv", "9007199254740993,-9223372036854775808,1.20e2,-0,TRUE")
        self.expect_equal(self.load("i64, N", "a.csv"), [2**53 + 1, -(2**63), 120, 0, 1])
        for cell, cause in [("1.0000000000000000001", "whole"), ("9223372036854775808", "fit"), ("nan", "whole")]:
            self.write("a.csv", f"1,{cell}")
            self.expect_refusal("i64, N", "a.csv", "row 1, column 2", cause)

    def test_floats_are_read_and_written_exactly(self) -> None:
        anything = np.frombuffer(self.random.bytes(8 * 996), "f8")
        short = self.random.integers(0, 10**6, 1000) / 10.0 ** self.random.integers(0, 9, 1000)
        numbers = np.concatenate([anything, short, [np.nan, -np.inf, 5e-324, -0.0]]).reshape(-1, 4)
        self.write("a.csv", "\n".join(",".join(map(repr, row)) for row in numbers.tolist()))
        self.expect_equal(self.load("f64, H, W", "a.csv"), numbers)
        for name, separator in [("b.csv", ","), ("b.tsv", "\t"), ("b.txt", " ")]:
            self.copy("f64, H, W", "a.csv", name)
            self.expect_equal(np.loadtxt(self.folder / name, delimiter=separator), numbers)
            self.expect_equal(self.load("f64, H, W", name), numbers)

    def test_three_axes_are_refused_before_the_run(self) -> None:
        source = 'fn main(a out Array<f32, 2, 2, 2>)\n    println("ran")\n'
        result = self.program(source, "a=a.csv", BAD_REQUEST)
        self.assertIn(".npy", result.stderr)
        self.assertEqual(result.stdout, "")
