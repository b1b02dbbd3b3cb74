"""Read a formula: assignments, then one expression. Python's parser finds its tree, and this reads a fixed subset."""

import ast
import difflib
import math
import re
import unicodedata
import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any, NoReturn

from brdf.errors import FormulaError
from brdf.formulas.graph import Graph, Node, Vector

MAX_LENGTH = 20_000  # characters
MAX_DEPTH = 200  # operations within operations; a sum of n terms is n deep

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "pow", ast.Mod: "%", ast.FloorDiv: "//"}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_OF_ONE_NUMBER = (
    *("sqrt", "cbrt", "exp", "exp2", "expm1", "log2", "log10", "log1p", "erf", "erfc", "gamma", "lgamma"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("abs", "fabs", "floor", "ceil", "trunc", "radians", "degrees"),
)
# The least and the most arguments.
FUNCTIONS: dict[str, tuple[int, float]] = {
    **dict.fromkeys(_OF_ONE_NUMBER, (1, 1)),
    **dict.fromkeys(("dot", "atan2", "pow", "fmod", "copysign"), (2, 2)),
    **dict.fromkeys(("min", "max", "hypot"), (2, math.inf)),
    "log": (1, 2),
}
_C_NAMES = {"abs": "fabs", "gamma": "tgamma"}
_REFUSED: dict[Any, str] = {
    ast.Import | ast.ImportFrom: "a formula cannot import; it has the functions of `math` already",
    ast.Attribute: "a formula has no attributes; write cos(x), not math.cos(x), and dot(L, N), not L.z",
    ast.Subscript: "a formula has no subscripts; for a vector's component write dot(L, X), dot(L, Y) or dot(L, N)",
    ast.For | ast.While | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp: "a formula has no loops",
    ast.If: "a formula has no `if` statement; write `a if test else b`",
    ast.Return: "a formula has no `return`; end it with the expression alone",
    ast.FunctionDef | ast.Lambda | ast.ClassDef: "a formula cannot define functions; assign the value to a name",
    ast.List | ast.Tuple: "a formula has no lists; give a colour as a parameter, and write decimals with a point",
}
_MEANT = {
    "e": "exp(1)",
    "ln": "log",
    "π": "pi",
    "λ": "wavelength",
    "lambda_": "wavelength",
    "arccos": "acos",
    "arcsin": "asin",
    "arctan": "atan",
    "clamp": "min(max(x, low), high)",
    "theta_i": "theta_l",
    "theta_o": "theta_v",
    "theta_r": "theta_v",
    "theta_h": "acos(dot(N, H))",
    "phi_i": "phi_l",
    "phi_o": "phi_v",
    "phi_r": "phi_v",
    "theta_d": "acos(dot(L, H))",
}
_SYNTAX_HINTS = {
    r"\blambda\b": "write `wavelength`, not `lambda`",
    r"(?<![\w.])[\d.]+(?![eE][-+]?\d)[^\W\d]": "to multiply, write *, as in 2 * kd",
    r"^\s": "put a long expression in brackets",
}
GIVEN_NAMES = tuple(Graph().given_names())

Value = Node | Vector


def parse(text: str, parameters: Sequence[str]) -> list[Node]:
    """The nodes that the formula needs, of which the last is f."""
    reader = _Reader(text, parameters)
    return reader.graph.needed_for(reader.read())


class _Reader:
    def __init__(self, text: str, parameters: Sequence[str]) -> None:
        if len(text) > MAX_LENGTH:
            raise FormulaError(1, 1, f"it is past the limit of {MAX_LENGTH:,} characters")
        lines = re.split(r"\r\n?|\n", text.replace("\N{NO-BREAK SPACE}", " "))
        self.margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
        self.lines = [line[self.margin :] for line in lines]
        self.graph = Graph()
        self.names = self.graph.given_names()
        for index, name in enumerate(parameters):  # spelt as the parser spells names
            self.names[unicodedata.normalize("NFKC", name)] = self.graph.input("parameter", index)

    def refuse(self, at: Any, cause: str) -> NoReturn:
        before = self.lines[at.lineno - 1].encode()[: at.col_offset].decode(errors="ignore")
        raise FormulaError(at.lineno, self.margin + len(before) + 1, cause)

    def _statements(self) -> list[ast.stmt]:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse("\n".join(self.lines)).body
        except SyntaxError as error:
            hint = next((f"; {each}" for sign, each in _SYNTAX_HINTS.items() if re.search(sign, error.text or "")), "")
            raise FormulaError(error.lineno or 1, self.margin + (error.offset or 1), error.msg + hint) from None
        except (RecursionError, MemoryError):
            raise FormulaError(1, 1, f"it is nested past the limit of {MAX_DEPTH} levels") from None
        except ValueError as error:
            raise FormulaError(1, 1, str(error)) from None

    def read(self) -> Node:
        statements = self._statements()
        if not statements:
            raise FormulaError(1, 1, "it is empty; write an expression for f, such as `kd / pi`")
        for statement in statements[:-1]:
            self._assign(statement)
        last = statements[-1]
        if not isinstance(last, ast.Expr):
            self._assign(last)
            self.refuse(last, "the last line must be the expression for f, with no `name =` before it")
        if len(statements) > 1 and re.match(r"\+|- ", self.lines[last.lineno - 1]):
            self.refuse(last, "this seems to go on from the line before; put a long expression in brackets")
        return self.number(last.value, 0)

    def _assign(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.Expr):
            self.value(statement.value, 0)
            self.refuse(statement, "only the last line is a bare expression; put a long one in brackets")
        if isinstance(statement, ast.AugAssign) and isinstance(statement.target, ast.Name):
            operation = ast.copy_location(ast.BinOp(statement.target, statement.op, statement.value), statement)
            self.names[statement.target.id] = self.value(operation, 0)
        elif isinstance(statement, ast.Assign):
            for target in statement.targets:
                if not isinstance(target, ast.Name):
                    self._refuse_syntax(target, "assign to one name at a time")
            self.names |= dict.fromkeys((each.id for each in statement.targets), self.value(statement.value, 0))  # type: ignore[attr-defined]
        else:
            self._refuse_syntax(statement, "a formula holds only assignments, and then one expression")

    def _refuse_syntax(self, tree: ast.AST, otherwise: str) -> NoReturn:
        is_target = isinstance(getattr(tree, "ctx", None), ast.Store) and isinstance(tree, ast.Tuple | ast.List)
        causes = (cause for kinds, cause in _REFUSED.items() if isinstance(tree, kinds) and not is_target)
        self.refuse(tree, next(causes, otherwise))

    def number(self, tree: ast.expr, depth: int) -> Node:
        value = self.value(tree, depth)
        if isinstance(value, Vector):
            self.refuse(tree, "this is a vector, where a number is needed; use `dot`, as in dot(N, L)")
        return value

    def value(self, tree: ast.expr, depth: int) -> Value:
        if depth > MAX_DEPTH:
            self.refuse(tree, f"it is nested past the limit of {MAX_DEPTH} levels; assign a part to a name")
        graph = self.graph
        depth = depth + 1
        match tree:
            case ast.Constant(value=int() | float() as number):
                if not abs(number) < 1e300:
                    self.refuse(tree, "this number is too large")
                return graph.constant(float(number))
            case ast.Name(id=name):
                return self.names[name] if name in self.names else self._unknown(tree, name, "name", [*self.names])
            case ast.BinOp():
                return self._operation(tree, depth)
            case ast.UnaryOp(op=ast.UAdd()):
                return self.value(tree.operand, depth)
            case ast.UnaryOp(op=ast.USub()):
                value = self.value(tree.operand, depth)
                if isinstance(value, Vector):
                    return graph.scaled(value, graph.constant(-1), value.is_unit)
                return graph.apply("negative", value)
            case ast.UnaryOp(op=ast.Not()):
                return graph.apply("==", self.number(tree.operand, depth), 0)
            case ast.Compare() if all(type(each) in _COMPARISONS for each in tree.ops):
                sides = [self.number(each, depth) for each in (tree.left, *tree.comparators)]
                tests = [graph.apply(_COMPARISONS[type(op)], *sides[i : i + 2]) for i, op in enumerate(tree.ops)]
                return reduce(lambda a, b: graph.apply("select", a, b, a), tests)
            case ast.BoolOp(op=op):
                terms = [self.number(each, depth) for each in tree.values]
                return reduce(
                    lambda a, b: graph.apply("select", a, *((b, a) if isinstance(op, ast.And) else (a, b))), terms
                )
            case ast.IfExp():
                return graph.apply(
                    "select", *(self.number(each, depth) for each in (tree.test, tree.body, tree.orelse))
                )
            case ast.Call():
                return self._call(tree, depth)
        self._refuse_syntax(tree, "a formula holds only numbers, names, arithmetic, comparisons and calls")

    def _unknown(self, tree: ast.expr, name: str, what: str, known: list[str]) -> NoReturn:
        if what == "name" and name in FUNCTIONS and name != "gamma":
            self.refuse(tree, f"`{name}` is a function; call it, as in {name}(x)")
        if what == "function" and name in self.names:
            self.refuse(tree, f"`{name}` is no function; to multiply, write {name} * (...)")
        name_in_letters = name.replace("θ", "theta").replace("φ", "phi")
        by_lower_case = {each.lower(): each for each in known}
        nearest = difflib.get_close_matches(name_in_letters.lower(), by_lower_case, 1, 0.5)
        meant = _MEANT.get(name_in_letters) or next(map(by_lower_case.get, nearest), None)
        if "·" in name:
            meant = f"dot({name.replace('·', ', ')})"
        listing = "give it in `parameters`" if what == "name" else f"there are {', '.join(sorted(known))}"
        self.refuse(tree, f"unknown {what} `{name}`; " + (f"did you mean `{meant}`?" if meant else listing))

    def _operation(self, tree: ast.BinOp, depth: int) -> Value:
        if type(tree.op) not in _OPERATORS:
            hints = {ast.BitXor: "write ** for a power, not ^", ast.MatMult: "write dot(a, b), not a @ b"}
            self.refuse(tree, hints.get(type(tree.op), "the operators are + - * / ** % and //"))
        graph = self.graph
        operator = _OPERATORS[type(tree.op)]
        left, right = self.value(tree.left, depth), self.value(tree.right, depth)
        if isinstance(left, Node) and isinstance(right, Node):
            if operator not in ("%", "//"):
                return graph.apply(operator, left, right)
            whole = graph.apply("floor", graph.apply("exact /", left, right))
            return whole if operator == "//" else graph.apply("-", left, graph.apply("*", whole, right))
        if isinstance(left, Vector) and isinstance(right, Vector) and operator in ("+", "-"):
            x, y, z = (graph.apply(operator, *pair) for pair in zip(left.components, right.components, strict=True))
            return Vector(x, y, z)
        if isinstance(left, Vector) and isinstance(right, Node) and operator in ("*", "/"):
            return graph.scaled(left, right if operator == "*" else graph.apply("/", 1, right))
        if isinstance(left, Node) and isinstance(right, Vector) and operator == "*":
            return graph.scaled(right, left)
        self.refuse(tree, "vectors can only be added, subtracted and scaled; for their product write dot(a, b)")

    def _call(self, tree: ast.Call, depth: int) -> Node:
        if not isinstance(tree.func, ast.Name):
            self._refuse_syntax(tree.func, "only a function's name can be called; to multiply, write *")
        graph = self.graph
        name = tree.func.id
        if name not in FUNCTIONS:
            self._unknown(tree, name, "function", [*FUNCTIONS])
        least, most = FUNCTIONS[name]
        if tree.keywords or not least <= len(tree.args) <= most:
            count = f"{least}" if least == most else f"{least} or {'more' if most == math.inf else most}"
            self.refuse(tree, f"`{name}` takes {count} argument{'s' * (most > 1)}, without names")
        if name == "dot":
            a, b = (self.value(each, depth) for each in tree.args)
            if not (isinstance(a, Vector) and isinstance(b, Vector)):
                self.refuse(tree.args[isinstance(a, Vector)], "`dot` takes vectors, and this is a number")
            return graph.dot(a, b)
        numbers = [self.number(each, depth) for each in tree.args]
        if name in ("min", "max"):
            return reduce(graph.lesser if name == "min" else graph.greater, numbers)
        if name == "hypot":
            squares = [graph.apply("*", each, each) for each in numbers]
            return graph.apply("sqrt", reduce(lambda a, b: graph.apply("+", a, b), squares))
        if name in ("radians", "degrees"):
            return graph.apply("*", numbers[0], getattr(math, name)(1))
        if name == "log" and len(numbers) == 2:
            return graph.apply("/", *(graph.apply("log", each) for each in numbers))
        return graph.apply(_C_NAMES.get(name, name), *numbers)
