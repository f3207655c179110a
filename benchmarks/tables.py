"""Write a measured table into docs/performance.md, so that no figure is typed."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


def publish(name, header, rows):
    """Print the table, and put it between the page's `<!-- name -->` and `<!-- end -->`."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, *rows]]
    table = "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])
    marked = f"<!-- {name} -->\n\n{table}\n\n<!-- end -->"
    print(marked, flush=True)
    place = re.compile(f"<!-- {re.escape(name)} -->.*?<!-- end -->", re.DOTALL)
    PAGE.write_text(place.sub(lambda _: marked, PAGE.read_text()))
