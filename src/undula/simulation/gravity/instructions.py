"""Two things that a processor can do and Numba cannot say."""

from typing import Any

from llvmlite import ir
from numba import types

from undula.kernels import intrinsic, vector_pointer

_RUN = 8


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for `array[index]` without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = vector_pointer(context, builder, array, values[0], values[1], 1)
        reading, keep_near, data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[data.type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", fnty=kind)
        builder.call(function, [address, reading, keep_near, data])

    return types.none(array, index), generate


@intrinsic
def weighted_runs(typing: Any, field: Any, starts: Any, weights: Any) -> Any:
    """Σ weights[j] · field[starts[j] : starts[j] + 8], in vector instructions."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        everywhere = ir.VectorType(ir.IntType(32), _RUN)(None)
        total = ir.VectorType(ir.FloatType(), _RUN)(None)
        for j in range(len(starts)):
            start, weight = (builder.extract_value(each, j) for each in values[1:])
            run = builder.load(
                vector_pointer(context, builder, field, values[0], start, _RUN), align=4
            )
            weight = builder.insert_element(total.type(None), weight, ir.IntType(32)(0))
            term = builder.fmul(
                run, builder.shuffle_vector(weight, weight, everywhere), flags=["fast"]
            )
            total = builder.fadd(total, term, flags=["fast"])
        lanes = [builder.extract_element(total, ir.IntType(32)(i)) for i in range(_RUN)]
        return context.make_tuple(builder, signature.return_type, lanes)

    return types.UniTuple(types.float32, _RUN)(field, starts, weights), generate
