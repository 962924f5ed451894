"""The parts of an Inspect log that an audit reads."""

from typing import Any

from msgspec import Struct, field


class ScorerValue(Struct):
    value: Any = None
    answer: str | None = None
    reason: str | None = None
    metadata: dict[str, Any] | None = None


class OutputChoice(Struct):
    stop_reason: str | None = None


class Output(Struct):
    completion: str | None = None
    choices: list[OutputChoice] = []


class EvalSample(Struct):
    id: int | str
    epoch: int = 1
    input: Any = None
    target: Any = None
    choices: Any = None
    sandbox: Any = None
    files: Any = None
    setup: Any = None
    output: Output | None = None
    scores: dict[str, ScorerValue] | None = None
    metadata: dict[str, Any] | None = None
    error: Any = None
    invalidation: dict[str, Any] | None = None


class EvalDataset(Struct):
    samples: int | None = None
    sample_ids: list[int | str] | None = None


class Scorer(Struct):
    name: str
    options: dict[str, Any] | None = None


class Spec(Struct):
    task: str
    model: str
    dataset: EvalDataset
    config: dict[str, Any]
    task_version: int | str | None = None
    task_args: dict[str, Any] = {}
    model_generate_config: dict[str, Any] = {}
    model_roles: dict[str, Any] | None = None
    scorers: list[Scorer] | None = None


class Step(Struct):
    solver: str
    params: dict[str, Any] = {}
    params_passed: dict[str, Any] | None = None


class EvalPlan(Struct):
    steps: list[Step] = []
    config: dict[str, Any] = {}


class EvalMetric(Struct):
    value: Any = None
    params: dict[str, Any] = {}


class EvalScore(Struct):
    """The metrics of one scorer, or of one key of its values, under one reducer."""

    name: str
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, EvalMetric] = {}


class EarlyStopping(Struct):
    early_stops: list[Any] = []


class EvalResults(Struct):
    total_samples: int = 0
    scores: list[EvalScore] = []
    early_stopping: EarlyStopping | None = None


class Reduced(Struct):
    sample_id: int | str | None = None
    value: Any = None


class Reduction(Struct):
    scorer: str
    reducer: str | None = None
    samples: list[Reduced] = []


class EvalLog(Struct):
    eval: Spec
    plan: EvalPlan = field(default_factory=EvalPlan)
    status: str = "started"
    results: EvalResults | None = None
    samples: list[EvalSample] | None = None
    reductions: list[Reduction] | None = None
