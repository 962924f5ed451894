"""MLflow writes each kind of store, and its client reads it back."""

import mlflow
import pytest

import glyphaudit

SCORES = (0.3, 0.5, 0.9, 0.7, 0.6)


@pytest.fixture(params=["mlruns", "store.db"])
def store(request, ours, tmp_path):
    scheme = "sqlite:///" if request.param.endswith(".db") else "file:"
    mlflow.set_tracking_uri(f"{scheme}{tmp_path / request.param}")
    mlflow.set_experiment("study")
    return request.param


class Model(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input):
        return model_input


@pytest.mark.parametrize("first_step", [0, 1])
def test_a_model_and_a_summary_after_training_leave_the_last_step(store, ours, first_step):
    with mlflow.start_run() as run:
        for step, score in enumerate(SCORES, first_step):
            mlflow.log_metric("val/acc", score, step)
        history = mlflow.MlflowClient().get_metric_history(run.info.run_id, "val/acc")
        mlflow.log_metric("val/acc", max(SCORES))
        mlflow.pyfunc.log_model(name="model", python_model=Model(), pip_requirements=[])
    latest = mlflow.get_run(run.info.run_id).data.metrics["val/acc"]
    assert ours(store, "val/acc") == ({one.step: one.value for one in history}, latest)


def test_a_metric_on_two_data_sets_is_a_question(store, ours):
    with mlflow.start_run() as run:
        for score in (0.7, 0.99):
            mlflow.log_metric("accuracy", score)
    with pytest.raises(glyphaudit.UsageError, match="several times"):
        ours(store, "accuracy", pick="last")
    history = mlflow.MlflowClient().get_metric_history(run.info.run_id, "accuracy")
    assert [ours(store, f"accuracy#{n}")[1] for n in (1, 2)] == [one.value for one in history]


def test_nested_runs_and_their_export_give_what_search_runs_does(store):
    for optimizer in ("adam", "sgd"):
        with mlflow.start_run():
            mlflow.log_param("optimizer", optimizer)
            for seed in (1, 2, 3):
                with mlflow.start_run(nested=True):
                    mlflow.log_param("seed", seed)
                    mlflow.log_metric("test_acc", len(optimizer) / 10 + seed**2 / 100)
                    with mlflow.start_run(nested=True):
                        mlflow.log_metric("mean_test_score", 0.5)
    runs = mlflow.search_runs()
    runs.to_csv("export.csv", index=False)
    optimizers = runs.set_index("run_id")["params.optimizer"]
    scored = runs.dropna(subset="metrics.test_acc").sort_values("params.seed")
    theirs = scored.groupby(scored["tags.mlflow.parentRunId"].map(optimizers))["metrics.test_acc"]
    for path in (store, "export.csv"):
        report = glyphaudit.seeds(path, variant="optimizer", baseline="adam", score="test_acc")
        assert report.seeds[0].runs == {name: pytest.approx(tuple(own)) for name, own in theirs}
