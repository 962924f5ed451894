"""The results file: the scores, sizes and configuration of the tasks that were run together."""

from functools import lru_cache
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from glyphaudit.readers.logs import setting
from glyphaudit.storage import parsing

_Count = Annotated[int, Meta(ge=0, le=2**53)]
_DEFAULT_TOKEN_LIMIT = 256
_TOKEN_LIMITS = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")
_PROMPT_PARTS = ("description", "doc_to_text", "doc_to_choice", "gen_prefix")
PROMPT_SETTINGS = ("num_fewshot", "fewshot_seed", "system_instruction", "chat_template")
"""The settings that change every prompt by themselves."""


class ResultsFile(Struct, eq=False):
    results: dict[str, dict[str, Any]]
    """By task or group, then "<metric>,<filter>"."""
    n_samples: dict[str, dict[str, _Count]] = field(default_factory=dict, name="n-samples")
    n_shot: dict[str, int | None] = field(default_factory=dict, name="n-shot")
    higher_is_better: dict[str, dict[str, bool | None] | None] = {}
    group_subtasks: dict[str, list[str]] = {}
    configs: dict[str, dict[str, Any]] = {}
    config: dict[str, Any] = {}
    versions: dict[str, Any] = {}
    model_name: str | None = None
    chat_template: Any = None
    system_instruction: str | None = None
    fewshot_as_multiturn: bool | None = None
    path: str = ""

    @property
    def tasks(self) -> list[str]:
        return list(self.n_samples or self.configs)

    @property
    def model(self) -> str:
        return self.model_name or str(self.model_args.get("pretrained", ""))

    @property
    def model_args(self) -> dict[str, Any]:
        given = self.config.get("model_args") or {}
        if isinstance(given, dict):
            return given
        return {key: value for key, _, value in (pair.partition("=") for pair in str(given).split(","))}

    def scores(self, name: str) -> dict[tuple[str, str], float]:
        """The stated scores of a task or group, by metric and filter."""
        found = {}
        for key, value in self.results.get(name, {}).items():
            metric, _, filter_name = key.partition(",")
            if filter_name and not metric.endswith("_stderr") and type(value) in (int, float):
                found[metric, filter_name] = float(str(value))  # from text, a huge whole number is infinite
        return found

    def filters(self, task: str) -> list[str]:
        """A task's filters, in the order in which the harness applied and logged them."""
        return list(dict.fromkeys(name for _, name in self.scores(task)))

    def entries(self, task: str, key: str) -> list[dict[str, Any]]:
        """A task's metric_list or filter_list."""
        return parsing.objects_in(self.configs.get(task, {}).get(key))

    def steps(self, task: str, filter_name: str) -> list[dict[str, Any]]:
        """What a filter does to a response."""
        named = [entry for entry in self.entries(task, "filter_list") if entry.get("name") == filter_name]
        return parsing.objects_in(named[0].get("filter")) if named else []

    def directions(self, task: str) -> dict[str, bool]:
        """For each of a task's metrics that declares it, whether higher is better."""
        entries = self.entries(task, "metric_list")
        declared = {str(entry.get("metric")): entry.get("higher_is_better") for entry in entries}
        stated = declared | (self.higher_is_better.get(task) or {})
        return {metric: higher for metric, higher in stated.items() if isinstance(higher, bool)}

    def settings(self, task: str, filter_name: str) -> dict[str, str]:
        """How a task was evaluated. Only the use of a chat template counts, since each model has its own."""
        config, shots = self.configs.get(task, {}), self.n_shot.get(task)
        steps = self.steps(task, filter_name)
        found = {
            "num_fewshot": shots,
            "fewshot_seed": self.config.get("fewshot_seed") if shots else None,
            "chat_template": "applied to the prompts" if self.chat_template else "none",
            "fewshot_as_multiturn": self.fewshot_as_multiturn if shots and self.chat_template else None,
            "system_instruction": self.system_instruction or "none",
            "prompt": [config[key] for key in _PROMPT_PARTS if config.get(key)] or None,
            "regex_pattern": [step["regex_pattern"] for step in steps if "regex_pattern" in step] or None,
            "repeats": config.get("repeats"),
            "task_version": self.versions.get(task),
        }
        if isinstance(generation := config.get("generation_kwargs"), dict):
            found |= self._generation(generation)
        return {key: setting(value) for key, value in found.items() if value is not None}

    def _generation(self, given: dict[str, Any]) -> dict[str, Any]:
        """The generation settings, with the harness's defaults for those that are not given."""
        limits = [own[key] for own in (given, self.model_args) for key in _TOKEN_LIMITS if key in own]
        found = {
            "max_gen_toks": limits[0] if limits else _DEFAULT_TOKEN_LIMIT,
            "temperature": given.get("temperature", 1 if given.get("do_sample") else 0),
        }
        if found["temperature"]:
            found |= {key: given.get(key, "default") for key in ("top_p", "top_k")}
        return found


@lru_cache(maxsize=1)
def read_results(path: str, data: bytes) -> ResultsFile:
    """An lm-eval results file, parsed. It is cached, since each of a suite's samples files asks for it."""
    results = parsing.typed(parsing.json_value(data), ResultsFile, "lm-eval results file")
    results.path = path
    return results
