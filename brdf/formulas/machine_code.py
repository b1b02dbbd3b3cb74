"""A formula's graph as two functions of C: `aim`, for what the light does not change, and `evaluate`, for the rest.

Both take the addresses of the parameters and of an `Exchange`. They compute in double precision, since formulas as
books print them often subtract nearly equal numbers. What depends on no colour is one number, and the rest is four.
"""

from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from brdf.formulas.exchange import MOST_KEPT, Exchange
from brdf.formulas.graph import COLOUR, LIGHT, Node
from rayjit.memory import offset_of
from rayjit.objects import emit_object, llvm_lock
from rayjit.targets import Target

_BYTES = ir.IntType(8).as_pointer()
_DOUBLE = ir.DoubleType()
_INDEX = ir.IntType(32)
_DOUBLES = ir.VectorType(_DOUBLE, 4)
_FLOATS = ir.VectorType(ir.FloatType(), 4)
_INSTRUCTIONS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv", "exact /": "fdiv", "negative": "fneg"}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_INTRINSICS = ("sqrt", "fabs", "floor", "ceil", "trunc", "copysign")


def compile_formula(nodes: Sequence[Node], target: Target) -> bytes:
    """An object file. The last node is the result."""
    module = ir.Module("formula")
    used_with_light = [each for node in nodes if node.depends_on & LIGHT for each in node.operands]
    kept = [each for each in dict.fromkeys([*used_with_light, nodes[-1]]) if not each.depends_on & LIGHT]
    kept = [each for each in kept if each.operation != "constant"][:MOST_KEPT]

    aim = _Function(module, "aim")
    aim.work_out([node for node in nodes if not node.depends_on & LIGHT])
    for slot, node in enumerate(kept):
        aim.builder.store(aim.values[node], aim.kept(slot, node), align=8)
    aim.builder.ret_void()

    evaluate = _Function(module, "evaluate")
    for slot, node in enumerate(kept):
        evaluate.values[node] = evaluate.builder.load(evaluate.kept(slot, node), align=8)
    evaluate.work_out(nodes)  # LLVM drops those that only the kept ones needed
    result = evaluate.builder.fptrunc(evaluate.in_lanes(evaluate.values[nodes[-1]]), _FLOATS)
    evaluate.builder.store(result, evaluate.exchanged("result"), align=4)
    evaluate.builder.ret_void()
    with llvm_lock:
        return emit_object(llvm.parse_assembly(str(module)), target, "the formula")


def _declared(module: ir.Module, name: str, kind: ir.Type, count: int) -> ir.Function:
    if name not in module.globals:
        function = ir.Function(module, ir.FunctionType(kind, [kind] * count), name)
        function.attributes.add("readnone")  # nothing here reads errno
        function.attributes.add("nounwind")
    return module.globals[name]


def _by_lanes(module: ir.Module, name: str, count: int) -> ir.Function:
    """A C function for four lanes. Most parameters are grey, so one call mostly serves all four."""
    if (wide_name := f"{name}.lanes") in module.globals:
        return module.globals[wide_name]
    scalar = _declared(module, name, _DOUBLE, count)
    wide = _declared(module, wide_name, _DOUBLES, count)
    wide.linkage = "internal"
    builder = ir.IRBuilder(wide.append_basic_block())
    lanes = [[builder.extract_element(each, _INDEX(lane)) for each in wide.args] for lane in range(4)]
    result = _spread(builder, builder.call(scalar, lanes[0]))
    differences = ir.IntType(4)(0)
    for argument, first in zip(wide.args, lanes[0], strict=True):
        differs = builder.fcmp_unordered("!=", argument, _spread(builder, first))
        differences = builder.or_(differences, builder.bitcast(differs, differences.type))
    with builder.if_then(builder.icmp_unsigned("==", differences, differences.type(0)), likely=True):
        builder.ret(result)
    for lane in range(1, 4):
        result = builder.insert_element(result, builder.call(scalar, lanes[lane]), _INDEX(lane))
    builder.ret(result)
    return wide


def _spread(builder: ir.IRBuilder, number: Any) -> Any:
    first = builder.insert_element(_DOUBLES(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, 4)([0] * 4))


class _Function:
    def __init__(self, module: ir.Module, name: str) -> None:
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), [_BYTES, _BYTES]), name)
        function.attributes.add("nounwind")
        self.module = module
        self.parameters, self.exchange = function.args
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.values: dict[Node, Any] = {}

    def _at(self, start: Any, offset: int, kind: ir.Type) -> Any:
        return self.builder.bitcast(self.builder.gep(start, [_INDEX(offset)]), kind.as_pointer())

    def exchanged(self, field: str) -> Any:
        return self._at(self.exchange, offset_of(Exchange, field), _FLOATS)

    def kept(self, slot: int, node: Node) -> Any:
        kind = _DOUBLES if node.depends_on & COLOUR else _DOUBLE
        return self._at(self.exchange, offset_of(Exchange, "kept") + 32 * slot, kind)

    def in_lanes(self, value: Any) -> Any:
        return value if value.type == _DOUBLES else _spread(self.builder, value)

    def work_out(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if node not in self.values:
                self.values[node] = self._operation(node) if node.operands else self._leaf(node)

    def _leaf(self, node: Node) -> Any:
        builder = self.builder
        if node.operation == "constant":
            return _DOUBLE(float(node.value))
        is_parameter = node.operation == "parameter"
        at = (
            self._at(self.parameters, 16 * int(node.value), _FLOATS) if is_parameter else self.exchanged(node.operation)
        )
        floats = builder.load(at, align=4)
        if node.depends_on & COLOUR:
            return builder.fpext(floats, _DOUBLES)
        return builder.fpext(builder.extract_element(floats, _INDEX(int(node.value))), _DOUBLE)

    def _operation(self, node: Node) -> Any:
        builder = self.builder
        name = node.operation
        has_lanes = node.depends_on & COLOUR
        operands = [self.in_lanes(self.values[each]) if has_lanes else self.values[each] for each in node.operands]
        kind = operands[0].type
        if name in _INSTRUCTIONS:
            return getattr(builder, _INSTRUCTIONS[name])(*operands)
        if name in _COMPARISONS:
            compare = builder.fcmp_unordered if name == "!=" else builder.fcmp_ordered
            return builder.uitofp(compare(name, *operands), kind)
        if name == "select":
            return builder.select(builder.fcmp_unordered("!=", operands[0], kind(None)), *operands[1:])
        if name in _INTRINSICS:
            intrinsic = f"llvm.{name}.{'v4f64' if has_lanes else 'f64'}"
            return builder.call(_declared(self.module, intrinsic, kind, len(operands)), operands)
        if has_lanes:
            return builder.call(_by_lanes(self.module, name, len(operands)), operands)
        return builder.call(_declared(self.module, name, _DOUBLE, len(operands)), operands)
