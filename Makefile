PYTHON ?= python3
DEV := .venv/bin
LOWEST := .venv-lowest/bin
# The dev extra, less the project's own extras and the linters.
DEV_EXTRA := import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies']['dev'], sep='\n')
NOT_FOR_TESTS := ^(glyphaudit|import-linter|mypy|ruff|types-)|-stubs
CORE_TESTS ?= tests --ignore tests/lab --ignore tests/checks/test_replay.py --ignore tests/study/test_cluster.py \
	--ignore tests/tui/test_snapshots.py --deselect tests/test_manual.py::test_what_is_generated_is_current

# What each tracker's check installs beside the libraries of .venv, whose torch it shares.
TRACKERS := lightning mlflow transformers tensorboard inspect
TRACKERS_VENV ?= .venv-trackers
NEEDS_lightning := lightning mlflow
NEEDS_mlflow := mlflow
NEEDS_transformers := transformers accelerate mlflow
NEEDS_tensorboard := tensorboard
NEEDS_inspect := inspect-ai

.PHONY: demo test test-lowest test-trackers $(TRACKERS:%=test-%) lint

# Audit the shipped example. Installs the core only: no torch.
demo: .venv-demo/.ready
	.venv-demo/bin/glyphaudit demo $(ARGS)

# Many tests start the command, which is slow where Python may not cache its bytecode.
test: lint
	$(DEV)/python -m compileall -q glyphaudit tui
	$(DEV)/pytest -q -n auto

# The core tests, with every library at the lowest version that pyproject.toml allows. No torch, no Dask.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	$(LOWEST)/pip install --quiet uv
	$(LOWEST)/uv pip compile --quiet --python $(LOWEST)/python --resolution lowest-direct --only-binary :all: --no-deps \
		--extra formats --output-file .venv-lowest/lowest.txt pyproject.toml
	$(LOWEST)/python -c "$(DEV_EXTRA)" | grep -vE '$(NOT_FOR_TESTS)' >> .venv-lowest/lowest.txt
	$(LOWEST)/uv pip install --quiet --python $(LOWEST)/python -r .venv-lowest/lowest.txt .
	$(LOWEST)/pytest -q $(CORE_TESTS)

# The real library writes runs, and our values are compared with those of its own reader.
test-trackers: $(TRACKERS:%=test-%)

$(TRACKERS:%=test-%): test-%: $(TRACKERS_VENV)/.ready
	$(TRACKERS_VENV)/bin/pip install --quiet -c constraints.txt $(NEEDS_$*)
	HF_HUB_OFFLINE=1 MLFLOW_DISABLE_TELEMETRY=true MLFLOW_ALLOW_FILE_STORE=true \
		$(TRACKERS_VENV)/bin/python -m pytest -q -W ignore tests/libraries/check_$*.py

$(TRACKERS_VENV)/.ready: | .venv/.ready
	$(DEV)/python -m venv $(TRACKERS_VENV)
	$(DEV)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$($(TRACKERS_VENV)/bin/python -c 'import site; print(site.getsitepackages()[0])')/dev.pth"
	touch $@

lint: .venv/.ready
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports

.venv-demo/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(DEV)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
