# Needs Python 3.11 to 3.14, git and make. Everything else is installed into $(VENV).
VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null && echo $$name && break; done)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTHONS := 3.11 3.12 3.13 3.14
PLATFORMS := x86_64-apple-darwin aarch64-apple-darwin x86_64-manylinux_2_28 aarch64-manylinux_2_28
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
# The test marks that this machine cannot serve. Debian keeps PostgreSQL's server programs off PATH.
MISSING ?= $(shell PATH="$$PATH$$(printf ':%s' /usr/lib/postgresql/*/bin)"; has() { command -v $$1 >/dev/null; }; \
	has initdb && has redis-server || echo needs_servers; \
	has chromium-headless-shell || has chromium || echo needs_browser; \
	has firefox && has geckodriver || echo needs_firefox; \
	has actionlint || echo needs_actionlint; \
	has claude && has codex && has gemini || echo needs_agents; \
	{ docker compose version --short || docker-compose version --short; } 2>/dev/null | grep -qv '^1\.' || echo needs_compose)
needs_servers := PostgreSQL and Redis (initdb, redis-server)
needs_browser := Chromium (chromium)
needs_firefox := Firefox (firefox, geckodriver)
needs_actionlint := actionlint
needs_agents := the agents' own commands (claude, codex, gemini)
needs_compose := Docker Compose 2 or later (no engine)

.PHONY: demo test test-long lint wheels benchmark install requirements

demo: install
	@PATH="$(abspath $(BIN)):$$PATH" stilltrue demo
	@echo; echo "To have stilltrue on your PATH: . $(BIN)/activate"

# `test-long` has the fault, fuzz and install runs, and `test` all the others.
test: MARKS := not long
test-long: MARKS := long
test test-long: $(VENV)/.development
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal --durations 10 -m "$(MARKS)$(MISSING:%= and not %)" $(PYTEST_ARGS)
	@$(foreach mark,$(MISSING),echo "Not installed, so any tests that need it were left out: $($(mark))";) true

lint: $(VENV)/.development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# For example: make benchmark BENCHMARK_ARGS="cold unchanged --repositories ~/clones". --help lists the rows.
benchmark: $(VENV)/.development
	$(BIN)/python -m benchmarks $(BENCHMARK_ARGS)

install: $(VENV)/.installed

# Every pin has a wheel for each Python that we declare, on macOS 14 and on Linux with glibc 2.28.
wheels: $(VENV)/.development
	@for python in $(PYTHONS); do for platform in $(PLATFORMS); do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile --quiet --only-binary :all: --python $(BIN)/python \
			--python-version $$python --python-platform $$platform requirements.txt requirements-dev.txt >/dev/null \
			|| { echo "A pin has no wheel for Python $$python on $$platform." >&2; exit 1; }; \
	done; done

# After a change to the dependencies in pyproject.toml. It uses the uv that `make test` installed.
requirements:
	$(COMPILE) --output-file requirements.txt
	$(COMPILE) --all-extras --constraint requirements.txt --output-file requirements-dev.txt

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Stilltrue needs Python 3.11 to 3.14. Install one, or pass PYTHON=/path/to/it." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing into $(VENV). The first time takes a minute or two."
	@$(INSTALL) --requirement requirements.txt --editable .
	@# pip compiles what it copies, but not an editable project, and Python may be told not to on first use.
	@$(BIN)/python -m compileall -q stilltrue analysis api cli hosts local reports service store worker
	@touch $@

$(VENV)/.development: requirements-dev.txt $(VENV)/.installed
	@echo "Installing the development tools into $(VENV)."
	@$(INSTALL) --requirement requirements-dev.txt
	@touch $@
