"""Load a checkpoint for `--replay`: weights only, strict keys, and a class that the package cannot choose."""

import importlib
import importlib.util
import io
import pickle
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from glyphaudit import networks
from glyphaudit.model import ReadError, UsageError
from glyphaudit.model.words import listing
from glyphaudit.readers.arrays.npy import Array
from glyphaudit.storage import limits, zips
from glyphaudit.storage.extras import need

State = dict[str, torch.Tensor]
_BATCH = 64
_STATE_KEYS = ("model_state_dict", "state_dict", "model", "model_state", "net", "network")
"""Where training scripts usually put the weights, beside an optimiser or a moving average."""


@dataclass(frozen=True)
class Checkpoint:
    network: torch.nn.Module
    threshold: float | None
    epoch: float | None

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

    def run(self, inputs: Array, rows: Array) -> Iterator[Array]:
        """The network's logits for these inputs."""
        for start in range(0, len(rows), _BATCH):
            batch = torch.from_numpy(inputs[rows[start : start + _BATCH]].astype(np.float32))
            try:
                with torch.inference_mode():
                    logits = self.network(batch).numpy()
            except Exception as error:  # the model may be the user's own, and raise anything
                raise ReadError(
                    f"cannot run on inputs of shape {tuple(batch.shape[1:])}: {_brief(error)}"
                ) from error
            yield from logits


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:300]


def _unpickled(data: bytes) -> Any:
    if data.startswith(b"PK"):
        zips.open_zip(data, limits.IN_MEMORY_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ReadError(
            "is refused: it is damaged, or holds code or objects beyond plain weights. Nothing in it was run",
            remedy="Save only tensors, numbers and text: torch.save({'model_state_dict': "
            "model.state_dict()}, path).",
        ) from error
    except Exception as error:  # a damaged file surfaces as whatever the unpickler trips on
        raise ReadError("is refused: it is damaged, or is not a PyTorch checkpoint") from error


def _safetensors(data: bytes) -> Any:
    library = need("safetensors.torch", "torch", "--replay")
    try:
        return library.load(data)
    except Exception as error:  # besides the library's own error, an unknown type is a KeyError
        raise ReadError("is refused: it is damaged, or is not a safetensors file") from error


def _is_state(value: Any) -> bool:
    if not isinstance(value, Mapping) or not value:
        return False
    return all(isinstance(key, str) and isinstance(item, torch.Tensor) for key, item in value.items())


def _state(saved: Any) -> State:
    """The weights: the whole file, or what it holds under a usual key, or its only set of tensors."""
    if _is_state(saved):
        return dict(saved)
    held = [key for key, value in saved.items() if _is_state(value)] if isinstance(saved, Mapping) else []
    chosen = [key for key in _STATE_KEYS if key in held][:1] or held
    if len(chosen) != 1:
        cause = f"holds weights under {listing(map(str, held))}" if held else "holds no state_dict of tensors"
        raise ReadError(cause, remedy='Save the delivered weights under the key "model_state_dict".')
    return dict(saved[chosen[0]])


def _unwrapped(state: State, network: torch.nn.Module) -> State:
    """Remove the prefix that a wrapper such as DataParallel, torch.compile or Lightning gives every key."""
    parts = next(iter(state)).split(".")
    for depth in range(len(parts)):
        prefix = "".join(f"{part}." for part in parts[:depth])
        if state.keys() == {prefix + key for key in network.state_dict()}:
            return {key.removeprefix(prefix): tensor for key, tensor in state.items()}
    return state


def load_checkpoint(name: str, data: bytes, model: str | None, package: Path | None) -> Checkpoint | None:
    """The network with its weights loaded; None if it is none of the example's and --model is not given."""
    saved = _safetensors(data) if name.lower().endswith(".safetensors") else _unpickled(data)
    state = _state(saved)
    try:
        if str(saved.get("arch")) in networks.ARCHITECTURES:
            network = networks.build(saved["arch"], state)
        elif model:
            network = _users_network(model, package)
            network.load_state_dict(_unwrapped(state, network), strict=True)
        else:
            return None
    except (ValueError, RuntimeError) as error:
        raise ReadError(f"holds weights that do not match the model's layers: {_brief(error)}") from error
    return Checkpoint(network.eval(), _number(saved.get("threshold")), _number(saved.get("epoch")))


def _number(value: Any) -> float | None:
    return value if isinstance(value, int | float) else None


def _users_network(model: str, package: Path | None) -> torch.nn.Module:
    module, _, name = model.partition(":")
    if not module or not name:
        raise UsageError(f'--model takes module:Class, not "{model}".')
    if package is None or not Path.cwd().is_relative_to(package):
        sys.path.append(str(Path.cwd()))
    try:
        # Only the top level is looked up: finding a submodule would already run its parent.
        top, *rest = module.split(".")
        spec = importlib.util.find_spec(top)
        origin, folders = (spec.origin, spec.submodule_search_locations) if spec else (None, None)
        places = filter(None, [origin, *(Path(folder, *rest) for folder in folders or ())])
        if package and any(Path(str(place)).resolve().is_relative_to(package) for place in places):
            raise UsageError(
                f"--model {model} lies inside the package. Read it, and copy it out if you trust it."
            )
        network = getattr(importlib.import_module(module), name)()
    except UsageError:
        raise
    except Exception as error:  # the user's own module may raise anything
        raise UsageError(f"--model {model} cannot be built: {_brief(error)}") from error
    if not isinstance(network, torch.nn.Module):
        raise UsageError(f"--model {model} is not a torch.nn.Module.")
    return network
