"""Tables, and their places in a page."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column is aligned left, and the others right."""
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def against(value: float, target: float | None, digits: int = 3) -> str:
    """A figure with the most that it should be, marked if it is more."""
    text = f"{value:.{digits}f}"
    if target is None:
        return text
    return f"{text} (≤ {target:g})" if value <= target else f"**{text}, misses {target:g}**"


def with_part(page: str, name: str, text: str) -> str:
    """The page with `text` in place of what stands between a part's two markers."""
    begin, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    if begin not in page or end not in page:
        raise ValueError(f"the page has no markers for the part '{name}'")
    return page[: page.index(begin) + len(begin)] + text + "\n" + page[page.index(end) :]
