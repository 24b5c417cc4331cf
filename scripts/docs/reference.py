#!/usr/bin/python3
"""Writes docs/reference.md and docs/reference/ from the public headers, which libclang parses.

A `///` comment describes the declarations under it, up to the next blank line or comment. A `///<` comment describes
its own line. One that starts with "Internal" keeps its declarations out of the reference. Any other public name that
has no comment is an error.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from clang.cindex import (
    AccessSpecifier,
    Cursor,
    CursorKind,
    Diagnostic,
    Index,
    SourceLocation,
    SourceRange,
    TranslationUnit,
)

ROOT = Path(__file__).resolve().parents[2]
INCLUDE_FOLDERS = sorted(ROOT.glob("*/include"))
WIDTH = 120
NOTICE = "<!-- scripts/docs/reference.py writes this page from the headers. Edit their comments instead. -->"

# Each page's file, title, and headers in order.
PAGES = {
    "launches": ("Launches", "parallel_for range options batch event kernel"),
    "data": ("Data", "view view2 view3 buffer host_span device_span copy table array"),
    "language": ("The kernel language", "var operators control choice atomics random debug detail/hints"),
    "maths": ("Maths", "maths"),
    "types": ("Structs, vectors and other types", "structs detail/array_member vec vec_maths complex half"),
    "teams": ("Teams", "teams team team_memory"),
    "algorithms": ("Reductions, scans and sorts", "parallel_reduce folds algorithms"),
    "opencl": ("Kernels in OpenCL C", "opencl_kernel"),
    "reports": ("Reports and errors", "report characteristics profile error"),
    "machine": ("The machine", "machine platform cache mpi"),
}

INTRODUCTION = """\
These pages list every public name. `<yoke/yoke.hpp>` declares them all in the namespace `yoke`, except those of
`<yoke/complex.hpp>` and `<yoke/mpi.hpp>`. If you are new to Yoke, read [the tutorial](tutorial.md) first.

The declarations are shortened. They have no `requires` clauses, and none of the last parameters by which Yoke learns
the caller's source line. These words in them stand for kinds of argument:

| Word | What to pass |
|---|---|
| `value` | A number, plain or traced |
| `integer`, `subscript` | An integer, plain or traced |
| `element_type`, `kernel_value` | A number or [another type that kernels can hold](structs.md) |
| `statement` | A lambda that returns nothing |
| `range_or_count` | A `range`, a `range2`, a `range3`, or a count of items from 0 |
| `traced` | A traced number |
| `narrow` | A half or a bfloat16, plain or traced |
| `compound`, `listed_struct` | A struct, a vec or the like; a struct that has a `YOKE_STRUCT` |
| `lazy_value` | A lambda that returns a number |
| `viewable`, `writable` | A view, a buffer or a contiguous container |
| `literal` | A string literal |
"""

# What a user would call the types that exist to convert an argument.
PLAINER = {
    r" : (public )?detail::.*": "",
    r"statement<detail::counter<First, Last>&>": "statement",
    r"detail::(left_side|choice_condition)": "boolean",
    r"detail::(first|wider|compound)_choice<.*?>&": "A&",
    r"detail::traced_t<T>": "var<T>",
    r"detail::complex_for<A, B>|detail::foreign_local|detail::member_iterator<.*?>": "auto",
    r"detail::builtin_fold<.*?>|detail::extremes::\w+(?= m)": "auto",
    r"detail::viewed_element<Target>": "element_of<Target>",
    r"(, )?(const )?detail::(site|open_effect|choice_end)&* \w+ = (\{\}|[\w:]+\(\))": "",
    r"\[\[nodiscard\]\] |\binline |\bdetail::| = default": "",
}

CLASSES = {
    CursorKind.CLASS_DECL,
    CursorKind.STRUCT_DECL,
    CursorKind.CLASS_TEMPLATE,
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
    CursorKind.ENUM_DECL,
}
FUNCTIONS = {
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.DESTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
}
OTHERS = {
    CursorKind.VAR_DECL,
    CursorKind.FIELD_DECL,
    CursorKind.ENUM_CONSTANT_DECL,
    CursorKind.TYPE_ALIAS_DECL,
    CursorKind.TYPE_ALIAS_TEMPLATE_DECL,
    CursorKind.CONCEPT_DECL,
    CursorKind.MACRO_DEFINITION,
}
# Members that mean the same in all C++ need no comment.
CONVENTIONAL = re.compile(r"~.*|operator=|value_type|element_type")


@dataclass
class Declaration:
    name: str
    text: str
    place: str
    needs_comment: bool
    members: list["Group"] | None


@dataclass
class Group:
    """Declarations that share a comment."""

    comment: str
    declarations: list[Declaration] = field(default_factory=list)
    is_trailing: bool = False

    def names(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.declarations))


@cache
def source_of(file: str) -> bytes:
    return Path(file).read_bytes()


@cache
def lines_of(file: str) -> list[str]:
    return source_of(file).decode().splitlines()


def parse_headers() -> Cursor:
    files = {
        str(ROOT / "all.cpp"): "".join(f"#include <{path}>\n" for path in sorted(ROOT.glob("*/include/yoke/*.hpp"))),
        # So that MPI need not be installed.
        str(ROOT / "mpi/include/mpi.h"): "using MPI_Comm = void*;\n#define MPI_COMM_NULL nullptr\n",
    }
    unit = Index.create().parse(
        str(ROOT / "all.cpp"),
        ["-std=c++20", *(f"-I{folder}" for folder in INCLUDE_FOLDERS)],
        list(files.items()),
        TranslationUnit.PARSE_SKIP_FUNCTION_BODIES | TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    if errors := [str(each) for each in unit.diagnostics if each.severity >= Diagnostic.Error]:
        sys.exit("\n".join(errors))
    return unit.cursor


def is_declaration(cursor: Cursor) -> bool:
    """Whether a user could write its name. Forward declarations and deduction guides add none."""
    if cursor.kind in CLASSES:
        return bool(cursor.is_definition())
    return cursor.kind in FUNCTIONS | OTHERS and not cursor.spelling.startswith(("<deduction", "YOKE_DETAIL"))


def has_members(cursor: Cursor) -> bool:
    """A type that is defined on one line is shown as it is."""
    return cursor.kind in CLASSES and cursor.extent.start.line < cursor.extent.end.line


def public_cursors(scope: Cursor, prefix: str = "") -> Iterator[tuple[str, Cursor]]:
    """The declarations of Yoke's headers outside `detail`, each with its namespace within `yoke`."""
    for cursor in scope.get_children():
        file = cursor.location.file
        if file is None or not file.name.startswith(str(ROOT)) or not file.name.endswith(".hpp"):
            continue
        if cursor.kind in (CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC):
            if cursor.spelling not in ("detail", "std"):
                yield from public_cursors(cursor, "" if cursor.spelling in ("yoke", "") else f"{cursor.spelling}::")
        elif is_declaration(cursor) and not (cursor.semantic_parent and cursor.semantic_parent.spelling == "detail"):
            yield prefix, cursor


def extent_of(cursor: Cursor) -> SourceRange:
    """libclang gives no start for a function with `auto` parameters, so its line stands in."""
    if cursor.extent.start.file is not None:
        return cursor.extent
    unit, file, line = cursor.translation_unit, cursor.location.file, cursor.location.line
    end = SourceLocation.from_offset(unit, file, source_of(file.name).index(b"}\n", cursor.location.offset))
    return SourceRange.from_locations(SourceLocation.from_position(unit, file, line, 1), end)


def head_of(cursor: Cursor) -> str:
    """The declaration's source, up to its body or its members' initialisers."""
    extent = extent_of(cursor)
    start, end = extent.start.offset, extent.end.offset
    source = source_of(cursor.location.file.name)
    if cursor.kind == CursorKind.MACRO_DEFINITION:
        return "#define " + source[start : source.index(b")", start) + 1].decode()
    if has_members(cursor) or cursor.kind in FUNCTIONS:
        stops = ("{", ":") if cursor.kind in FUNCTIONS else ("{",)
        depth = 0
        for token in cursor.translation_unit.get_tokens(extent=extent):
            depth += (token.spelling == "(") - (token.spelling == ")")
            if depth == 0 and token.spelling in stops and token.location.offset > cursor.location.offset:
                end = token.location.offset
                break
    return source[start:end].decode()


def shortened(head: str) -> str:
    # clang-format gives a requires clause lines of its own.
    text = re.sub(r"\n( +)requires.*(\n\1 +.*)*|//.*", "", head)
    text = re.sub(r"(?<=[(<]) ", "", " ".join(text.split()))
    for pattern, plainer in PLAINER.items():
        text = re.sub(pattern, plainer, text)
    return text.removesuffix("{}")


def describe(prefix: str, cursor: Cursor) -> Declaration:
    owner = cursor.semantic_parent
    is_member = owner is not None and owner.kind in CLASSES
    text = shortened(head_of(cursor))
    name = cursor.spelling
    members = None
    if has_members(cursor):
        if name == "var" and (specialised := re.search(r"class (var<.*)", text)):
            name = specialised[1]
        members = groups_of(
            ("", each)
            for each in cursor.get_children()
            if is_declaration(each)
            and each.access_specifier not in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED)
        )
    is_conventional = is_member and (CONVENTIONAL.fullmatch(name) or name.split("<")[0] == owner.spelling)
    place = f"{Path(cursor.location.file.name).relative_to(ROOT)}:{cursor.location.line}"
    return Declaration(prefix + name, text, place, not is_conventional, members)


def comment_above(lines: list[str], line: int) -> tuple[str, bool]:
    """The text, and whether a blank line comes before it."""
    found: list[str] = []
    while (text := lines[line - 2].strip()).startswith("//"):
        if text.startswith("///"):
            found.insert(0, text[4:])
        line -= 1
    return "\n".join(found), not text


def groups_of(cursors: Iterable[tuple[str, Cursor]]) -> list[Group]:
    groups: list[Group] = []
    for prefix, cursor in cursors:
        lines = lines_of(cursor.location.file.name)
        first, last = extent_of(cursor).start.line, extent_of(cursor).end.line
        comment, follows_blank = comment_above(lines, first)
        if trailing := lines[last - 1].partition("///< ")[2]:
            groups.append(Group(trailing, is_trailing=True))
        elif comment or follows_blank or not groups or groups[-1].is_trailing:
            groups.append(Group(comment))
        is_noise = cursor.kind in FUNCTIONS and re.search(r"= delete;|~.*= default;", lines[last - 1])
        declared = describe(prefix, cursor)
        if not is_noise and declared.text not in (each.text for each in groups[-1].declarations):
            groups[-1].declarations.append(declared)
    return [group for group in groups if group.declarations and not group.comment.startswith("Internal")]


def uncommented(groups: list[Group]) -> Iterator[str]:
    for group in groups:
        for each in group.declarations:
            if each.needs_comment and not group.comment:
                yield f"{each.place}: {each.name} has no comment. Write one with ///."
            yield from uncommented(each.members or [])


def wrapped(text: str, indent: str) -> list[str]:
    """A declaration's lines. They break after a template's parameters, and then after commas."""
    if len(indent + text) < WIDTH:
        return [indent + text]
    if match := re.match(r"(template <(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>) (.*)", text):
        return [indent + match[1], *wrapped(match[2], indent)]
    glued = re.sub(r"(?<!,) ", "\0", text)
    lines = textwrap.wrap(glued, WIDTH, initial_indent=indent, subsequent_indent=indent + "    ")
    return [line.replace("\0", " ") for line in lines]


def code_of(declared: Declaration, indent: str = "", ending: str = ";") -> list[str]:
    if not declared.members:
        return wrapped(declared.text + ("" if declared.text.startswith("#") else ending), indent)
    lines = wrapped(declared.text + " {", indent)
    inside = indent + "  "
    if re.search(r"(^|> )class ", declared.text):
        lines.append(indent + " public:")
    for number, group in enumerate(declared.members):
        member_ending = "," if declared.text.startswith("enum") else ";"
        code = [line for each in group.declarations for line in code_of(each, inside, member_ending)]
        comment = " ".join(group.comment.split())
        if number > 0 and not (group.is_trailing and declared.members[number - 1].is_trailing):
            lines.append("")
        if group.is_trailing:
            lines += [*code[:-1], f"{code[-1]}  // {comment}"]
        else:
            lines += textwrap.wrap(comment, WIDTH, initial_indent=f"{inside}// ", subsequent_indent=f"{inside}// ")
            lines += code
    return [*lines, indent + "};"]


def prose_of(comment: str) -> str:
    """As Markdown, where a bare < would begin a tag."""
    return re.sub(r"`[^`]*`|[<*]", lambda match: match[0] if len(match[0]) > 1 else "\\" + match[0], comment)


def introduction_of(header: Path) -> str:
    """The plain comment that follows `#pragma once`."""
    match = re.match(r"#pragma once\n\n((?://.*\n)+)", header.read_text())
    return re.sub(r"(?m)^// ?", "", match[1]).strip() if match else ""


def page_of(title: str, headers: dict[Path, list[Group]]) -> str:
    blocks = [NOTICE, f"# {title}", "A part of [the reference](../reference.md)."]
    for header, groups in headers.items():
        if not groups:
            continue
        blocks += [f"## {title_of(header)}", prose_of(introduction_of(header))]
        names: list[str] = []
        for group in groups:
            if not set(group.names()) <= set(names):
                names = group.names()
                blocks.append("### " + ", ".join(f"`{name}`" for name in names))
            code = [line for each in group.declarations for line in code_of(each)]
            blocks += [prose_of(group.comment), "\n".join(["```c++", *code, "```"])]
    return "\n\n".join(filter(None, blocks)) + "\n"


def title_of(header: Path) -> str:
    return f"`<{header.as_posix().rpartition('/include/')[2]}>`"


def index_row(file: str, title: str, headers: dict[Path, list[Group]]) -> str:
    names = dict.fromkeys(name for groups in headers.values() for group in groups for name in group.names())
    listed = ", ".join(f"`{name}`" for name in names if not name.startswith("operator"))
    return f"| [{title}](reference/{file}.md) | {listed} |"


def write_pages(by_header: dict[Path, list[Group]]) -> dict[Path, str]:
    """The text of each page. Takes the headers that it uses out of `by_header`."""
    pages = {}
    index = [NOTICE, "", "# Reference", "", INTRODUCTION, "| Page | Names |", "|---|---|"]
    for file, (title, stems) in PAGES.items():
        paths = [path for stem in stems.split() for path in ROOT.glob(f"*/include/yoke/{stem}.hpp")]
        headers = {path: by_header.pop(path, []) for path in paths}
        pages[ROOT / f"docs/reference/{file}.md"] = page_of(title, headers)
        index.append(index_row(file, title, headers))
    return pages | {ROOT / "docs/reference.md": "\n".join(index) + "\n"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is out of date")
    only_checks = parser.parse_args().check

    cursors: dict[Path, list[tuple[str, Cursor]]] = {}
    for prefix, cursor in public_cursors(parse_headers()):
        cursors.setdefault(Path(cursor.location.file.name), []).append((prefix, cursor))
    by_header = {
        header: groups_of(sorted(found, key=lambda each: each[1].location.offset)) for header, found in cursors.items()
    }
    faults = [fault for groups in by_header.values() for fault in uncommented(groups)]
    pages = write_pages(by_header)
    faults += [f"{header.relative_to(ROOT)} is on no page. Add it to PAGES in {__file__}." for header in by_header]
    faults += [f"{path} is no longer made. Delete it." for path in set(ROOT.glob("docs/reference/*")) - set(pages)]
    for path, text in pages.items():
        if not only_checks:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            faults.append(f"{path.relative_to(ROOT)} is out of date. Run scripts/docs/reference.py.")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
