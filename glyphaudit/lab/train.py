"""Training that depends on its arguments alone, so a run gives the same weights in any thread or process."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from glyphaudit import networks
from glyphaudit.lab.generate import CLASSES, Dataset
from glyphaudit.model.records import Epoch

BATCH = 16
LEARNING_RATE = {networks.UNET: 5e-3, networks.CNN: 1e-3, networks.LINEAR: 1e-3}


@dataclass(frozen=True)
class Examples:
    images: NDArray[np.float32]
    targets: NDArray[Any]


@dataclass(frozen=True, kw_only=True)
class Run:
    """The data and settings of one training run. It does not include the test split."""

    arch: str
    train: Examples
    val: Examples
    seed: int
    epochs: int
    weight_decay: float = 0.0
    learning_rate: float | None = None
    """By default, the architecture's entry in LEARNING_RATE."""


@dataclass(frozen=True)
class Trained:
    run: Run
    network: nn.Module
    """In eval mode, with the weights of the best epoch."""
    best: Epoch
    history: tuple[Epoch, ...]

    @property
    def params(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())


def prepare(arch: str, data: Dataset, *, seed: int, epochs: int, **settings: float) -> Run:
    targets: NDArray[Any] = data.masks.astype(np.float32) if arch == networks.UNET else data.labels
    train, val = (Examples(data.images[rows], targets[rows]) for rows in map(data.index, ("train", "val")))
    return Run(arch=arch, train=train, val=val, seed=seed, epochs=epochs, **settings)


def train_epochs(run: Run) -> Iterator[tuple[Epoch, nn.Module]]:
    """After each epoch, counted from 1, yield its losses and the live network in eval mode."""
    # The number of threads sets the order of floating-point sums, and so the weights. It is not put
    # back afterwards: other runs may still be going in this process.
    torch.set_num_threads(1)
    rng = torch.Generator().manual_seed(run.seed)
    network = networks.untrained(run.arch, run.train.images.shape[-1], len(CLASSES))
    _initialise(network, rng)
    optimiser = torch.optim.Adam(
        network.parameters(), lr=run.learning_rate or LEARNING_RATE[run.arch], weight_decay=run.weight_decay
    )
    images, targets = torch.tensor(run.train.images), torch.tensor(run.train.targets)
    for number in range(1, run.epochs + 1):
        network.train()
        total = 0.0
        for batch in torch.randperm(len(images), generator=rng).split(BATCH):
            optimiser.zero_grad()
            loss = _loss(network(images[batch]), targets[batch])
            loss.backward()
            optimiser.step()
            total += loss.item() * len(batch)
        network.eval()
        yield Epoch(epoch=number, val_loss=loss_on(network, run.val), train_loss=total / len(images)), network


def fit(run: Run, on_epoch: Callable[[int], None] = lambda _: None) -> Trained:
    """Train, and keep the epoch with the lowest validation loss: the earliest, if several tie."""
    history: list[Epoch] = []
    best: Epoch | None = None
    weights: dict[str, Tensor] = {}
    for epoch, network in train_epochs(run):
        history.append(epoch)
        if epoch.val_loss < (best.val_loss if best else math.inf):
            best, weights = epoch, {name: value.clone() for name, value in network.state_dict().items()}
        on_epoch(epoch.epoch)
    if best is None:
        raise ValueError(f"no epoch of {run.arch} had a finite validation loss")
    network.load_state_dict(weights)
    return Trained(run, network, best, tuple(history))


def predict(network: nn.Module, images: NDArray[np.float32]) -> Tensor:
    with torch.no_grad():
        logits: Tensor = network(torch.tensor(images))
    return logits


def loss_on(network: nn.Module, examples: Examples) -> float:
    return _loss(predict(network, examples.images), torch.tensor(examples.targets)).item()


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    if targets.shape == logits.shape:  # A mask: one 0 or 1 for each logit.
        return functional.binary_cross_entropy_with_logits(logits, targets)
    return functional.cross_entropy(logits, targets)


def _initialise(network: nn.Module, rng: torch.Generator) -> None:
    """Initialise the weights as torch does, but from `rng`, since threads share the global generator."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            bound = 1 / math.sqrt(layer.weight[0].numel())
            for parameter in layer.parameters():
                nn.init.uniform_(parameter, -bound, bound, generator=rng)
