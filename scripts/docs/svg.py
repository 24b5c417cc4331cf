"""What the manual's pictures share. Each has a background of its own, so it can be read on a page of any colour."""

from xml.etree import ElementTree

STYLE = """
.page { fill: #ffffff } text { fill: #1f2328 } line { stroke: #d0d7de }
@media (prefers-color-scheme: dark) { .page { fill: #161b22 } text { fill: #e6edf3 } line { stroke: #3d444d } }
"""
BLUE, ORANGE, PALE_ORANGE, GREY, PALE_GREY = "#2f81d6", "#d9822b", "#edbd8b", "#7d8590", "#b8c0c9"


class Picture:
    def __init__(self, title: str, width: int, height: int) -> None:
        self.root = ElementTree.Element(
            "svg",
            {"font-family": "sans-serif", "font-size": "13"},
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {width} {height}",
            width=str(width),
        )
        self.add("title").text = title
        self.add("style").text = STYLE
        self.add("rect", width=width, height=height, rx=6).set("class", "page")

    def add(self, tag: str, **attributes: float | str) -> ElementTree.Element:
        spelt = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 1):g}"
            for name, value in attributes.items()
        }
        return ElementTree.SubElement(self.root, tag, spelt)

    def text(self, x: float, y: float, words: str, **attributes: float | str) -> None:
        self.add("text", x=x, y=y, **attributes).text = words

    def legend(self, x: float, y: float, colours: dict[str, str]) -> None:
        for name, colour in colours.items():
            self.add("rect", x=x, y=y - 11, width=12, height=12, fill=colour)
            self.text(x + 17, y, name)
            x += 40 + 7 * len(name)

    def __str__(self) -> str:
        ElementTree.indent(self.root, "")
        return ElementTree.tostring(self.root, encoding="unicode") + "\n"
