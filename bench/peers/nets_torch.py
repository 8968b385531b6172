"""PyTorch on a train_step workload. Prints microseconds a step.

usage: nets_torch.py WORKLOAD cpu|cuda eager|compile

On a GPU the step is replayed as a CUDA graph, with TF32 products.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

LEVELS = [10] * 8 + [200] * 8 + [2000] * 8

Step = Callable[[list[Tensor]], None]


def ziln(logit: Tensor, mu: Tensor, sigma: Tensor, y: Tensor) -> Tensor:
    paid, log_y = (y > 0).float(), torch.log(torch.where(y > 0, y, torch.ones_like(y)))
    amount = log_y + sigma.log() + 0.5 * math.log(2 * math.pi) + (log_y - mu) ** 2 / (2 * sigma**2)
    paying = functional.binary_cross_entropy_with_logits(logit, paid, reduction="none")
    return (paying + paid * amount).mean()


def table(width: int) -> nn.Embedding:
    embedding = nn.Embedding(sum(LEVELS), width)
    nn.init.normal_(embedding.weight, std=0.05)
    return embedding


class Small(nn.Module):
    dense = (40,)

    def __init__(self) -> None:
        super().__init__()
        self.table, self.deep, self.hidden = table(8), nn.Linear(232, 32), nn.Linear(40, 48)
        self.heads, self.bias = nn.Parameter(torch.randn(7, 8) * 0.1), nn.Parameter(torch.zeros(7))

    def forward(self, ids: Tensor, x: Tensor, y: Tensor) -> Tensor:
        fields = self.table(ids)
        pairs = 0.5 * (fields.sum(1) ** 2 - (fields * fields).sum(1))
        deep = self.deep(torch.cat([fields.flatten(1), x], 1)).relu()
        heads = self.hidden(torch.cat([deep, pairs], 1)).relu().view(-1, 6, 8)
        out = (torch.cat([heads, heads[:, 5:]], 1) * self.heads).sum(2) + self.bias
        gate = out[:, 5:].softmax(1)
        mu = (gate * out[:, 1:3]).sum(1)
        sigma = (gate * functional.softplus(out[:, 3:5])).sum(1) + 1e-3
        q, t = (out[:, 0].sigmoid() * gate[:, 0]).clamp(1e-7, 1 - 1e-7), 1 - torch.exp(-y / 50)
        return -(t * q.log() + (1 - t) * (1 - q).log()).mean() + 15 * ziln(out[:, 0], mu, sigma, y)


class Wide(nn.Module):
    dense = (108,)

    def __init__(self) -> None:
        super().__init__()
        self.table = table(16)
        layers = [nn.Linear(*pair) for pair in pairwise([492, 256, 128, 64, 3])]
        self.tower = nn.Sequential(*[part for each in layers for part in (each, nn.ReLU())][:-1])

    def forward(self, ids: Tensor, x: Tensor, y: Tensor) -> Tensor:
        out = self.tower(torch.cat([self.table(ids).flatten(1), x], 1))
        return ziln(out[:, 0], out[:, 1], functional.softplus(out[:, 2]) + 1e-3, y)


class Sequence(nn.Module):
    dense = (7, 64)

    def __init__(self) -> None:
        super().__init__()
        self.table, self.days = table(8), nn.Linear(64, 192)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(192, 192, 3, padding=dilation, dilation=dilation) for dilation in (1, 2, 4, 8)
        )
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(192, 4, 384, 0.0, "gelu", batch_first=True, norm_first=True)
            for _ in range(2)
        )
        self.head = nn.Sequential(nn.Linear(576, 192), nn.GELU(), nn.Linear(192, 3))

    def forward(self, ids: Tensor, x: Tensor, y: Tensor) -> Tensor:
        attended = self.days(x)
        convolved = attended.transpose(1, 2)
        for convolution in self.convolutions:
            convolved = convolved + functional.gelu(convolution(convolved))
        for block in self.blocks:
            attended = block(attended)
        parts = [convolved.mean(2), attended.mean(1), self.table(ids).flatten(1)]
        out = self.head(torch.cat(parts, 1))

        y = torch.log1p(y)
        error, under = out[:, 0] - y, y - out[:, 1]
        a, b = out[:, 0] - out[:, 0].mean(), y - y.mean()
        correlation = (a * b).sum() / (a.norm() * b.norm() + 1e-6)
        unpaid = functional.binary_cross_entropy_with_logits(out[:, 2], (y <= 0).float())
        side = torch.maximum(0.2 * under, -0.8 * under).mean() + unpaid
        squares = torch.where(error > 0, 2.0, 1.0) * error * error
        return squares.mean() + 0.35 * side + 20 * (1 - correlation)


class Recurrent(nn.Module):
    dense = (28, 8)

    def __init__(self) -> None:
        super().__init__()
        self.table = table(8)
        self.gru = nn.GRU(8, 64, num_layers=2, batch_first=True, bidirectional=True)
        self.score = nn.Sequential(nn.Linear(128, 128), nn.Tanh(), nn.Linear(128, 1))
        self.head = nn.Sequential(nn.Linear(320, 64), nn.ReLU(), nn.Linear(64, 3))

    def forward(self, ids: Tensor, x: Tensor, y: Tensor) -> Tensor:
        states = self.gru(x)[0]
        pooled = (self.score(states).softmax(1) * states).sum(1)
        out = self.head(torch.cat([pooled, self.table(ids).flatten(1)], 1))
        return ziln(out[:, 0], out[:, 1], functional.softplus(out[:, 2]) + 1e-3, y)


# The network and the batch size.
WORKLOADS: dict[str, tuple[type[Small | Wide | Sequence | Recurrent], int]] = {
    "small": (Small, 128),
    "small-8k": (Small, 8192),
    "wide": (Wide, 1024),
    "sequence": (Sequence, 512),
    "recurrent": (Recurrent, 256),
}


def as_cuda_graph(step: Step, example: list[Tensor]) -> Step:
    held, side = [part.clone() for part in example], torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(held)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step(held)

    def replay(batch: list[Tensor]) -> None:
        for target, source in zip(held, batch, strict=True):
            target.copy_(source)
        graph.replay()

    return replay


def microseconds_a_step(name: str, device: str, mode: str) -> float:
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True
    kind, rows = WORKLOADS[name]
    network, on_gpu = kind().to(device), device == "cuda"
    offsets = torch.tensor([0, *LEVELS[:-1]]).cumsum(0)

    def draw() -> list[Tensor]:
        ids = torch.stack([(torch.rand(rows) ** 3 * count).long() for count in LEVELS], 1) + offsets
        y = (torch.rand(rows) < 0.12) * torch.exp(torch.randn(rows) * 1.5 + 1)
        return [part.to(device) for part in (ids, torch.randn(rows, *network.dense), y)]

    batches = [draw() for _ in range(16)]
    optimizer = torch.optim.Adam(network.parameters(), 1e-4, fused=True, capturable=on_gpu)
    loss = torch.compile(network, dynamic=False) if mode == "compile" else network

    def step(batch: list[Tensor]) -> None:
        optimizer.zero_grad(set_to_none=True)
        loss(*batch).backward()
        optimizer.step()

    run = as_cuda_graph(step, batches[0]) if on_gpu else step
    timed = batches[:3] if len(network.dense) > 1 and not on_gpu else batches * 3
    times = []
    for _ in range(8):
        start = time.perf_counter()
        for batch in timed:
            run(batch)
        if on_gpu:
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / len(timed) * 1e6)
    return statistics.median(times[1:])


if __name__ == "__main__":
    print(microseconds_a_step(*sys.argv[1:4]))
