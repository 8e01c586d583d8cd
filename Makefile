# Use the machine's uv if it has one, and otherwise install a private copy. It takes the Python of
# .python-version, or of UV_PYTHON.
UV := $(or $(shell command -v uv),.cache/uv/bin/uv)
BIN := .venv/bin

.PHONY: demo test test-encoder lint compiled services chaos fuzz bench

demo: .venv/.synced
	$(BIN)/starcast demo

test: .venv/.synced
	@$(MAKE) --no-print-directory --jobs 2 lint compiled
	$(BIN)/pytest --numprocesses 3 --dist worksteal

# In an environment of its own, as PyTorch takes some GB. It downloads a model of 670 MB.
test-encoder: | $(UV)
	UV_PROJECT_ENVIRONMENT=.cache/encoder $(UV) run --locked --extra encoder \
		pytest tests/pretrained

chaos: .venv/.synced
	$(BIN)/python -m tests.proof $(DUMP)

fuzz: .venv/.synced
	$(BIN)/pytest --numprocesses 2 --hypothesis-profile long tests/fuzz

# As in: make bench ONLY="replay live" RUNS=1 COPIES=2
bench: .venv/.synced
	@$(UV) run --quiet --locked --group bench python -m benchmarks.suite \
		$(ONLY) $(if $(RUNS),--runs $(RUNS)) $(if $(COPIES),--copies $(COPIES))

lint: .venv/.synced
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# The bytecode and the model, once, and not in each of the tests' hundreds of processes.
compiled: .venv/.synced
	$(BIN)/python -m compileall -q worker model_store producers tests
	$(BIN)/starcast replay tests/dumps/formats/yelp.json >/dev/null

services: .venv/.synced
	@$(BIN)/python -m tests.servers

.venv/.synced: .python-version pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --compile-bytecode
	@touch $@

.cache/uv/bin/uv:
	python3 -m venv .cache/uv
	.cache/uv/bin/pip install --quiet uv==0.14.1
