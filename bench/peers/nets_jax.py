"""JAX on a train_step workload, 64 steps inside one compiled scan. Prints microseconds a step.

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
from jax.nn import relu, sigmoid, softmax, softplus

LEVELS = [10] * 8 + [200] * 8 + [2000] * 8
STEPS = 64
POPULATION = 128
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


def build(name: str) -> tuple[Loss, Weights, int, int]:
    """The loss, its starting weights, the batch size and the number of dense inputs."""
    if name == "wide":
        layers = [layer(*pair) for pair in pairwise([492, 256, 128, 64, 3])]
        return wide, {"table": normal(sum(LEVELS), 16), "layers": layers}, 1024, 108
    weights = {
        "table": normal(sum(LEVELS), 8),
        "deep": layer(232, 32),
        "hidden": layer(40, 48),
        "heads": normal(7, 8),
        "bias": jnp.zeros(7),
    }
    return small, weights, 8192 if name == "small-8k" else 128, 40


def microseconds_a_step(name: str) -> float:
    loss, weights, rows, dense = build(name)
    offsets = np.cumsum([0, *LEVELS[:-1]]).astype(np.int32)
    ids = (RANDOM.random((STEPS, rows, len(LEVELS))) ** 3 * LEVELS).astype(np.int32) + offsets
    y = (RANDOM.random((STEPS, rows)) < 0.12) * np.exp(RANDOM.normal(1, 1.5, (STEPS, rows)))
    data = jnp.asarray(ids), normal(STEPS, rows, dense, deviation=1), jnp.asarray(y, jnp.float32)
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
        times.append((time.perf_counter() - start) / STEPS * 1e6)
    return statistics.median(times[1:])


if __name__ == "__main__":
    if jax.default_backend() != {"cpu": "cpu", "cuda": "gpu"}[sys.argv[2]]:
        sys.exit(f"JAX is on the {jax.default_backend()}; JAX_PLATFORMS chooses the device")
    print(microseconds_a_step(sys.argv[1]))
