# Needs Python 3.11 or later, git and make. Everything else is installed into $(VENV).
VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
# Debian keeps PostgreSQL's server programs off PATH, and the tests look for them there too.
MISSING ?= $(shell PATH="$$PATH$$(printf ':%s' /usr/lib/postgresql/*/bin)"; \
	for name in initdb redis-server chromium; do command -v $$name >/dev/null || echo $$name; done; \
	command -v docker-compose >/dev/null || docker compose version >/dev/null 2>&1 || echo docker-compose)

.PHONY: demo test lint install requirements

demo: install
	@PATH="$(abspath $(BIN)):$$PATH" stilltrue demo
	@echo; echo "To have stilltrue on your PATH: . $(BIN)/activate"

test: $(VENV)/.development
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal $(if $(MISSING),-m "not needs_servers") $(PYTEST_ARGS)
	$(if $(MISSING),@echo "Not on PATH: $(MISSING). The tests that start such programs were left out; install them to run all.")

lint: $(VENV)/.development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed

# After a change to the dependencies in pyproject.toml. This alone needs uv.
requirements:
	$(COMPILE) --output-file requirements.txt
	$(COMPILE) --all-extras --constraint requirements.txt --output-file requirements-dev.txt

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Stilltrue needs Python 3.11 or later. Install one, or pass PYTHON=/path/to/it." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing into $(VENV). The first time takes a minute or two."
	@$(INSTALL) --requirement requirements.txt --editable .
	@touch $@

$(VENV)/.development: requirements-dev.txt $(VENV)/.installed
	@echo "Installing the development tools into $(VENV)."
	@$(INSTALL) --requirement requirements-dev.txt
	@touch $@
