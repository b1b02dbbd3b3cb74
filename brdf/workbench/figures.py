"""A figure that shows itself in a notebook, without pyplot or any magic."""

import io

from matplotlib.figure import Figure

DOTS_PER_INCH = 110


class ShownFigure(Figure):
    def _repr_png_(self) -> bytes:
        self.savefig(content := io.BytesIO(), format="png", dpi=DOTS_PER_INCH, bbox_inches="tight")
        return content.getvalue()
