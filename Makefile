PYTHON ?= python3
BIN := .venv/bin
NOTEBOOKS ?= $(wildcard notebooks/*.ipynb)

TOOLKIT := $(or $(CUDA),13)
# An environment of its own, so that `make test` shows that nothing else needs the toolkit.
CUDA_ENV := .venv-cuda$(TOOLKIT)

ifeq ($(filter 12 13,$(TOOLKIT)),)
$(error CUDA=$(CUDA) is not 12 or 13. nvidia-smi shows which you have)
endif

# The steps that a reader needs are in tasks.py, which needs no make.
# PINNED=1 installs the versions that are known to work together, and not the newest.
TASK := $(PYTHON) tasks.py $(if $(PINNED),--pinned)
INSTALL = $(TASK) install $(@D)

.PHONY: book pdf test lab refresh lint test-site test-installed test-released test-cuda \
	test-gpu record-compiled test-frameworks bench constraints lint-workflows test-platforms \
	test-windows test-arm

# Written last, and only by a build that has run to its end.
SITE := _build/html/downloads/pooledu-chapters.zip

book: .venv/installed
	$(TASK) book

$(SITE): .venv/installed _config.yml _toc.yml \
		$(shell find book notebooks pooledu -type f -not -path "*/__pycache__/*" -not -path "*/.*")
	$(TASK) book

pdf: $(SITE)
	$(TASK) pdf $(CHAPTERS)

test-site: $(SITE)
	$(BIN)/pytest --numprocesses auto --dist worksteal tests/site

# What `test` leaves out, and again what depends on Python's version or on having no compiler.
test-installed: .venv-wheel/installed
	.venv-wheel/bin/pytest --numprocesses auto --dist worksteal -m exhaustive tests
	.venv-wheel/bin/pytest --numprocesses auto --dist worksteal -m "not exhaustive" \
		tests/installed/*.py tests/gpu tests/browser tests/exercises/test_catalogue.py pooledu
	.venv-wheel/bin/pytest --numprocesses auto --dist loadscope --nbval \
		$$(grep -l is_fast notebooks/*.ipynb)

.venv-wheel/installed: $(SITE)
	rm -rf $(@D)
	$(INSTALL) "$$(echo $(<D)/*.whl)[test]" mypy

test: .venv/installed
	$(TASK) test

test-released: .venv-wheel/installed
	.venv-wheel/bin/pytest tests/released/saved_notebooks.py

lab: .venv/installed
	$(TASK) lab $(if $(CUDA),--cuda $(CUDA))

refresh: .venv/installed
	$(BIN)/python -m tests.notebooks.refresh $(NOTEBOOKS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-workflows: .venv-actionlint/bin/actionlint
	$<

.venv-actionlint/bin/actionlint:
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv-actionlint -c conda-forge actionlint

test-cuda: $(CUDA_ENV)/installed .venv-nvcc/installed
	$(CUDA_ENV)/bin/pytest --numprocesses auto --dist worksteal tests/compiled \
		$(patsubst %,tests/gpu/test_%.py,arithmetic compiler doctor launching programs subset)

test-gpu: export POOLEDU_REQUIRE_GPU := 1
test-gpu: export ALL_CASES := 1
test-gpu: $(CUDA_ENV)/installed .venv-nvcc/installed
	$(CUDA_ENV)/bin/python -m pooledu doctor
	$(CUDA_ENV)/bin/pytest --nbval
	$(CUDA_ENV)/bin/pytest -rs tests/hardware tests/compiled

test-platforms: .venv/installed
	$(BIN)/pytest tests/platforms

# Emulation is slow, so each gets what depends on it. For ARM, that is arithmetic and machine code.
ON_arm := $(wildcard tests/gpu/test_native.py) \
	"tests/gpu/test_arithmetic.py::test_operators_agree_with_the_compiler[uint32]" \
	"tests/backends/test_simd.py::test_against_loops[few-float32-first]" \
	"tests/backends/test_simd.py::test_against_loops[few-float32-last]" \
	tests/cli/test_grade.py::test_a_right_answer_in_a_folder_with_an_awkward_name
# Windows adds paths, encodings and processes.
ON_windows := $(ON_arm) tests/cli/test_students.py tests/gpu/test_doctor.py \
	tests/backends/test_simd.py::test_many_threads_call_at_once \
	tests/cli/test_grade.py::test_where_there_is_no_sandbox_nothing_is_run \
	tests/cli/test_a_class.py::test_right_answers_in_awkward_files \
	tests/test_tasks.py --nbval notebooks/08-first-kernel.ipynb

test-windows test-arm: test-%: .venv/installed
	UV=$(BIN)/uv tests/platforms/$*.sh -m pytest $(ON_$*) $(OPTIONS)

record-compiled: $(CUDA_ENV)/installed
	$(CUDA_ENV)/bin/python -m tests.compiled.record

FRAMEWORKS := $(patsubst %,.venv-%/installed,torch tensorflow paddle onnx)
PACKAGES_torch := torch==2.13.0 --editable .
PACKAGES_tensorflow := "tensorflow==2.22.*" "keras==3.16.*"
PACKAGES_paddle := paddlepaddle==3.3.1 setuptools
PACKAGES_onnx := "onnx==1.24.*" "onnxruntime==1.32.*"

test-frameworks: .venv/installed $(FRAMEWORKS)
	$(BIN)/pytest --capture=no tests/frameworks/live/test_*.py

$(FRAMEWORKS): .venv-%/installed:
	$(INSTALL) numpy $(PACKAGES_$*)

bench: .venv-peers/installed
	.venv-peers/bin/python -m pooledu bench $(OPTIONS)

.venv-peers/installed: pyproject.toml
	$(INSTALL) --editable . torch==2.13.0 onnx onnxruntime tensorflow scipy

# Of the CUDA toolkit only numba-cuda is pinned: the rest differs between CUDA 12 and 13.
constraints: .venv/installed
	{ echo "# Versions that pass every test on Linux with Python 3.11. Made by: make constraints"; \
	  $(BIN)/pip freeze --exclude-editable | grep -Ev "^(cuda|nvidia)-"; } > constraints.txt

.venv/installed: requirements.txt pyproject.toml
	$(TASK) install

$(CUDA_ENV)/installed: pyproject.toml
	$(INSTALL) --editable ".[cuda$(TOOLKIT),test]"

# For the C++ of chapter 23. It needs g++.
.venv-nvcc/installed:
	$(INSTALL) "cuda-toolkit[nvcc,cudart,cccl]==13.5.*"
