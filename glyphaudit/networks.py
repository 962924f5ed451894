"""The networks of the GlyphLab example, and how to get one back from a checkpoint.

Imports torch and nothing from the project, so that both the lab and `--replay` can use it.
"""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

UNET = "small_unet"
CNN = "small_cnn"
LINEAR = "linear"
ARCHITECTURES = (UNET, CNN, LINEAR)


class SmallUNet(nn.Module):
    """One step down, one step up and a skip connection. Gives a logit for each pixel, at any size."""

    def __init__(self, width: int = 8) -> None:
        super().__init__()
        self.encode = nn.Conv2d(1, width, 3, padding=1)
        self.bottom = nn.Conv2d(width, 2 * width, 3, padding=1)
        self.decode = nn.Conv2d(3 * width, width, 3, padding=1)
        self.head = nn.Conv2d(width, 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        fine = self.encode(images).relu()
        coarse = self.bottom(functional.max_pool2d(fine, 2)).relu()
        joined = torch.cat([fine, functional.interpolate(coarse, size=fine.shape[-2:])], dim=1)
        logits: Tensor = self.head(self.decode(joined).relu())
        return logits


class SmallCNN(nn.Module):
    """Two 3×3 convolutions of 8 and 16 channels, each with ReLU and 2×2 pooling, and a linear head."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(1, 8, 3, padding=1)
        self.second = nn.Conv2d(8, 16, 3, padding=1)
        self.head = nn.Linear(features, classes)

    def forward(self, images: Tensor) -> Tensor:
        hidden = functional.max_pool2d(self.first(images).relu(), 2)
        hidden = functional.max_pool2d(self.second(hidden).relu(), 2)
        logits: Tensor = self.head(hidden.flatten(1))
        return logits


class LinearClassifier(nn.Module):
    """One linear layer on the raw pixels."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.head = nn.Linear(features, classes)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(images.flatten(1))
        return logits


def untrained(arch: str, size: int, classes: int) -> nn.Module:
    """The named architecture for square one-channel images, `size` pixels a side."""
    if arch == UNET:
        return SmallUNet()
    if arch == CNN:
        return SmallCNN(16 * (size // 4) ** 2, classes)
    if arch == LINEAR:
        return LinearClassifier(size**2, classes)
    raise _unknown(arch)


def build(arch: str, state: Mapping[str, Tensor]) -> nn.Module:
    """The named architecture, sized from `state`, loaded from it with strict keys and in eval mode.

    Raises ValueError for an unknown name, and for a state that does not fit the architecture.
    """
    if arch not in _FROM_HEAD:
        raise _unknown(arch)
    head = state.get("head.weight")
    if not isinstance(head, Tensor) or head.ndim < 2:
        raise ValueError(f"the weights do not fit {arch}: head.weight is missing or is not a matrix")
    try:
        network = _FROM_HEAD[arch](head.shape[1], head.shape[0])
        network.load_state_dict(state, strict=True)
    except RuntimeError as error:
        raise ValueError(f"the weights do not fit {arch}: {' '.join(str(error).split())}") from error
    return network.eval()


# Builds each network from its last layer's numbers of inputs and outputs, which fix all its other sizes.
_FROM_HEAD: dict[str, Callable[[int, int], nn.Module]] = {
    UNET: lambda inputs, _: SmallUNet(inputs),
    CNN: SmallCNN,
    LINEAR: LinearClassifier,
}


def _unknown(arch: str) -> ValueError:
    return ValueError(f"unknown architecture {arch!r}; the known ones are {', '.join(_FROM_HEAD)}")
