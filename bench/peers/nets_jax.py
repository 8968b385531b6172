"""JAX on a train_step workload, many steps inside one compiled scan. Prints microseconds a step.

usage: nets_jax.py WORKLOAD cpu|cuda
"""

import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import gelu, relu, sigmoid, softmax, softplus

LEVELS = [10] * 8 + [200] * 8 + [2000] * 8
POPULATION = 128
HIDDEN = {"wide": [256, 128, 64]} | {f"width-{width}": [width, width] for width in (7, 50, 300)}
SMALL_BATCHES = {"small-1": 1, "small-33": 33, "small-8k": 8192}
RANDOM = np.random.default_rng(0)

Layer = tuple[Array, Array]
Weights = dict[str, Any]
State = tuple[Weights, Weights, Weights, Array]
Batch = tuple[Array, Array, Array]
Loss = Callable[[Weights, Array, Array, Array], Array]


def normal(*shape: int, deviation: float = 0.05) -> Array:
    return jnp.asarray(RANDOM.normal(0, deviation, shape), jnp.float32)


def layer(inputs: int, outputs: int) -> Layer:
    return normal(inputs, outputs, deviation=inputs**-0.5), jnp.zeros(outputs)


def linear(weights: Layer, x: Array) -> Array:
    return x @ weights[0] + weights[1]


def ziln(logit: Array, mu: Array, sigma: Array, y: Array) -> Array:
    paid, log_y = y > 0, jnp.log(jnp.where(y > 0, y, 1))
    amount = log_y + jnp.log(sigma) + 0.9189 + (log_y - mu) ** 2 / (2 * sigma**2)
    return (softplus(logit) - paid * logit + paid * amount).mean()


def small(w: Weights, ids: Array, x: Array, y: Array) -> Array:
    fields = w["table"][ids]
    pairs = 0.5 * (fields.sum(1) ** 2 - (fields * fields).sum(1))
    deep = relu(linear(w["deep"], jnp.concatenate([fields.reshape(len(x), -1), x], 1)))
    heads = relu(linear(w["hidden"], jnp.concatenate([deep, pairs], 1))).reshape(-1, 6, 8)
    out = (jnp.concatenate([heads, heads[:, 5:]], 1) * w["heads"]).sum(2) + w["bias"]
    gate = softmax(out[:, 5:])
    mu, sigma = (gate * out[:, 1:3]).sum(1), (gate * softplus(out[:, 3:5])).sum(1) + 1e-3
    q, t = jnp.clip(sigmoid(out[:, 0]) * gate[:, 0], 1e-7, 1 - 1e-7), 1 - jnp.exp(-y / 50)
    return -(t * jnp.log(q) + (1 - t) * jnp.log(1 - q)).mean() + 15 * ziln(out[:, 0], mu, sigma, y)


def wide(w: Weights, ids: Array, x: Array, y: Array) -> Array:
    hidden = jnp.concatenate([w["table"][ids].reshape(len(x), -1), x], 1)
    for weights in w["layers"][:-1]:
        hidden = relu(linear(weights, hidden))
    out = linear(w["layers"][-1], hidden)
    return ziln(out[:, 0], out[:, 1], softplus(out[:, 2]) + 1e-3, y)


def norm(weights: Layer, x: Array) -> Array:
    scale = jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
    return (x - x.mean(-1, keepdims=True)) * scale * weights[0] + weights[1]


def sequence(w: Weights, ids: Array, x: Array, y: Array) -> Array:
    attended = convolved = linear(w["days"], x)
    for dilation, weights in zip((1, 2, 4, 8), w["convolutions"], strict=True):
        padded = jnp.pad(convolved, ((0, 0), (dilation, dilation), (0, 0)))
        taps = [padded[:, tap * dilation : tap * dilation + 7] for tap in range(3)]
        convolved += gelu(linear(weights, jnp.concatenate(taps, 2)))
    for first_norm, inward, outward, second_norm, up, down in w["blocks"]:
        heads = linear(inward, norm(first_norm, attended)).reshape(-1, 7, 3, 4, 48)
        queries, keys, values = jnp.moveaxis(heads, 2, 0)
        shares = softmax(jnp.einsum("bihd,bjhd->bhij", queries, keys) / 48**0.5)
        mixed = jnp.einsum("bhij,bjhd->bihd", shares, values).reshape(attended.shape)
        attended += linear(outward, mixed)
        attended += linear(down, gelu(linear(up, norm(second_norm, attended))))
    parts = [convolved.mean(1), attended.mean(1), w["table"][ids].reshape(len(x), -1)]
    out = linear(w["out"], gelu(linear(w["head"], jnp.concatenate(parts, 1))))

    y = jnp.log1p(y)
    error, under = out[:, 0] - y, y - out[:, 1]
    a, b = out[:, 0] - out[:, 0].mean(), y - y.mean()
    correlation = (a * b).sum() / jnp.sqrt((a * a).sum() * (b * b).sum() + 1e-6)
    side = jnp.maximum(0.2 * under, -0.8 * under) + softplus(out[:, 2]) - (y <= 0) * out[:, 2]
    squares = jnp.where(error > 0, 2.0, 1.0) * error * error
    return squares.mean() + 0.35 * side.mean() + 20 * (1 - correlation)


def sequence_weights() -> Weights:
    def block() -> list[Layer]:
        unit = jnp.ones(192), jnp.zeros(192)
        return [unit, layer(192, 576), layer(192, 192), unit, layer(192, 384), layer(384, 192)]

    return {
        "table": normal(sum(LEVELS), 8),
        "days": layer(64, 192),
        "convolutions": [layer(576, 192) for _ in range(4)],
        "blocks": [block(), block()],
        "head": layer(576, 192),
        "out": layer(192, 3),
    }


def build(name: str) -> tuple[Loss, Weights, int, tuple[int, ...]]:
    """The loss, its starting weights, the batch size and the shape of a row's numbers."""
    if name == "sequence":
        return sequence, sequence_weights(), 512, (7, 64)
    if name in HIDDEN:
        layers = [layer(*pair) for pair in pairwise([492, *HIDDEN[name], 3])]
        return wide, {"table": normal(sum(LEVELS), 16), "layers": layers}, 1024, (108,)
    weights = {
        "table": normal(sum(LEVELS), 8),
        "deep": layer(232, 32),
        "hidden": layer(40, 48),
        "heads": normal(7, 8),
        "bias": jnp.zeros(7),
    }
    return small, weights, SMALL_BATCHES.get(name, 128), (40,)


def microseconds_a_step(name: str) -> float:
    loss, weights, rows, dense = build(name)
    steps = 2 if (name, jax.default_backend()) == ("sequence", "cpu") else 64
    offsets = np.cumsum([0, *LEVELS[:-1]]).astype(np.int32)
    ids = (RANDOM.random((steps, rows, len(LEVELS))) ** 3 * LEVELS).astype(np.int32) + offsets
    y = (RANDOM.random((steps, rows)) < 0.12) * np.exp(RANDOM.normal(1, 1.5, (steps, rows)))
    data = jnp.asarray(ids), normal(steps, rows, *dense, deviation=1), jnp.asarray(y, jnp.float32)
    each = jax.tree.map

    def step(state: State, batch: Batch) -> tuple[State, None]:
        w, m, v, t = state
        g, t = jax.grad(loss)(w, *batch), t + 1
        m = each(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = each(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        rate = 1e-4 * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        return (each(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), w, m, v), m, v, t), None

    def scan(state: State, batches: Batch) -> Any:
        return jax.lax.scan(step, state, batches)[0]

    state = weights, each(jnp.zeros_like, weights), each(jnp.zeros_like, weights), jnp.float32(0)
    epoch = jax.jit(jax.vmap(scan, (0, None)) if name == "population" else scan)
    if name == "population":
        state = each(lambda a: jnp.stack([a] * POPULATION), state)
    times = []
    for _ in range(8):
        start = time.perf_counter()
        state = jax.block_until_ready(epoch(state, data))
        times.append((time.perf_counter() - start) / steps * 1e6)
    return statistics.median(times[1:])


if __name__ == "__main__":
    if jax.default_backend() != {"cpu": "cpu", "cuda": "gpu"}[sys.argv[2]]:
        sys.exit(f"JAX is on the {jax.default_backend()}; JAX_PLATFORMS chooses the device")
    print(microseconds_a_step(sys.argv[1]))
