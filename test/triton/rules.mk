.PHONY: deps-triton test-triton bench-triton bench-launches

# The environment has the first version. The tests also run with each of the others over it.
TRITON_VERSION ?= 3.6.0
OTHER_TRITON_VERSIONS ?= 3.9.0
TRITON_ENV ?= build/triton-$(TRITON_VERSION)

# PyPI's PyTorch brings gigabytes of CUDA libraries, so conda-forge's build for CPUs is preferred.
# Loops in the interpreter of Triton 3.6 fail with NumPy 2.4.
$(TRITON_ENV)/installed:
	$(call say,INSTALL,Triton $(TRITON_VERSION) and PyTorch)
	rm -rf $(@D)
ifneq ($(CONDA),)
	$(CONDA) create --quiet --yes --prefix $(abspath $(@D)) --override-channels \
		--channel conda-forge python=3.11 'pytorch=*=cpu_generic*' 'numpy<2.4' pip
else
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet torch 'numpy<2.4'
endif
	$(@D)/bin/pip install --quiet --root-user-action=ignore --no-deps triton==$(TRITON_VERSION)
	touch $@

$(TRITON_ENV)/other/%/installed: $(TRITON_ENV)/installed
	$(call say,INSTALL,Triton $*)
	$(TRITON_ENV)/bin/pip install --quiet --root-user-action=ignore --no-deps --upgrade \
		--target $(@D) triton==$*
	touch $@

deps-triton: $(TRITON_ENV)/installed $(OTHER_TRITON_VERSIONS:%=$(TRITON_ENV)/other/%/installed)

TRITON_TESTS ?= test/triton --numprocesses=2 --dist=loadfile
TRITON_PYTEST = TRITON_PYTHON=$(abspath $(TRITON_ENV))/bin/python $(PYTEST) $(TRITON_TESTS)

# These test nothing that depends on Triton's version.
ANY_VERSION := $(patsubst %,--deselect=test/triton/test_%.py,cached_graphs guide waiting wheel) \
	$(addprefix --deselect=test/triton/test_cached_kernels.py::test_,another_triton a_daemon 32) \
	$(addprefix --deselect=test/triton/test_fallback.py::test_,a_stuck_daemon a_bad_setting \
		with_a_setting with_an_unknown_version enable_says) \
	$(addprefix --deselect=test/triton/test_launch_options.py::test_,lengths_in only_a_right \
		a_crash no_sample a_short_budget a_record) \
	$(addprefix --deselect=test/triton/test_serving.py::test_,a_record_reaches_another_user \
		pins_and_bans_outrank_verdicts an_export)

## test-triton: install Triton and PyTorch under build, and test the Python package with them
test-triton: all deps-triton
	@echo 'Triton $(TRITON_VERSION)'
	$(TRITON_PYTEST)
	set -e; for version in $(OTHER_TRITON_VERSIONS); do \
		echo "Triton $$version"; \
		TRITON_PATH=$(abspath $(TRITON_ENV))/other/$$version $(TRITON_PYTEST) $(ANY_VERSION); \
	done

## bench-triton: time a program's first call on a GPU; WORKLOAD=fla, mamba, liger, llama or resnet
WORKLOAD ?= fla
bench-triton: all
	PARAMD_BUILD=$(BUILD) $(PYTHON) test/bench/triton/run.py $(WORKLOAD)

## bench-launches: tune a program's launches on a GPU, and time it; WORKLOAD=attention, liger or mamba
bench-launches: WORKLOAD = attention
bench-launches: all
	PARAMD_BUILD=$(BUILD) $(PYTHON) test/bench/triton/tune.py $(WORKLOAD) $(BENCH)
