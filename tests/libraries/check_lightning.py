"""Lightning trains, then validates its best checkpoint, with each of its loggers."""

from pathlib import Path

import lightning
import pytest
import torch
from lightning.pytorch import callbacks, loggers
from torch.utils.data import DataLoader

SCORES = (0.61, 0.72, 0.93, 0.74, 0.65, 0.56, 0.47)
LOGGERS = {
    "csv": lambda: (loggers.CSVLogger("runs"), "runs"),
    "events": lambda: (loggers.TensorBoardLogger("runs"), "runs"),
    "mlflow": lambda: (loggers.MLFlowLogger(tracking_uri=f"file:{Path.cwd()}/mlruns"), "mlruns"),
}


class Model(lightning.LightningModule):
    """Its score is that of the epoch that its weights are from."""

    def __init__(self, seed=1):
        super().__init__()
        self.save_hyperparameters()
        self.layer = torch.nn.Linear(1, 1)
        self.register_buffer("trained_in", torch.tensor(0))

    def training_step(self, batch, _):
        self.trained_in.fill_(self.current_epoch)
        loss = self.layer(batch).square().mean()
        self.log("train_loss", loss)
        return loss

    def validation_step(self, *_):
        self.log("val_acc", SCORES[self.trained_in])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)


def trainer_with(logger, epochs=7, **options):
    best = callbacks.ModelCheckpoint("checkpoints", monitor="val_acc", mode="max", save_last=True)
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "log_every_n_steps": 1}
    return lightning.Trainer(max_epochs=epochs, logger=logger, callbacks=[best], **quiet, **options)


@pytest.mark.parametrize("kind", LOGGERS)
@pytest.mark.parametrize(("batches", "every"), [(4, 1), (1, 1), (4, 2)])
@pytest.mark.parametrize("same_trainer", [True, False])
def test_the_last_step_is_not_the_best_checkpoint(ours, kind, batches, every, same_trainer):
    logger, path = LOGGERS[kind]()
    trainer, data = trainer_with(logger, check_val_every_n_epoch=every), DataLoader(torch.ones(batches, 1))
    trainer.fit(Model(), data, data)
    last, best = SCORES[7 // every * every - 1], trainer.checkpoint_callback
    if not same_trainer:
        trainer = trainer_with(logger if kind == "mlflow" else LOGGERS[kind]()[0])
    trainer.validate(Model(), data, ckpt_path=best.best_model_path, verbose=False)
    curve, score = ours(path, "val_acc")
    assert list(curve.values()) == pytest.approx(SCORES[every - 1 :: every])
    assert score == pytest.approx(last)
    assert ours(path, "val_acc", pick="best:val_acc")[1] == pytest.approx(best.best_model_score.item())


@pytest.mark.parametrize("kind", ["csv", "events"])
def test_a_resumed_training_is_one_run(ours, kind):
    data = DataLoader(torch.ones(4, 1))
    first = trainer_with(LOGGERS[kind]()[0], epochs=5)
    first.fit(Model(), data, data)
    second = trainer_with(LOGGERS[kind]()[0])
    second.fit(Model(), data, data, ckpt_path=first.checkpoint_callback.best_model_path)
    curve, score = ours("runs", "val_acc")
    assert list(curve.values()) == pytest.approx(SCORES)
    assert score == pytest.approx(second.callback_metrics["val_acc"].item())
