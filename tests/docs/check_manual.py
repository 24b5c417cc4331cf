"""Checks what the manual quotes: its errors, the tutorial's code, and its links. tests/CMakeLists.txt runs it."""

import os
import re
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


@dataclass
class Example:
    code: str
    message: str  # Empty if the code is right.


def examples_in(text: str) -> list[Example]:
    """The C++ blocks. A mistake is one that a block of text follows."""
    return [Example(*found) for found in re.findall(r"(?s)```c\+\+\n(.*?)```\n(?:\n```text\n(.*?)```)?", text)]


def pattern_of(message: str) -> str:
    """Lines may be broken anywhere, and `...` stands for any text."""
    return r"\s+".join("(?s:.*)" if word == "..." else re.escape(word) for word in message.split())


def run(command: list[str], variables: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    environment = os.environ | (variables or {})
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


class Errors(unittest.TestCase):
    """Needs the compiler in CXX, and the path of libyoke in YOKE_LIBRARY."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        start, self.at_compile_time, self.at_run_time = re.split(
            r"(?m)^## ", (ROOT / "docs/errors.md").read_text("utf-8"), maxsplit=2
        )
        self.declarations = examples_in(start)[0].code

    def compile(self, examples: list[Example], *options: str) -> subprocess.CompletedProcess[str]:
        """Makes a program that runs the example whose number it is given, and prints any error of Yoke's."""
        cases = "".join(
            f'case {number}: {{\n#line 1 "demo.cpp"\n{each.code}}} break;\n' for number, each in enumerate(examples)
        )
        (self.folder / "errors.cpp").write_text(
            "".join(f"#include <{header}>\n" for header in ("cmath", "iostream", "numeric", "yoke/yoke.hpp"))
            + f"int main(int, char** arguments) try {{\n{self.declarations}"
            + f"switch (std::stoi(arguments[1])) {{\n{cases}}}\n"
            + "} catch (const yoke::error& failure) {\nstd::cout << failure.what();\nreturn 1;\n}\n"
        )
        includes = [f"-I{folder}" for folder in ROOT.glob("*/include")]
        return run([os.environ["CXX"], "-std=c++20", *includes, str(self.folder / "errors.cpp"), *options])

    def test_the_compilers_first_error_is_the_one_quoted(self) -> None:
        mistakes = [each for each in examples_in(self.at_compile_time) if each.message]
        self.assertTrue(mistakes)
        for each in mistakes:
            with self.subTest(each.code):
                said = self.compile([each], "-fsyntax-only").stdout
                self.assertRegex(said.partition("error:")[2].partition("\n")[0], pattern_of(each.message))

    def test_mistakes_give_their_messages_and_remedies_run(self) -> None:
        examples = [each for each in examples_in(self.at_compile_time) if not each.message]
        examples += examples_in(self.at_run_time)
        self.assertTrue(any(each.message for each in examples))
        library, program = Path(os.environ["YOKE_LIBRARY"]), str(self.folder / "errors")
        built = self.compile(examples, str(library), f"-Wl,-rpath,{library.parent}", "-o", program)
        self.assertEqual(built.returncode, 0, built.stdout)
        for number, each in enumerate(examples):
            with self.subTest(each.code):
                ran = run([program, str(number)], dict(re.findall(r"(YOKE_\w+)=(\w+)", each.code)))
                if each.message:
                    self.assertRegex(ran.stdout, rf"^{pattern_of(each.message)}\s*$")
                else:
                    self.assertEqual(ran.returncode, 0, ran.stdout)


class Text(unittest.TestCase):
    def test_the_tutorial_quotes_its_program(self) -> None:
        program = (ROOT / "examples/plate.cpp").read_text("utf-8")
        examples = examples_in((ROOT / "docs/tutorial.md").read_text("utf-8"))
        self.assertTrue(examples)
        self.assertEqual([each.code for each in examples if each.code not in program], [])

    def test_every_link_leads_to_a_file_and_a_heading(self) -> None:
        def prose_of(page: Path) -> str:
            return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))

        def anchors_of(page: Path) -> list[str]:
            titles = re.findall(r"(?m)^#+ (.*)", prose_of(page))
            return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]

        broken = []
        for page in PAGES:
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
                target = page.parent / file if file else page
                if not target.exists() or (anchor and anchor not in anchors_of(target)):
                    broken.append(f"{page.relative_to(ROOT)}: {file}#{anchor}")
        self.assertEqual(broken, [])


if __name__ == "__main__":
    unittest.main()
