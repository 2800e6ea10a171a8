PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint format crds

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

crds: $(VENV)/.dev ## Regenerate crds/ from the models
	$(BIN)/officerctl crds --directory crds
