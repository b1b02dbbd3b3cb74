"""One kernel calling another: by its address, or as a `Switch` over a family's kinds."""

from typing import Any

from numba import types
from numba.core import cgutils

from rayjit.checks import I64, pass_on_failure, report
from rayjit.language import Switch, method_of
from rayjit.memory import offset_of
from rayjit.numba_types import BYTES, signature_of

_LOWEST_ADDRESS = 4096  # no system maps the first page


def call_function(context: Any, builder: Any, callee: Any, kinds: Any, result: Any, values: Any) -> tuple[Any, Any]:
    """By numba's convention, but without zeroing the result's place first. Returns the status and the result."""
    result_pointer, exception_pointer = callee.type.pointee.args[:2]
    with builder.goto_entry_block():
        place = builder.alloca(result_pointer.pointee)
    arguments = context.get_arg_packer(kinds).as_arguments(builder, values)
    status = builder.call(callee, [place, exception_pointer(None), *arguments])
    return status, context.get_returned_value(builder, result, builder.load(place))


def call_switch(context: Any, builder: Any, switch: Switch, values: Any) -> Any:
    """LLVM's `switch` over the built-in kinds, whose default goes through a table."""
    signature = signature_of(switch)
    family = switch.family
    tag = context.get_getattr(signature.args[0], "tag")(context, builder, signature.args[0], values[0], "tag")
    own = builder.gep(values[0], [I64(offset_of(family.record, "own"))], inbounds=True)
    outside = builder.append_basic_block("outside")
    done = builder.append_basic_block("done")
    cases = builder.switch(tag, outside)
    results = []

    def finish(result: Any) -> None:
        results.append((result, builder.block))
        builder.branch(done)

    for number, kind in enumerate(family.built_in, start=1):
        cases.add_case(I64(number), block := builder.append_basic_block("built_in"))
        builder.position_at_end(block)
        finish(builder.call_kernel(method_of(kind, switch.__name__), [own, *values]))

    builder.position_at_end(outside)
    with cgutils.if_unlikely(builder, builder.icmp_signed("<", tag, I64(_LOWEST_ADDRESS))):
        report(builder, f"`{switch.__name__}` was called for the tag {{}}, which is no kind", tag, tag)
        finish(context.get_constant_null(signature.return_type))
    arguments = signature.args[0], *signature.args  # `self` is a struct's address, as the record is
    function_type = context.call_conv.get_function_type(signature.return_type, arguments)
    entry = builder.load(builder.gep(builder.inttoptr(tag, BYTES.as_pointer()), [I64(switch.slot)]))
    callee = builder.bitcast(entry, function_type.as_pointer())
    status, result = call_function(context, builder, callee, arguments, signature.return_type, [own, *values])
    pass_on_failure(builder, status)
    finish(result)

    builder.position_at_end(done)
    if signature.return_type == types.none:
        return None
    joined = builder.phi(results[0][0].type)
    for result, block in results:
        joined.add_incoming(result, block)
    return joined
