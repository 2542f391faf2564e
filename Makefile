PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := build/demo/car-rental

.PHONY: demo test test-long test-model test-clients lint benchmarks examples

# The logs hold violations, so the judge must exit 1.
demo: $(VENV)/.installed
	rm -rf $(DEMO) && mkdir -p $(DEMO) && cp examples/car-rental/BEHAVIOR.md $(DEMO)
	@echo "Drafting a judge from the policy. This is a replay of a strong model's recorded replies; no model is called."
	$(BIN)/bjc compile $(DEMO) examples/car-rental/traces --replay examples/car-rental/drafting.json
	$(BIN)/bjc judge $(DEMO) examples/car-rental/traces --no-llm --html $(DEMO)/report.html; test $$? -eq 1

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto

# Compares generated modules with the reference interpreter on many random judges, with fresh seeds.
test-long: $(VENV)/.installed-dev
	BJC_LONG_PROPERTIES=300 $(BIN)/pytest -q -n auto tests/codegen/test_against_reference.py

# Needs BJC_TEST_MODEL_URL and BJC_TEST_MODEL: a real OpenAI-compatible server, and a model that it serves.
test-model: $(VENV)/.installed-dev
	@test -n "$$BJC_TEST_MODEL_URL" || { echo "set BJC_TEST_MODEL_URL first"; exit 2; }
	$(BIN)/pytest -q tests/models/test_real_server.py

# Runs the real coding clients on a scripted model, with only loopback. Needs Linux, npm, unshare and ip.
test-clients: $(VENV)/.installed-dev
	npm install --prefix build/clients --no-audit --no-fund \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0
	BJC_TEST_CLIENTS=$(CURDIR)/build/clients/node_modules/.bin \
		unshare -rn sh -c 'ip link set lo up && $(BIN)/pytest -q tests/*/test_real_clients.py'

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks

# Run this after a change to the code generator.
examples: $(VENV)/.installed
	for judge in examples/*/judge.bj; do $(BIN)/bjc compile $$judge || exit 1; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ $(VENV)/.installed
