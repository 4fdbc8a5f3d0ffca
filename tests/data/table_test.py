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
    "UTF-16BE": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "the csv module on Windows": CLEAN.replace("\n", "\r\r\n"),
    "Windows-1252": ("größe,°C,€\n" + CLEAN + "\x1a").encode("cp1252"),
    "header": "x,y 2,z (m/s)\n" + CLEAN,
    "header over two lines": '"a ""b""\n1,2,3",c,d\n' + CLEAN,
    "titles": "Results; run 7\nExported,2024-03-01,\n2024-03-01\n,,\nx,y,z\n" + CLEAN,
    "title with a comma": "Results, run 7\n" + CLEAN,
    "title over tabs": "Results, run 7\n" + CLEAN.replace(",", "\t"),
    "title with a year": "Report for 2024\nx y z\n-----\n" + CLEAN.replace(",", " "),
    "blank rows": "\n1.5,-2,3000\n,,\n  \n4,0.25,6\n,,,\n\n",
    "comments": "# a, b; c\n1.5,-2,3000 # first\n  #2,3,4\n4,0.25,6\n",
    "a banner": "#########\n# a \"run\n#########\n#X,Y,Z\n1.5,-2,3000\n#NOTE\n4,0.25,6\n",
    "a quote in a title": '"Big" run\nof 5" pipes\n' + CLEAN,
    "details above a header": "Author,Ann,Lee\n\nRows,2,\nx,y,z\n" + CLEAN,
    "pandas' index": ",a,b,c\n7,1.5,-2,3000\n9,4,0.25,6\n",
    "pandas' index and numbered columns": ",0,1,2\n0,1.5,-2,3000\n1,4,0.25,6\n",
    "pandas' index, saved twice": "Unnamed: 0,a,b,c\n0,1.5,-2,3000\n1,4,0.25,6\n",
    "labels under years": ",2020,2021,2022\nnorth,1.5,-2,3000\nsouth,4,0.25,6\n",
    "R's write.csv": '"","a","b","c"\n"1",1.5,-2,3000\n"2",4,0.25,6\n',
    "R's write.csv2": '"";"a";"b";"c"\n"x";1,5;-2;3000\n"y";4;0,25;6\n',
    "R's write.table": '"a" "b" "c"\n"1" 1.5 -2 3000\n"2" 4 0.25 6\n',
    "R's write.table with tabs and no quotes": "a\tb\tc\n1\t1.5\t-2\t3000\n2\t4\t0.25\t6\n",
    "R's write.table with names and no quotes": "a b c\nx 1.5 -2 3000\ny 4 0.25 6\n",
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

REFUSED: list[tuple[str | bytes, str, str]] = [
    ("1,2\n3,x\n", "row 2, column 2", "`x` is not a number"),
    ("1,2x\n3,4\n", "row 1, column 2", "2x"),
    ("N/A,N/A\n3,4\n", "row 1, column 1", "N/A"),
    ("a,b\n1,oops\n3,4\n", "row 2, column 2", "oops"),
    ("a\n$5\n6\n", "row 2, column 1", "$5"),
    ("1\n#N/A\n3\n", "row 2, column 1", "#N/A"),
    ("#DIV/0!\n3\n", "row 1, column 1", "#DIV/0!"),
    ("a,b,c\n1,2\n4,5\n", "row 2, column 3", "ends"),
    ("1,2,3\r\n\r\n4,5\r\n", "row 3, column 3", "ends"),
    ("1,2\n3,4,5\n", "row 1, column 3", "ends"),
    ("a,b\n1,2\n3,4,5\n", "row 3, column 3", "beyond"),
    ("a,b\nfoo,bar\n1,2\n", "row 2, column 1", "rows=3-"),
    ("a,b\n<LOD,<LOD\n1,2\n", "row 2, column 1", "<LOD"),
    ("a,b\nnote,\n1,2\n", "row 2, column 1", "note"),
    ("BLQ,BLQ\n1,2\n", "row 1, column 1", "BLQ"),
    ("<LOD\n1\n2\n", "row 1, column 1", "<LOD"),
    ("v\nabsent\n1\n", "row 2, column 1", "absent"),
    ("NA\n1\n", "row 1, column 1", "rows=1-"),
    ("id,2023,2024\n1,2,3\n", "row 1, column 1", "rows=2-"),
    (",2023,2024\n0,2,3\n", "row 1, column 1", "row labels"),
    ("0,1\n7,8\n", "row 1, column 1", "pandas"),
    ("0\n0.5\n1.0\n", "row 1, column 1", "pandas"),
    ("a b\n1 1.5 2\n2 3 4\n", "row 2, column 1", "columns=2-"),
    ("a\tb\n7\t1.5\t2\n", "row 2, column 1", "columns=2-"),
    (b"1,2\n3,4\xa0000\n", "row 2, column 2", "not UTF-8"),
    (CLEAN.encode("utf-16-le"), "row 1", "byte-order mark"),
    (CLEAN.encode("utf-16") + b"\x00\xd8\n\x00", "byte 44", "UTF-16"),
    ("1,2\n3,4\nTotal,6\n", "row 3, column 1", "Total"),
    ("name,age\nada,36\n", "row 2, column 1", "ada"),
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

NAN = np.nan
WITH_GAPS: list[tuple[str, list[list[float]]]] = [
    ("1,2,3\n4,,6\n", [[1, 2, 3], [4, NAN, 6]]),
    ("1,,3\n", [[1, NAN, 3]]),
    (",2,3\n", [[NAN, 2, 3]]),
    (",2,\n4,5,6\n", [[NAN, 2, NAN], [4, 5, 6]]),
    (",2,3\n4,5,\n", [[NAN, 2, 3], [4, 5, NAN]]),
    ("1\t\t3\n4\t5\t\n", [[1, NAN, 3], [4, 5, NAN]]),
    ("a,b,c\n1,,\n4,,\n", [[1, NAN, NAN], [4, NAN, NAN]]),
    ('"a" "b"\n"1" NA NA\n"2" 3 NA\n', [[NAN, NAN], [3, NAN]]),
    (",v\n0,\n1,2.5\n", [[NAN], [2.5]]),
    ('""\n1\n""\n', [[NAN], [1], [NAN]]),
]

# As spreadsheets spell them in several languages.
SPREADSHEET_ERRORS = ["#N/A", "#NOM?", "#N/B", "#NV", "#####", "#¡VALOR!", "#ДЕЛ/0!", "#HIÁNYZIK",
                      "#名前?", "#DIV/0!", "Err:502"]

WAYS_OUT: list[tuple[str, str, list[list[float]]]] = [
    ("0,1\n7,8\n", "rows=1-", [[0, 1], [7, 8]]),
    ("0,1\n7,8\n", "rows=2-", [[7, 8]]),
    ("0,1\n7,8\n", "1,0", [[8, 7]]),
    ("a,b\nm,s\n1,2\n3,4\nTotal,6\n", "rows=3-4", [[1, 2], [3, 4]]),
    (",a\n0,1\n1,2\n2,3\n", "rows=4", [[3]]),
    (",2023,2024\n0,2,3\n", "rows=2-", [[2, 3]]),
    (",a\n7,1\n", "columns=1-", [[7, 1]]),
    ("name,age,x\nada,36,1\n", "columns=3,columns=2", [[1, 36]]),
    ("v\n<LOD\n#N/B\n2\n", "missing=<LOD,missing=#N/B", [[NAN], [NAN], [2]]),
    ("1,-999\n", "missing=-999", [[1, NAN]]),
    ("1.234;5\n", "decimal=point", [[1.234, 5]]),
    ("1.234;5\n", "decimal=comma", [[1234, 5]]),
    ("x\n1,5\n2,5\n", "separator=none", [[1.5], [2.5]]),
    ("1\n#TODO\n2\n", "comments=yes", [[1], [2]]),
    ("id,v\n#1001,2\n#1002,3\n", "v,comments=no", [[2], [3]]),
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

    def test_an_empty_cell_is_nan(self) -> None:
        for contents, numbers in WITH_GAPS:
            with self.subTest(contents):
                self.write("a.csv", contents)
                self.expect_equal(self.load("f32, H, W", "a.csv"), numbers)
        self.write("a.csv", "1,2\n3,\n")
        self.expect_refusal("i32, H, W", "a.csv", "row 2, column 2", "empty")

    def test_empty_rows_between_data_get_a_notice(self) -> None:
        self.write("a.csv", "a,b\n,\n1,2\n\n")
        self.assertEqual(self.copy("f32, H, W", "a.csv", "b.npy").stderr, "")
        self.write("a.csv", "1,2\n,\n\n3,4\n")
        self.assertRegex(self.copy("f32, H, W", "a.csv", "b.npy").stderr, "a.csv.* 2 empty rows.* row 2")

    def test_an_error_of_a_spreadsheet_is_never_a_comment(self) -> None:
        for error in SPREADSHEET_ERRORS:
            for contents, place in [(f"{error}\n1\n", "row 1"), (f"a;b\n1;2\n{error};4\n", "row 3"),
                                    (f"1 2\n3 {error}\n", "row 2, column 2")]:
                with self.subTest(contents):
                    self.write("a.csv", contents)
                    self.expect_refusal("f32, H, W", "a.csv", place, error)

    def test_options_settle_what_is_doubtful(self) -> None:
        for contents, options, numbers in WAYS_OUT:
            with self.subTest(contents, options=options):
                self.write("a.csv", contents)
                self.expect_equal(self.load("f64, H, W", f"a.csv:{options}"), numbers)

    def test_a_wrong_option_is_named(self) -> None:
        self.write("a.csv", CLEAN)
        for options, cause in [("rows=0-", "rows=0-"), ("rows=2-1", "from 1"), ("decimal=dot", "point or comma"),
                               ("columns=4", "no column 4"), ("rows=9-", "those rows"), ("x", "no header"),
                               ("x,,y", "comma"), ("x,columns=1", "not both"), ("", "colon")]:
            with self.subTest(options):
                self.assertIn(cause, self.copy("f32, H, W", f"a.csv:{options}", "b.npy", BAD_REQUEST).stderr)

    def test_a_late_number_settles_the_marks_of_those_before(self) -> None:
        self.write("a.csv", "1.234;2\n" * 300 + "1.5;3\n")
        self.expect_equal(self.load("f64, H, W", "a.csv"), [[1.234, 2]] * 300 + [[1.5, 3]])
        self.write("a.txt", "1.234\n1.234.567\n")
        self.expect_equal(self.load("i32, N", "a.txt"), [1234, 1234567])

    def test_one_axis_is_a_row_or_a_column(self) -> None:
        for contents in ("1,2,3", "x\n1\n2\n3\n", "1 2 3\n", "a,b,c\n1,2,3\n", "x;\n1,0;\n2,0;\n3,0;\n"):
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
        moderate = self.random.normal(size=20_000) * 10.0 ** self.random.integers(-12, 30, 20_000)
        numbers = np.concatenate([anything, short, moderate, [np.nan, -np.inf, 5e-324, -0.0]]).reshape(-1, 4)
        self.write("a.csv", "\n".join(",".join(map(repr, row)) for row in numbers.tolist()))
        self.expect_equal(self.load("f64, H, W", "a.csv"), numbers)
        for name, separator in [("b.csv", ","), ("b.tsv", "\t"), ("b.txt", " "), ("b.dat", " ")]:
            self.copy("f64, H, W", "a.csv", name)
            self.expect_equal(np.loadtxt(self.folder / name, delimiter=separator), numbers)
            self.expect_equal(self.load("f64, H, W", name), numbers)

    def test_a_number_halfway_between_two_floats_goes_to_the_even_one(self) -> None:
        cells = ["9007199254740993", "9007199254740995", "4503599627370496.5", "4503599627370497.5",
                 "4503599627370496.501", "9007199254740993.0000000000000000001"]
        self.write("a.csv", "\n".join(cells))
        self.expect_equal(self.load("f64, N", "a.csv"), [float(cell) for cell in cells])

    def test_three_axes_are_refused_before_the_run(self) -> None:
        source = 'fn main(a out Array<f32, 2, 2, 2>)\n    println("ran")\n    a[0] = 1.0\n'
        result = self.program(source, "a=a.csv", BAD_REQUEST)
        self.assertIn(".npy", result.stderr)
        self.assertEqual(result.stdout, "")
