# Needs only Python 3.15 or later: the first command run creates .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
COURSE ?= course
NOTEBOOKS ?= $(wildcard book/*.ipynb book/appendices/*.ipynb)

.PHONY: book test lab coursework refresh lint requirements clean

# Execute every notebook and build the site into _build/html.
book: $(INSTALLED)
	$(BIN)/python -m tools.build_book

# Doctests, unit tests, every notebook against its stored outputs, and the site in a browser.
test: book
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 -rs \
		--nbval --site _build/html gpcore tests $(NOTEBOOKS) $(PYTEST_FLAGS)

lab: $(INSTALLED)
	$(BIN)/python -m jupyterlab --ip=127.0.0.1 --ServerApp.root_dir=. $(LAB_FLAGS) book/intro.ipynb

# Make the students' copies of the assignments in $(COURSE)/release. See docs/teaching.md.
coursework: $(INSTALLED)
	$(BIN)/python -m tools.coursework "$(COURSE)"

# Store the notebooks' outputs. For one: make refresh NOTEBOOKS=book/01-conditioning.ipynb
refresh: $(INSTALLED)
	$(BIN)/python -m tools.refresh $(NOTEBOOKS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Pin pyproject.toml's dependencies again, for every platform. Needs uv.
requirements:
	echo '-e .[book,test]' | uv pip compile - --quiet --universal --python-version 3.15 \
		--fork-strategy fewest --no-annotate --custom-compile-command 'make requirements' \
		--output-file requirements.txt

clean:
	rm -rf _build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache

$(INSTALLED): requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("Python 3.15 or later is needed: name it, as in make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt
	touch $@
