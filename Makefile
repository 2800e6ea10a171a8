PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: bench demo test lint format crds docs e2e image kind-up deploy

demo: $(VENV)/.sandbox ## Run all of it on a local control plane
	@$(BIN)/officerctl demo

test: $(VENV)/.dev ## Run the tests, on a real API server
	$(BIN)/pytest -q -n 3 --dist loadgroup

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra of pyproject.toml.
$(VENV)/.%: pyproject.toml | $(BIN)/pip
	@echo "Installing officer-operator[$*] into $(VENV) ..."
	@$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@

crds: $(VENV)/.dev ## Regenerate crds/ and the chart's CRDs from the models
	$(BIN)/officerctl crds --directory crds
	$(BIN)/officerctl crds --directory charts/officer-operator/files/crds

docs: $(VENV)/.dev ## Regenerate docs/cli.md and docs/resources.md
	$(BIN)/python docs/generate.py

e2e: $(VENV)/.dev $(VENV)/.e2e ## Run the end-to-end suites, after installing what they need
	e2e/install-packages
	$(BIN)/pytest -q e2e --ignore=e2e/bench --durations=10

# IMAGE, BASE and PLATFORM reach these through the environment. HELM_FLAGS go to `helm upgrade --install`.
image: $(VENV)/.sandbox ## Build the image
	@$(BIN)/python -m deploy image

kind-up: $(VENV)/.sandbox ## Build, load and install on kind, with the bundled HQ
	@$(BIN)/python -m deploy kind-up -- $(HELM_FLAGS)

deploy: $(VENV)/.sandbox ## Build, push and install on your cluster: make deploy IMAGE=REGISTRY/NAME:TAG
	@$(BIN)/python -m deploy deploy -- $(HELM_FLAGS)

bench: $(VENV)/.dev ## Measure forwarding: make bench ARGS="--only backlog FILE..."
	$(BIN)/python -m e2e.bench.forwarding $(ARGS)

.PHONY: chaos soak mutants
SEEDS ?= 30
JOBS ?= 2

chaos: $(VENV)/.dev ## Strike with seeded faults, and compare HQ with the files: make chaos SEEDS=30 JOBS=2
	SEEDS=$(SEEDS) $(BIN)/pytest -q -rP -n $(JOBS) e2e/chaos

soak: $(VENV)/.dev ## Run 10,000 pods and claims through the operator, and look for leaks
	$(BIN)/pytest -q -s e2e/soak/churn.py

mutants: $(VENV)/.dev ## Remove each guard in turn, and see its test fail
	$(BIN)/pytest -v -n $(JOBS) e2e/mutants/kill.py
