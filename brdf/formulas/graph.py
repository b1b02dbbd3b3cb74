"""A formula as a graph of arithmetic on numbers. Equal terms are one node, and a node comes after its operands."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

# What a node depends on.
LIGHT, COLOUR = 1, 2
INPUTS = {"light": LIGHT, "viewer": 0, "parameter": COLOUR, "wavelength": COLOUR}
_LARGEST_UNROLLED_POWER = 16


@dataclass(frozen=True, eq=False)
class Node:
    """`operation` is "constant", one of `INPUTS`, an operator, "select", "sqrt", "fabs" or a C function's name."""

    operation: str
    operands: tuple["Node", ...]
    value: float  # of a constant; or which component or parameter an input is
    depends_on: int

    def equals(self, number: float) -> bool:
        return self.operation == "constant" and self.value == number


class Vector(NamedTuple):
    x: Node
    y: Node
    z: Node
    is_unit: bool = False

    @property
    def components(self) -> tuple[Node, Node, Node]:
        return self.x, self.y, self.z


@dataclass
class Graph:
    nodes: dict[object, Node] = field(default_factory=dict)
    known: dict[tuple[str, Node], Node] = field(default_factory=dict)  # functions of a node that are there already

    def _node(self, operation: str, operands: tuple[Node, ...], value: float = 0) -> Node:
        depends_on = INPUTS.get(operation, 0)
        for operand in operands:
            depends_on |= operand.depends_on
        return self.nodes.setdefault((operation, operands, value), Node(operation, operands, value, depends_on))

    def constant(self, value: float) -> Node:
        return self._node("constant", (), value)

    def input(self, name: str, index: int = 0) -> Node:
        return self._node(name, (), index)

    def apply(self, operation: str, *operands: Node | float) -> Node:
        nodes = tuple(each if isinstance(each, Node) else self.constant(each) for each in operands)
        if len(nodes) == 1 and (operation, nodes[0]) in self.known:
            return self.known[operation, nodes[0]]
        if operation == "pow" and nodes[1].operation == "constant":
            return self._power(nodes[0], nodes[1].value)
        if operation == "negative" and nodes[0].operation == "constant":
            return self.constant(-nodes[0].value)
        if operation == "/" and nodes[0].depends_on & LIGHT and not nodes[1].depends_on & LIGHT:
            return self.apply("*", nodes[0], self.apply("/", 1, nodes[1]))  # one division then serves every light
        return self._node(operation, nodes)

    def _power(self, base: Node, exponent: float) -> Node:
        if exponent == 0.5:
            return self.apply("sqrt", base)
        if exponent == 1:
            return base
        if exponent % 1 or not 0 < abs(exponent) <= _LARGEST_UNROLLED_POWER:
            return self._node("pow", (base, self.constant(exponent)))
        if exponent < 0:
            return self.apply("/", 1, self._power(base, -exponent))
        return self.apply("*", self._power(base, exponent // 2), self._power(base, exponent - exponent // 2))

    def greater(self, a: Node, b: Node | float) -> Node:
        """As Python's `max`."""
        return self.apply("select", self.apply(">", b, a), b, a)

    def lesser(self, a: Node, b: Node | float) -> Node:
        return self.apply("select", self.apply("<", b, a), b, a)

    def dot(self, a: Vector, b: Vector) -> Node:
        pairs = [(p, q) for p, q in zip(a.components, b.components, strict=True) if not (p.equals(0) or q.equals(0))]
        terms = [p if q.equals(1) else q if p.equals(1) else self.apply("*", p, q) for p, q in pairs]
        total = terms[0] if terms else self.constant(0)
        for term in terms[1:]:
            total = self.apply("+", total, term)
        # Rounding must not take a cosine beyond 1, where `acos` and `sqrt(1 - c**2)` have no value.
        return self.greater(self.lesser(total, 1), -1) if a.is_unit and b.is_unit else total

    def scaled(self, vector: Vector, factor: Node, is_unit: bool = False) -> Vector:
        x, y, z = (self.apply("*", each, factor) for each in vector.components)
        return Vector(x, y, z, is_unit)

    def _direction(self, name: str) -> Vector:
        """It comes in single precision; a step of Newton's makes it a unit vector in double."""
        given = Vector(self.input(name, 0), self.input(name, 1), self.input(name, 2))
        return self.scaled(given, self.apply("-", 1.5, self.apply("*", 0.5, self.dot(given, given))), is_unit=True)

    def _angles(self, direction: Vector) -> tuple[Node, Node]:
        level = Vector(direction.x, direction.y, self.constant(0))
        sine = self.apply("sqrt", self.dot(level, level))
        theta = self.apply("atan2", sine, direction.z)
        self.known["sin", theta] = sine
        self.known["cos", theta] = self.lesser(direction.z, 1)
        self.known["tan", theta] = self.apply("/", sine, direction.z)
        phi = self.apply("atan2", direction.y, direction.x)
        return theta, self.apply("select", self.apply("<", phi, 0), self.apply("+", phi, math.tau), phi)

    def given_names(self) -> dict[str, Node | Vector]:
        """What every formula may use. Those that it does not use cost nothing."""
        zero, one = self.constant(0), self.constant(1)
        light = self._direction("light")
        viewer = self._direction("viewer")
        x, y, z = (self.apply("+", *pair) for pair in zip(light.components, viewer.components, strict=True))
        both = Vector(x, y, z)
        theta_l, phi_l = self._angles(light)
        theta_v, phi_v = self._angles(viewer)
        return {
            "N": Vector(zero, zero, one, True),
            "L": light,
            "V": viewer,
            "H": self.scaled(both, self.apply("/", 1, self.apply("sqrt", self.dot(both, both))), is_unit=True),
            "R": Vector(self.apply("negative", light.x), self.apply("negative", light.y), light.z, True),
            "X": Vector(one, zero, zero, True),
            "Y": Vector(zero, one, zero, True),
            "theta_l": theta_l,
            "phi_l": phi_l,
            "theta_v": theta_v,
            "phi_v": phi_v,
            "wavelength": self.input("wavelength"),
            "pi": self.constant(math.pi),
        }

    def needed_for(self, result: Node) -> list[Node]:
        """In an order in which they can be worked out."""
        needed = {result}
        for node in reversed(self.nodes.values()):
            if node in needed:
                needed.update(node.operands)
        return [node for node in self.nodes.values() if node in needed]
