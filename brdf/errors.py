class BrdfError(ValueError):
    """A BRDF, a spectrum or a file of either cannot be used. The message says where and why."""


class LineError(BrdfError):
    """A complaint about one line of a file, on its way to the reader that knows the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class ParameterError(BrdfError):
    """A complaint about one parameter, whose place a scene can point to."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.name} {self.cause}"


class FormulaError(BrdfError):
    """A formula's text cannot be used. Lines and columns count from 1."""

    def __init__(self, line: int, column: int, cause: str) -> None:
        super().__init__(line, column, cause)
        self.line = line
        self.column = column
        self.cause = cause

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column} of the formula: {self.cause}"
