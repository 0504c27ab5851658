"""NumPy code as an ONNX graph. A `Symbol` acts as an array, and adds a node for each thing that is done with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

_UFUNCS = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.floor_divide: "Div",  # of integers that are not negative
    np.maximum: "Max",
    np.sqrt: "Sqrt",
    np.arcsinh: "Asinh",
    np.absolute: "Abs",
    np.less: "Less",
    np.isnan: "IsNaN",
}


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(
        self, kind: str, inputs: Sequence[Any], like: Any, name: str = "", spare: int = 0, **attributes: Any
    ) -> Symbol:
        """A node. `like` has the type and rank of its result; `spare` counts further outputs, which are not used."""
        name = name or f"{kind.lower()}_{len(self.nodes)}"
        outputs = [name, *(f"{name}_{index}" for index in range(spare))]
        self.nodes.append(helper.make_node(kind, list(map(self._name, inputs)), outputs, **attributes))
        return Symbol(self, name, like)

    def _name(self, value: Any) -> str:
        if value is None or isinstance(value, Symbol):
            return value.name if value is not None else ""
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self.constants)}"))
        return self.constants[-1].name


class Symbol(NDArrayOperatorsMixin):
    """It carries a small example of its value, so that NumPy's own rules decide each result's type."""

    def __init__(self, graph: Graph, name: str, example: Any) -> None:
        self.graph, self.name, self.example = graph, name, np.asarray(example)
        self.dtype, self.ndim = self.example.dtype, self.example.ndim

    def then(self, kind: str, *others: Any, like: Any = None, **attributes: Any) -> Symbol:
        return self.graph.add(kind, [self, *others], self.example if like is None else like, **attributes)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any) -> Symbol:
        if ufunc is np.isfinite:
            return np.less(abs(self), np.inf)
        examples = [each.example if isinstance(each, Symbol) else each for each in inputs]
        with np.errstate(all="ignore"):
            result = ufunc(*examples)
        common = np.result_type(*examples) if result.dtype == bool else result.dtype
        return self.graph.add(_UFUNCS[ufunc], [_typed(each, common) for each in inputs], result)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Symbol:
        if function is np.sort:
            return self.then("TopK", self.then("Shape"), largest=0, spare=1)
        if function is np.where:
            condition, *choices = arguments
            like = next(each for each in choices if isinstance(each, Symbol))
            return condition.then("Where", *(_typed(each, like.dtype) for each in choices), like=like.example)
        return NotImplemented

    def __getitem__(self, key: Any) -> Symbol:
        """One index, an array of indices, or the same step along the leading axes."""
        if not isinstance(key, tuple):
            index = key.example if isinstance(key, Symbol) else key
            return self.then("Gather", key, like=self.example.take(index, axis=0, mode="clip"))
        axes = np.arange(len(key))
        return self.then("Slice", 0 * axes, np.full_like(axes, 2**31), axes, key[0].step * np.ones_like(axes))

    def __iter__(self) -> Iterator[Symbol]:
        return (self[index] for index in range(len(self.example)))

    @property
    def shape(self) -> Symbol:
        return self.then("Shape", like=self.example.shape)

    def astype(self, dtype: Any) -> Symbol:
        if self.dtype == dtype:
            return self
        return self.then("Cast", like=self.example.astype(dtype), to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def ravel(self) -> Symbol:
        return self.then("Reshape", [-1], like=self.example.ravel())

    def clip(self, low: float, high: float) -> Symbol:
        return self.then("Clip", _typed(low, self.dtype), _typed(high, self.dtype))

    def sum(self) -> Symbol:
        total = self.example.sum()
        return self.astype(total.dtype).then("ReduceSum", like=total, keepdims=0)

    def mean(self) -> Symbol:
        return self.then("ReduceMean", like=self.example.mean(), keepdims=0)

    def std(self) -> Any:
        apart = self - self.mean()
        return np.sqrt((apart * apart).mean())


def _typed(value: Any, dtype: np.dtype) -> Any:
    return value.astype(dtype) if isinstance(value, Symbol) else np.asarray(value, dtype)
