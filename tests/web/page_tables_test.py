"""That a page reads tables and raw data as `gpuc run` does: the same numbers, or the same words.

It uses the modules of tests/data.
"""
import base64
import json
import re
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import columns_test
import table_test
from browser import BrowserTest
from harness import GPUC, DataTest

Case = tuple[str | bytes, str]  # a file's contents, and its columns and options

GRID = 'fn main(a Array<{}, H, W>)\n    println(f"{{H}} x {{W}}: {{a}}")\n'
LINE = 'fn main(a Array<{}, N>)\n    println(f"{{a}}")\n'
SALES = "struct Sale\n    qty int\n    unit_price float\n" + LINE.format("Sale")
PIECES = ["1", "2", "0", "-3.5", "1,5", "1.234", "1,234.5", "1e3", "NA", "nan", "", "", '"4"',
          '"a,b"', '"', '""', "x", "qty", "unit price", "N/A", "#N/A", "# c", "#7", "---", " 5 ",
          "1'000", "\u00b0C"]


class PageTables(BrowserTest, DataTest):
    def natively(self, name: str, part: str, others: str) -> str:
        words = [GPUC, "run", "p.mi", f"a={name}{part and ':'}{part}", *others.split()]
        result = subprocess.run(words, cwd=self.folder, capture_output=True, check=False)
        # A browser does not say where a decoding failed.
        return re.sub(r" at byte \d+", "", (result.stderr + result.stdout).decode(errors="replace"))

    def expect_same(self, source: str, cases: list[Case], extension: str = "csv",
                    others: str = "") -> None:
        self.write("p.mi", source)
        folder = self.site.folder / str(len(list(self.site.folder.iterdir())))
        self.gpuc("emit", "p.mi", "--to", "web", "-o", str(folder))
        files = []
        for number, (contents, part) in enumerate(cases):
            self.write(name := f"{number}.{extension}", contents)
            files.append([name, base64.b64encode(self.read(name)).decode(), part])
        self.browser.open(self.site.url("blank.html"))
        on_page = self.browser.evaluate(f"""(async () => {{
          const {{ run }} = await import("./{folder.name}/program.js");
          const {{ readFile }} = await import("./{folder.name}/gpuc.js");
          const others = {json.dumps(dict(word.split("=") for word in others.split()))};
          const results = [];
          for (const [name, contents, part] of {json.dumps(files)}) {{
            const file = new File([Uint8Array.from(atob(contents), (c) => c.charCodeAt(0))], name);
            let text = "";
            const print = (line) => (text += `${{line}}\\n`);
            await readFile(file, part)
              .then((a) => run({{ arguments: {{ a, ...others }}, print, log: print }}))
              .catch(print);
            results.push(text);
          }}
          return results;
        }})()""")
        with ThreadPoolExecutor(2) as pool:
            expected = pool.map(lambda file: self.natively(file[0], file[2], others), files)
        for case, found, wanted in zip(cases, on_page, expected, strict=True):
            with self.subTest(case):
                self.assertEqual(found, wanted)

    def test_the_tables_of_the_data_tests(self) -> None:
        plain = [*table_test.SAME.values(), *(case[0] for case in table_test.REFUSED),
                 *(case[0] for case in table_test.WITH_GAPS), "1,2\n,\n\n3,4\n",
                 *(f"a;b\n1;2\n{error};4\n" for error in table_test.SPREADSHEET_ERRORS)]
        wrong = ["rows=0-", "rows=2-1", "decimal=dot", "columns=4", "rows=9-", "x", "x,,y",
                 "x,columns=1"]
        self.expect_same(GRID.format("f32"), [
            *((contents, "") for contents in plain), *(case[:2] for case in table_test.WAYS_OUT),
            *((table_test.CLEAN, part) for part in wrong)])
        self.expect_same(SALES, [*columns_test.SAME_SALES,
                                 *((case[0], "") for case in columns_test.REFUSED_SALES)])

    def test_integers_are_exact(self) -> None:
        cells = ["9007199254740993,-9223372036854775808,1.20e2,-0,TRUE", "1.0000000000000000001",
                 "nan", "9223372036854775808", "inf", "1e99999", "0e99999", "1,5\n2,5\n", "1\nNA\n"]
        self.expect_same(LINE.format("i64"), [(contents, "") for contents in cells])

    def test_tables_of_random_cells(self) -> None:
        def table() -> Case:
            separator, width = self.random.choice(list(",;\t |")), self.random.integers(1, 4)
            rows = [[self.random.choice(PIECES[:4] if self.random.random() < row / 3 else PIECES)
                     for _ in range(width + (self.random.random() < 0.1))] for row in range(4)]
            return "".join(separator.join(row) + "\n" for row in rows), ""

        self.expect_same(GRID.format("f64"), [table() for _ in range(150)])
        self.expect_same(SALES, [table() for _ in range(50)])

    def test_raw_data(self) -> None:
        six = struct.pack("<6h", 1, -2, 3, 4, 5, 600)
        files: list[Case] = [(six, ""), (six[:-1], ""), (b"", ""), (b"\x93NUMPY", ""), (six, "x")]
        self.expect_same(GRID.format("i16"), files[:1], "bin")
        self.expect_same(GRID.format("i16").replace("main(", "main(W int, "), files, "bin", "W=3")
        mixed = "struct Mixed\n    flag u8\n    value f64\n    count int\n"
        self.expect_same(mixed + LINE.format("Mixed"),
                         [(struct.pack("<BdqBdq", 1, 2.5, -3, 4, 5.5, 2**60), "")], "bin")
