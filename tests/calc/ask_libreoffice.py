"""Stores what headless LibreOffice computes for the families of formulas that are named as arguments.

answers/FAMILY.txt has formulas, with " | " or a line end between them. They are filled down beside answers/FAMILY.csv,
or table.csv if there is none, and their results go to answers/FAMILY.json. `basics` also gets random formulas.
"""

import csv
import json
import random
import re
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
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
    text_or_cell = r'"[^"]*"|(?<![A-Z0-9.])([A-Z])(\d+)\b'
    return re.sub(text_or_cell, lambda found: f"{found[1]}{int(found[2]) + rows}" if found[1] else found[0], formula)


def number_in(given: dict[str, str]) -> float | None:
    if "date-value" in given:
        return (datetime.fromisoformat(given["date-value"]) - datetime(1899, 12, 30)) / timedelta(days=1)
    if time := re.fullmatch(r"(-?)PT(\d+)H(\d+)M(.+)S", given.get("time-value", "")):
        return (-1 if time[1] else 1) * (3600 * int(time[2]) + 60 * int(time[3]) + float(time[4])) / 86400
    if "value" in given:
        return float(given["value"])
    return {"true": 1.0, "false": 0.0}.get(given.get("boolean-value", ""))


def answers_in(row: ElementTree.Element) -> list[Answer]:
    answers: list[Answer] = []
    for cell in row:
        given = {name.rpartition("}")[2]: value for name, value in cell.attrib.items()}
        text = "".join(part.text or "" for part in cell)
        number = number_in(given)
        answer: Answer = {"error": text} if given.get("value-type") == "error" else text if number is None else number
        answers += [answer] * int(given.get("number-columns-repeated", 1))
    return answers


def ask(table: list[list[str]], formulas: list[str]) -> list[tuple[Answer, ...]]:
    """The column of each formula."""
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/sheet.csv", "w") as sheet:
            csv.writer(sheet).writerows(row + [filled_down(f, k) for f in formulas] for k, row in enumerate(table))
        options = "--infilter=CSV:44,34,76,1,,1033,false,true,false,false,false,-1,true"
        profile = f"-env:UserInstallation=file://{folder}/profile"
        command = ["soffice", profile, "--headless", options, "--convert-to", "fods", "sheet.csv"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        rows = ElementTree.parse(f"{folder}/sheet.fods").findall(".//{*}table-row")
    return list(zip(*(answers_in(row) for row in rows[: len(table)]), strict=False))[len(table[0]) :]


def shortened(answer: Answer) -> Answer:
    if not isinstance(answer, float):
        return answer
    return int(answer) if answer.is_integer() and abs(answer) < 1e15 else float(f"{answer:.12g}")


def store(family: str) -> None:
    listing = HERE / "answers" / f"{family}.txt"
    listed = [formula for line in listing.read_text().splitlines() if line for formula in line.split(" | ")]
    if family == "basics":
        random.seed(1)
        listed += [random_formula(3) for _ in range(150)]
    formulas = ["=" + formula for formula in listed]
    table = listing.with_suffix(".csv") if listing.with_suffix(".csv").exists() else HERE / "table.csv"
    columns = ask(list(csv.reader(table.read_text().splitlines())), formulas)
    cases = ((formula, list(map(shortened, column))) for formula, column in zip(formulas, columns, strict=False))
    lines = (json.dumps(case, separators=(",", ":")) for case in cases)
    listing.with_suffix(".json").write_text("[" + ",\n".join(lines) + "]\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        store(name)
