# The checks that .ci/run makes besides the tests. None of them needs git.

.PHONY: deps-ci lint lint-c lint-shell lint-python tidy check-abi

## deps-ci: install the same, and the tools for lint, tidy, check-abi and fuzz
deps-ci: MORE_PACKAGES += abigail-tools clang clang-format clang-tidy libclang-rt-dev mypy \
	python3-venv shellcheck
deps-ci: deps

SOURCE_FOLDERS := .ci client daemon debian docs fleet kernels proto systemd tables test wheel
sources = $(sort $(foreach pattern,$(1),$(shell find $(SOURCE_FOLDERS) -name '$(pattern)')))

## lint: check the format of C, and lint the shell scripts and Python
lint: lint-c lint-shell lint-python

lint-c:
	clang-format --dry-run --Werror $(call sources,*.c *.h *.cc *.cpp *.cu *.cl)

lint-shell:
	grep -rlIZE '^#!.*sh$$|^# shellcheck shell=' $(SOURCE_FOLDERS) | xargs -0 shellcheck

# Debian 12 has no ruff. The version is fixed, because each one formats a little differently.
RUFF_VERSION := 0.17.8
RUFF := $(BUILD)/ruff-$(RUFF_VERSION)/bin/ruff
$(RUFF):
	$(call say,PIP,ruff $(RUFF_VERSION))
	$(PYTHON) -m venv $(BUILD)/ruff-$(RUFF_VERSION)
	$(@D)/pip install --quiet --disable-pip-version-check ruff==$(RUFF_VERSION)

# mypy gets the files that ruff.toml selects, without the tests.
lint-python: $(RUFF)
	$(RUFF) check --quiet .
	$(RUFF) format --quiet --diff .
	$(RUFF) check --quiet --show-files $(filter-out test,$(SOURCE_FOLDERS)) | \
		xargs -rd '\n' $(PYTHON) -m mypy --config-file=.ci/mypy.ini --cache-dir=$(BUILD)/mypy-cache

TIDY := $(addprefix tidy/,$(call sources,*.c))
.PHONY: $(TIDY)
## tidy: run clang-tidy on all C; tidy/FILE.c runs it on one file
tidy: $(TIDY)
$(TIDY): tidy/%: $(BUILD)/obj/layout.h
	$(call say,TIDY,$*)
	clang-tidy --quiet $* -- $(ALL_CPPFLAGS) -Iclient/lib -std=gnu11 $(WARNINGS) -Werror \
		-fno-caret-diagnostics

# The dump holds the functions and public types of release 1's library, and never changes. It was
# made in that release's tree with:
#   abidw --header-file client/paramd.h --drop-private-types --drop-undefined-syms \
#       --exported-interfaces-only --no-architecture --no-corpus-path --no-comp-dir-path \
#       --no-elf-needed --no-show-locs build/libparamd.so.1
## check-abi: check that libparamd keeps every function and type of release 1
check-abi: $(BUILD)/$(SONAME)
	abidiff --no-added-syms --no-architecture --fail-no-debug-info \
		.ci/libparamd-release1.abi $<
