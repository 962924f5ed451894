"""PyTorch's SummaryWriter writes event files, and TensorBoard's accumulator reads them back."""

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter

import glyphaudit


def theirs(folder, tag):
    points = EventAccumulator(folder).Reload().Scalars(tag)
    return {point.step: point.value for point in points}, points[-1].value


def test_purged_steps_are_gone(ours):
    for suffix, purge_step, steps in ((".1", None, (50, 100, 150, 200)), (".2", 101, (200, 300))):
        with SummaryWriter("run", purge_step=purge_step, filename_suffix=suffix) as writer:
            for step in steps:
                writer.add_scalar("val/acc", step / 1000 + float(suffix), step)
    assert ours("run", "val/acc") == theirs("run", "val/acc")


def test_the_subfolders_of_a_writer_belong_to_its_run(ours):
    with SummaryWriter("run") as writer:
        for step in range(5):
            writer.add_scalar("loss", 1 / (step + 1), step)
            writer.add_scalars("scores/acc", {"train": step / 5, "val": step / 7}, step)
        writer.add_hparams({"lr": 0.1, "seed": 3}, {"loss": 0.01}, run_name="settings")
    assert ours("run", "loss") == theirs("run", "loss")
    assert ours("run", "scores/acc/val") == theirs("run/scores_acc_val", "scores/acc")
    assert ours("run", "final_loss") == theirs("run/settings", "loss")


def test_each_call_of_add_hparams_in_a_sweep_is_a_run(ours):
    with SummaryWriter("sweep") as writer:
        for seed in (1, 2, 3):
            writer.add_hparams({"seed": seed}, {"acc": seed**2 / 10}, run_name=f"try{9 - seed}")
    expected = tuple(theirs(f"sweep/try{9 - seed}", "acc")[1] for seed in (1, 2, 3))
    assert glyphaudit.seeds("sweep").seeds[0].runs == {"runs": expected}
