"""The `small` network of a model file as an ONNX graph, with its scaling of the numbers."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper


def read(path: Path) -> tuple[Any, list[NDArray[np.float32]]]:
    """The encoder and the parameters."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    description = json.loads(header["__metadata__"]["description"])
    parameters = []
    for number, node in enumerate(description["nodes"]):
        if node["kind"] == "parameter":
            first, end = header[f"node{number}"]["data_offsets"]
            values = np.frombuffer(data[start + first : start + end], np.float32)
            parameters.append(values.reshape(node["shape"]))
    return description["encoder"], parameters


def convert(path: Path, to: Path) -> None:
    """All 24 tables are one, so that one Gather reads them."""
    encoder, parameters = read(path)
    *tables, w1, b1, w2, b2, heads, bias = parameters
    nodes: list[onnx.NodeProto] = []
    constants: list[TensorProto] = []

    def op(kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else constant(each) for each in inputs]
        nodes.append(helper.make_node(kind, names, [f"v{len(nodes)}"], **attributes))
        return f"v{len(nodes) - 1}"

    def constant(value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        constants.append(numpy_helper.from_array(array, f"c{len(constants)}"))
        return f"c{len(constants) - 1}"

    def scale(name: str) -> NDArray[np.float64]:
        return np.array([each[name] for each in encoder["scales"]], np.float64)

    def part(x: str, first: int, end: int) -> str:
        return op("Slice", x, [first], [end], [1])

    x = op("Min", op("Max", "numbers", scale("lowest")), scale("highest"))
    size = op("Log", op("Add", op("Mul", op("Abs", x), 1 / scale("median_size")), 1.0))
    x = op("Sub", op("Mul", op("Sign", x), size), scale("mean"))
    x = op("Clip", op("Mul", x, 1 / scale("deviation")), -encoder["clip"], encoder["clip"])

    fields = op("Gather", np.concatenate(tables), "ids")
    deep = op("Relu", op("Gemm", op("Concat", op("Flatten", fields), x, axis=1), w1, b1))
    total = op("ReduceSum", fields, [1], keepdims=0)
    squares = op("ReduceSum", op("Mul", fields, fields), [1], keepdims=0)
    pairs = op("Mul", op("Sub", op("Mul", total, total), squares), 0.5)
    hidden = op("Relu", op("Gemm", op("Concat", deep, pairs, axis=1), w2, b2))
    # The seven heads as one product.
    blocks = np.zeros((48, 7))
    for head in range(7):
        blocks[8 * min(head, 5) :][:8, head] = heads[head]
    out = op("Gemm", hidden, blocks, bias)
    gate = op("Softmax", part(out, 5, 7))
    mu = op("ReduceSum", op("Mul", gate, part(out, 1, 3)), [1])
    sigma = op("Add", op("ReduceSum", op("Mul", gate, op("Softplus", part(out, 3, 5))), [1]), 1e-3)
    pay = op("Sigmoid", part(out, 0, 1))
    ltv = op("Mul", pay, op("Exp", op("Add", mu, op("Mul", op("Mul", sigma, sigma), 0.5))))
    op("Concat", ltv, pay, op("Mul", pay, part(gate, 0, 1)), axis=1)
    nodes[-1].output[0] = "scores"

    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT64, ["rows", 24]),
        helper.make_tensor_value_info("numbers", TensorProto.FLOAT, ["rows", 40]),
    ]
    outputs = [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["rows", 3])]
    graph = helper.make_graph(nodes, "small", inputs, outputs, constants)
    versions = [helper.make_opsetid("", 18)]
    onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=9), to)
