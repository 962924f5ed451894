import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from glyphaudit import networks
from glyphaudit.lab.generate import generate
from glyphaudit.lab.repeats import WEIGHT_DECAY, repeat
from glyphaudit.lab.train import Examples, fit, loss_on, prepare

DATA = generate(5, size=12, scenes=(24, 6, 6))


def test_the_best_epoch_is_kept_and_not_the_last():
    run = prepare(networks.LINEAR, DATA, seed=1, epochs=12)
    # Validated against wrong labels, the network gets worse as it learns.
    run = replace(run, val=Examples(run.train.images, (run.train.targets + 1) % 3))
    trained = fit(run)
    assert trained.best == min(trained.history, key=lambda epoch: epoch.val_loss)
    assert trained.best.epoch < 12
    assert loss_on(trained.network, run.val) == trained.best.val_loss


def test_runs_in_threads_equal_runs_alone():
    runs = [prepare(networks.CNN, DATA, seed=seed, epochs=3) for seed in range(4)]
    alone = [fit(run).history for run in runs]
    torch.manual_seed(99)
    with ThreadPoolExecutor(4) as pool:
        assert [trained.history for trained in pool.map(fit, runs)] == alone
    assert len(set(alone)) == 4


def test_repeats_are_paired_by_seed_and_can_be_pickled():
    def run_all(function, runs):
        assert pickle.loads(pickle.dumps(function)) is function
        return [run.seed + run.weight_decay for run in pickle.loads(pickle.dumps(runs))]

    assert repeat(WEIGHT_DECAY, DATA, [7, 8], 1, lambda *_: None, run_all) == [
        (7, 7, 7 + 1e-4),
        (8, 8, 8 + 1e-4),
    ]


@pytest.mark.parametrize("arch", [networks.UNET, networks.CNN, networks.LINEAR])
def test_a_network_is_rebuilt_from_its_state_alone(arch):
    original, images = networks.untrained(arch, 15, 4), torch.rand(2, 1, 15, 15)
    rebuilt = networks.build(arch, original.state_dict())
    assert not rebuilt.training
    assert torch.equal(rebuilt(images), original(images))


def test_an_unknown_architecture_or_a_wrong_state_is_refused():
    state = networks.untrained(networks.CNN, 12, 3).state_dict()
    with pytest.raises(ValueError, match="unknown architecture 'resnet'"):
        networks.build("resnet", state)
    for wrong in (state, {}):
        with pytest.raises(ValueError, match="do not fit linear"):
            networks.build(networks.LINEAR, wrong)


def test_weight_decay_changes_the_run():
    # Accuracy is too coarse to show it: A and B often tie.
    a, b = (fit(prepare(networks.CNN, DATA, seed=1, epochs=3, weight_decay=decay)) for decay in (0, 1e-4))
    assert a.best.val_loss != b.best.val_loss
