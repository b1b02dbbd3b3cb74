"""What every analysis returns: data that can print itself, and write plots, CSV and one self-contained page."""

import base64
import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from raytracer.assets.outputs import writing_folder
from raytracer.assets.reading import printable
from raytracer.rendering.interrupts import held_interrupts

MAX_ROWS_SHOWN = 200
# A spreadsheet runs a cell that starts like a formula. One that expects another separator than the comma misses our
# quotes, so for it a cell can also start inside a name.
_OTHER_SEPARATOR = r"[;\t\r\n]"
_FORMULA_START = re.compile(rf'(?:^|(?<={_OTHER_SEPARATOR}))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])|^(?= *[\t\r])')
_SLIDE = "this.parentNode.querySelectorAll('figure').forEach((each, index) => each.hidden = index != this.value)"
_STYLE = """
.raytracer{font:15px/1.5 system-ui,sans-serif;color:#1a1a1a;background:#fff;max-width:62rem;margin:auto;padding:1rem}
.raytracer h1{font-size:1.6rem;margin:.4rem 0}.raytracer h2{font-size:1.15rem;margin:1.8rem 0 .4rem}
.raytracer p{margin:.4rem 0;overflow-wrap:anywhere}
.raytracer img{max-width:100%;display:block;margin:.8rem 0}
.raytracer .slides input{width:min(100%,25rem)}.raytracer figure{margin:0;overflow-wrap:anywhere}
.raytracer figure[hidden]{display:none}
.raytracer .lead{padding:.6rem .9rem;border-left:4px solid #0072b2;background:#f1f6fa}
.raytracer .passed{border-color:#009e73;background:#eef8f3}.raytracer .failed{border-color:#d55e00;background:#fdf1e8}
.raytracer .table{overflow-x:auto}.raytracer table{border-collapse:collapse;font-variant-numeric:tabular-nums}
.raytracer th,.raytracer td{padding:.15rem .7rem;text-align:right;white-space:nowrap}
.raytracer .text{text-align:left}.raytracer thead{border-block:1px solid #444}
.raytracer tbody{border-bottom:1px solid #444}.raytracer tbody tr:nth-child(even){background:#f6f6f6}
"""


class Table(NamedTuple):
    """The first `labels` columns hold names, and the rest figures."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    labels: int = 1

    def _cells(self, limit: int) -> list[list[str]]:
        shown = [[_shown(cell) for cell in row] for row in (self.columns, *self.rows[:limit])]
        return shown + [["…"] * len(self.columns)] * (len(self.rows) > limit)

    def text(self, limit: int = MAX_ROWS_SHOWN) -> str:
        cells = self._cells(limit)
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        aligned = (
            [cell.ljust(widths[i]) if i < self.labels else cell.rjust(widths[i]) for i, cell in enumerate(row)]
            for row in cells
        )
        return "\n".join("  ".join(row).rstrip() for row in aligned)

    def html(self) -> str:
        def line(row: list[str], tag: str) -> str:
            kinds = [' class="text"'] * self.labels + [""] * len(row)
            return "<tr>" + "".join(f"<{tag}{kinds[i]}>{escape(cell)}</{tag}>" for i, cell in enumerate(row)) + "</tr>"

        head, *body = self._cells(MAX_ROWS_SHOWN)
        rows = "\n".join(line(row, "td") for row in body)
        return f'<div class="table"><table><thead>{line(head, "th")}</thead><tbody>{rows}</tbody></table></div>'

    def csv(self) -> str:
        written = io.StringIO()
        writer = csv.writer(written, lineterminator="\n")
        quoting_writer = csv.writer(written, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        for row in (self.columns, *self.rows):
            cells = [_FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell for cell in row]
            may_split = any(isinstance(cell, str) and re.search(_OTHER_SEPARATOR, cell) for cell in cells)
            (quoting_writer if may_split else writer).writerow(cells)
        return written.getvalue()


def _shown(cell: Any) -> str:
    text = "–" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell)
    return printable(text)


class Section(NamedTuple):
    heading: str
    remarks: Sequence[str] = ()
    table: Table | None = None
    pictures: Sequence[str] = ()  # names of PNG or GIF files among the report's own
    explanation: str = ""  # for the page only
    printed: bool = True
    slides: Sequence[tuple[str, str]] = ()  # pictures with their captions, of which a slider shows one


class Report:
    """`str()` is the short table, `save` writes the folder, and Jupyter shows the page."""

    title: str
    passed: bool | None = None

    def headline(self) -> str:
        raise NotImplementedError

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def tables(self) -> dict[str, Table]:
        """The data in full, by the name of its CSV file."""
        raise NotImplementedError

    def plots(self) -> dict[str, Callable[[], Any]]:
        """Calls that each draw a matplotlib figure, by name."""
        return {}

    def attachments(self) -> dict[str, bytes]:
        """Any other files, by name."""
        return {}

    def sources(self) -> set[Path]:
        """The files that its scenes read, which `save` must not replace."""
        scene = getattr(self, "scene", None)
        return scene.files.sources if scene else set()

    def __str__(self) -> str:
        blocks = []
        for section in self.sections():
            lines = [*([section.table.text()] if section.table else []), *map(printable, section.remarks)]
            if lines and section.printed:
                blocks.append("\n".join([printable(section.heading), *lines]))
        return "\n\n".join([*blocks, printable(self.headline())])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline()}>"

    @cached_property
    def _files(self) -> dict[str, bytes]:
        from raytracer.analysis.plotting import drawn

        files = self.attachments()
        for name, plot in self.plots().items():
            files |= {f"{name}.{ending}": content for ending, content in drawn(plot).items()}
        return files

    def _source(self, name: str) -> str:
        return f"data:image/{name[-3:]};base64,{base64.b64encode(self._files[name]).decode()}"

    def _slider(self, slides: Sequence[tuple[str, str]]) -> str:
        figures = (
            f'<figure{" hidden" * bool(index)}><img alt="{escape(caption)}" src="{self._source(name)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
            for index, (name, caption) in enumerate(slides)
        )
        slider = (
            f'<input type="range" aria-label="Frame" min="0" max="{len(slides) - 1}" value="0" autocomplete="off" '
            f'oninput="{_SLIDE}">'
        )
        return f'<div class="slides">{slider}{"".join(figures)}</div>'

    def _repr_html_(self) -> str:
        verdict = {None: "", True: " passed", False: " failed"}[self.passed]
        parts = [f"<h1>{escape(self.title)}</h1>", f'<p class="lead{verdict}">{escape(self.headline())}</p>']
        for section in self.sections():
            parts.append(f"<h2>{escape(section.heading)}</h2>")
            parts += _paragraphs([section.explanation])
            for name in section.pictures:
                is_plot = f"{name[:-4]}.pdf" in self._files  # drawn at print resolution, so shown smaller
                size = f' width="{int.from_bytes(self._files[name][16:20]) * 6 // 10}"' if is_plot else ""
                parts.append(f'<img alt="{escape(section.heading)}"{size} src="{self._source(name)}">')
            parts += [self._slider(section.slides)] if section.slides else []
            parts += [section.table.html()] if section.table else []
            parts += _paragraphs(section.remarks)
        return f'<style>{_STYLE}</style>\n<div class="raytracer">\n' + "\n".join(parts) + "\n</div>"

    def html(self) -> str:
        """A whole page that needs no other file."""
        return (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{escape(self.title)}</title>\n{self._repr_html_()}\n</html>\n"
        )

    def save(self, folder: str | Path) -> Path:
        """Write the page, the plots (PNG and PDF) and the CSV files, or else none of them. Returns the page's path."""
        files = self._files | {f"{name}.csv": table.csv().encode() for name, table in self.tables().items()}
        files["report.html"] = self.html().encode()
        with held_interrupts(), writing_folder(Path(folder), list(files), self.sources()) as scratches:
            for name, content in files.items():
                scratches[name].write_bytes(content)
        return Path(folder, "report.html")


def _paragraphs(texts: Iterable[str]) -> list[str]:
    """Text between backticks becomes code."""
    pieces = (escape(text).split("`") for text in texts if text)
    return [
        "<p>" + "".join(f"<code>{p}</code>" if i % 2 else p for i, p in enumerate(each)) + "</p>" for each in pieces
    ]
