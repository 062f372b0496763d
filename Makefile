# `make demo` needs only Python. The other targets build .env, which also holds R, with
# micromamba, mamba or conda.
PYTHON ?= python3
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
IN_ENV = PATH="$(CURDIR)/.env/bin:$$PATH" R_HOME="$(CURDIR)/.env/lib/R"
PIP = -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-oldest bench vignettes site

demo: .venv/.ready
	.venv/bin/pcakm --example iris

test: .env/.ready
	$(IN_ENV) ruff check .
	$(IN_ENV) ruff format --check .
	$(IN_ENV) mypy
	$(IN_ENV) actionlint .github/workflows/*.yml
	$(IN_ENV) pytest --require-r -n 2 --dist loadfile

test-oldest: .oldest/.ready
	.oldest/bin/pytest -n 2 --dist loadfile -m "not r" --ignore tests/test_docs.py

# DATA names a folder that holds optima/. PARTS picks some of the benchmarks.
bench: .env/.ready
	.env/bin/python $(PIP) --editable ".[bench]"
	$(IN_ENV) python -m benchmarks $(PARTS) $(if $(DATA),--data $(DATA))

vignettes: .env/.ready
	$(IN_ENV) python -m docs.tools.refresh

site: vignettes
	$(IN_ENV) python -m docs.tools.site

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python $(PIP) --editable .
	touch $@

.env/bin/R:
	$(call conda,.env,python=3.12 r-base r-cluster r-mass r-mclust r-survey r-factominer rpy2 actionlint)

.env/.ready: pyproject.toml | .env/bin/R
	.env/bin/python $(PIP) --editable ".[dev]"
	touch $@

# The oldest Python, and the lower bound of every dependency in pyproject.toml.
.oldest/.ready: pyproject.toml
	$(call conda,.oldest,python=3.11)
	.oldest/bin/python $(PIP) --editable ".[dev]" \
	  $$(grep -oE '"[a-z0-9-]+(\[[a-z,]+\])?>=[0-9.]+"' $< | grep -vE 'rpy2|hatchling' | tr -d '"' | sed 's/>=/==/')
	touch $@

define conda
@test -n "$(CONDA)" || { echo "Install micromamba, mamba or conda: it fetches R." >&2; exit 1; }
$(CONDA) create --quiet --yes --prefix "$(CURDIR)/$(1)" --override-channels -c conda-forge pip $(2)
endef
