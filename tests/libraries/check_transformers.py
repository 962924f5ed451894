"""Hugging Face's Trainer loads its best checkpoint and evaluates it, with each of its loggers."""

import mlflow
import pytest
import torch
from transformers import Trainer, TrainerState, TrainingArguments

SCORES = (0.61, 0.93, 0.74, 0.65)
DATA = [{"x": torch.ones(1), "labels": torch.zeros(1)}] * 4


class Model(torch.nn.Module):
    """It outputs the score of the epoch that its weights are from."""

    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)
        self.register_buffer("batches", torch.tensor(0))

    def forward(self, x, labels):
        self.batches += self.training
        score = SCORES[(self.batches - 1) // len(DATA)]
        return {"loss": (self.layer(x) - labels).square().mean(), "logits": torch.full_like(x, score)}


@pytest.mark.parametrize("strategy", [{"strategy": "epoch"}, {"strategy": "steps", "steps": 5}])
def test_every_log_gives_the_evaluations_of_the_training(ours, tmp_path, strategy):
    mlflow.set_tracking_uri(f"file:{tmp_path}/mlruns")
    mlflow.set_experiment("study")
    arguments = TrainingArguments(
        "out",
        num_train_epochs=len(SCORES),
        per_device_train_batch_size=1,
        load_best_model_at_end=True,
        metric_for_best_model="accuracy",
        report_to=["tensorboard", "mlflow"],
        disable_tqdm=True,
        **{f"{what}_{key}": value for what in ("eval", "save") for key, value in strategy.items()},
    )
    trainer = Trainer(
        Model(),
        arguments,
        train_dataset=DATA,
        eval_dataset=DATA,
        compute_metrics=lambda outputs: {"accuracy": float(outputs.predictions.mean())},
    )
    with mlflow.start_run():
        trainer.train()
        trainer.save_state()
        history = TrainerState.load_from_json("out/trainer_state.json").log_history
        after = trainer.evaluate()["eval_accuracy"]
    trainer.save_state()
    theirs = {entry["step"]: entry["eval_accuracy"] for entry in history if "eval_accuracy" in entry}
    assert after == pytest.approx(max(SCORES))
    for path in ("out/trainer_state.json", "out/runs", "mlruns"):
        assert ours(path, "eval_accuracy") == (pytest.approx(theirs), pytest.approx(SCORES[-1]))
        assert ours(path, "final_eval_accuracy")[1] == pytest.approx(after)
