class BrdfError(ValueError):
    """A BRDF, a spectrum or a file of either cannot be used. The message says where and why."""


class LineError(BrdfError):
    """A complaint about one line of a file, on its way to the reader that knows the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line
