"""How an Inspect task was evaluated."""

from typing import Any

from glyphaudit.readers.inspect_log import reducers
from glyphaudit.readers.inspect_log.schema import EvalLog, Step
from glyphaudit.readers.logs import setting

_GENERATION = (
    *("max_tokens", "temperature", "top_p", "top_k", "system_message", "best_of", "num_choices"),
    *("reasoning_effort", "reasoning_tokens", "effort"),
)
_LIMITS = ("message_limit", "token_limit", "turn_limit", "time_limit", "working_limit", "cost_limit")
_SAMPLING_ARGUMENTS = frozenset({"seed", "shuffle", "epochs", "limit"})
"""Task arguments that choose the samples or their order, which pairing checks by itself."""


def settings(source: EvalLog, epochs: int) -> dict[str, str]:
    """The settings that could change the task's scores, each as one short line."""
    spec = source.eval
    generation = spec.model_generate_config | source.plan.config
    found: dict[str, Any] = {key: generation.get(key, "default") for key in _GENERATION}
    found |= {key: spec.config.get(key) or "none" for key in _LIMITS}
    found["solver"] = " > ".join(map(_call, source.plan.steps)) or None
    found["task_version"] = spec.task_version
    for key, value in spec.task_args.items():
        if key not in _SAMPLING_ARGUMENTS:
            found[f"task_{key}" if key in found else key] = "none" if value is None else value
    for scorer in spec.scorers or ():
        found[f"{scorer.name}_scorer"] = scorer.options or "default"
    for role, model in (spec.model_roles or {}).items():
        found[f"{role}_model"] = model.get("model") if isinstance(model, dict) else model
    stated = source.results.scores if source.results else []
    if any(reducers.depends_on_epochs(one.reducer or "mean") for one in stated):
        found["epochs"] = epochs
    return {key: setting(value) for key, value in found.items() if value is not None}


def _call(step: Step) -> str:
    """A solver step as `name(key=value)`.

    It omits the defaults, since versions differ in those that they log.
    """
    passed = step.params if step.params_passed is None else step.params_passed
    arguments = ", ".join(f"{key}={value!r}" for key, value in sorted(passed.items()))
    return f"{step.solver.rpartition('/')[2]}({arguments})"
