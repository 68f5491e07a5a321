"""XML as elements that know their line. A document that declares an entity is refused."""

from collections.abc import Iterator
from xml.parsers import expat

from msgspec import Struct


class Element(Struct):
    tag: str
    line: int
    attributes: dict[str, str]
    children: list["Element"] = []
    text: str = ""

    def all(self, *tags: str) -> Iterator["Element"]:
        """The descendants with one of these tags, in document order."""
        pending = self.children[::-1]
        while pending:
            element = pending.pop()
            pending += element.children[::-1]
            if element.tag in tags:
                yield element

    def get(self, name: str) -> str:
        """An attribute, or else the text of a child."""
        return self.attributes.get(name) or next((child.text for child in self.children if child.tag == name), "")


def parse_xml(text: str) -> Element:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    open_elements = [Element("", 1, {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, parser.CurrentLineNumber, attributes)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def add_text(data: str) -> None:
        if not open_elements[-1].children:
            open_elements[-1].text = (open_elements[-1].text + data).strip()

    def refuse(*_: object) -> None:
        raise ValueError("a manifest declares no entities")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = add_text
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise ValueError(error) from error
    return open_elements[0]
