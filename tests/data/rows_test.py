"""Generated tables in many forms. Each loads whole, and none loads with a spoilt cell."""
import csv
import io
from random import Random

import numpy as np

from harness import DataTest

SEEDS = 150
SPOILT = ["<LOD", "#NOM?", "#N/B", "#####", "N/A", "n.d.", "$5", "5%", "-", "1O", "2024-03-01", "?"]
TITLES = [[], [], ["Results of the second run", ""], ["# made by hand"],
          ["Exported 2031-01-05", "", ""]]


def dress(random: Random, cells: list[list[str]]) -> tuple[str, int]:
    """The file's text, and the line of its first row of data."""
    separator = random.choice(",;\t| ")
    if separator == ";":
        cells = [[cell if cell in SPOILT else cell.replace(".", ",") for cell in row]
                 for row in cells]
    if len(cells[0]) == 1 and separator == ";":
        cells = [row + [""] for row in cells]
    header = [[f"c{k}" if cell else "" for k, cell in enumerate(cells[0])]] * random.randrange(2)
    if header and separator != " " and random.random() < 0.5:
        header, cells = [["", *header[0]]], [[str(k), *row] for k, row in enumerate(cells)]
    text = io.StringIO()
    ending = random.choice(["\n", "\r\n", "\r"])
    titles = random.choice(TITLES) if header else []
    text.write("".join(title + ending for title in titles))
    quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows(header + cells)
    return text.getvalue(), len(titles) + len(header) + 1


class Rows(DataTest):
    def test_no_row_is_dropped_or_invented(self) -> None:
        for seed in range(SEEDS):
            random = Random(seed)
            rows, columns = random.randint(2, 4), random.randint(1, 4)
            numbers = [[random.randint(2, 9999) / random.choice([1, 100]) for _ in range(columns)]
                       for _ in range(rows)]
            cells = [[f"{number:g}" for number in row] for row in numbers]
            spoilt_row = random.choice([None, None, 0, 0, rows - 1])
            if spoilt_row is not None:
                cells[spoilt_row][random.randrange(columns)] = random.choice(SPOILT)
            text, first_line = dress(random, cells)
            self.write("a.csv", text)
            with self.subTest(text, seed=seed):
                if spoilt_row is None:
                    self.expect_equal(self.load("f64, H, W", "a.csv"), np.array(numbers))
                else:
                    self.expect_refusal("f64, H, W", "a.csv", f"row {first_line + spoilt_row},")
