"""Prints what headless LibreOffice computes for formulas.txt and for random formulas, filled down beside table.csv.

Its arguments are a seed and the number of random formulas. libreoffice.json is its output for `1 150`.
"""

import csv
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).parent
OF_ONE = "ABS SIGN INT SQRT LN EXP SIN COS ATAN TANH FISHER NOT NORMSDIST ISERROR ISNUMBER ISBLANK".split()
OF_LISTS = "SUM AVERAGE MIN MAX COUNT COUNTA SUMSQ PRODUCT VAR STDEVP DEVSQ MEDIAN AND OR".split()
OF_PAIRS = "SLOPE INTERCEPT CORREL COVAR RSQ SUMPRODUCT".split()
Answer = float | str | dict[str, str]


def random_range(ends: str) -> str:
    return ends.format(random.choice("ABBCCDE"))


def random_formula(depth: int) -> str:
    def part() -> str:
        return random_formula(depth - random.randint(1, 2))

    if depth <= 0:
        return random.choice([f"{random.choice('ABBBCCDFG')}{random.randint(1, 3)}"] * 3 + ["2", "0.5", "$B$4"])
    ends = random.choice(["{0}1:{0}4", "${0}$1:{0}1", "{0}2:${0}$9", "${0}$2:${0}$11", "{0}3:{0}20"])
    choices = [
        lambda: f"{part()}{random.choice(['+', '-', '*', '/', '<', '>=', '=', '*-'])}{part()}",
        lambda: f"({part()}){random.choice('+-*/')}({part()})",
        lambda: f"{random.choice(OF_ONE)}({part()})",
        lambda: f"{random.choice(['IFERROR', 'ROUND', 'POWER'])}({part()},{random.randint(0, 3)})",
        lambda: f"IF({part()},{part()},{part()})",
        lambda: f"{random.choice(OF_LISTS)}({random_range(ends)}{random.choice(['', '', f',({part()})+1'])})",
        lambda: f"{random.choice(OF_PAIRS)}({random_range(ends)},{random_range(ends)})",
    ]
    return random.choice(choices)()


def filled_down(formula: str, rows: int) -> str:
    return re.sub(r"(?<![A-Z0-9.])([A-I])(\d+)\b", lambda found: f"{found[1]}{int(found[2]) + rows}", formula)


def answers_in(row: ElementTree.Element) -> list[Answer]:
    answers: list[Answer] = []
    for cell in row:
        given = {name.rpartition("}")[2]: value for name, value in cell.attrib.items()}
        text = "".join(part.text or "" for part in cell)
        number = (
            float(given["value"])
            if "value" in given
            else {"true": 1.0, "false": 0.0}.get(given.get("boolean-value", ""))
        )
        answer: Answer = {"error": text} if given.get("value-type") == "error" else text if number is None else number
        answers += [answer] * int(given.get("number-columns-repeated", 1))
    return answers


def main() -> None:
    random.seed(int(sys.argv[1]))
    listed = [formula for line in (HERE / "formulas.txt").read_text().splitlines() for formula in line.split(" | ")]
    formulas = ["=" + formula for formula in listed + [random_formula(3) for _ in range(int(sys.argv[2]))]]
    table = list(csv.reader((HERE / "table.csv").read_text().splitlines()))
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/sheet.csv", "w") as sheet:
            csv.writer(sheet).writerows(row + [filled_down(f, k) for f in formulas] for k, row in enumerate(table))
        options = "--infilter=CSV:44,34,76,1,,1033,false,false,false,false,false,-1,true"
        command = ["soffice", "--headless", options, "--convert-to", "fods", "sheet.csv"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        rows = ElementTree.parse(f"{folder}/sheet.fods").findall(".//{*}table-row")
    columns = list(zip(*(answers_in(row) for row in rows[: len(table)]), strict=False))[len(table[0]) :]
    lines = (json.dumps(case, separators=(",", ":")) for case in zip(formulas, columns, strict=False))
    print("[" + ",\n".join(lines) + "]")


if __name__ == "__main__":
    main()
