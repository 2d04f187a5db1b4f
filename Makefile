# `make help` lists the targets, from the lines that start with ##. Each folder's own rules are in
# its rules.mk.

VERSION := 0.3.0

PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
BUILD ?= build
PYTHON ?= /usr/bin/python3
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)

# SANITIZE=address,undefined or SANITIZE=thread, best with a BUILD of its own.
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)

# A recipe prints one short line with $(call say,ACTION,FILE). V=1 prints the commands instead, and
# `make -s` prints neither.
ifneq ($(V),1)
.SILENT:
ifeq ($(findstring s,$(firstword -$(MAKEFLAGS))),)
say = $(info $(shell printf '  %-7s %s' '$(1)' '$(2)'))
endif
endif

# Asked only when used, so that `make deps` works on a machine that has none of them yet.
# What every object needs is asked only once.
once = $(eval $(1) := $$(shell $(2)))$($(1))
MSGPACK = $(call once,MSGPACK,pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
LIBS_CPPFLAGS = $(call once,LIBS_CPPFLAGS,pkg-config --cflags $(MSGPACK) jansson libuv sqlite3 \
	libxxhash)
libs = $(shell pkg-config --libs $(1))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

ALL_CPPFLAGS = -I. -I$(BUILD)/obj -D_GNU_SOURCE -DPARAMD_VERSION='"$(VERSION)"' -DCL_TARGET_OPENCL_VERSION=120 \
	$(LIBS_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	$(WARNINGS) $(SANITIZERS) $(CFLAGS)
LINK = $(call say,LINK,$@)$(CC) $(ALL_CFLAGS) -Wl,--gc-sections,--as-needed $(LDFLAGS) -o $@ \
	$(filter %.o %.a,$^)

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean demo deps help FORCE

## all: build the daemon, paramctl and the libraries (the default)
all:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC,$<)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.a:
	@rm -f $@
	$(call say,AR,$@)
	$(AR) rcs $@ $(filter %.o,$^)

# What the programs share. The linker takes from it only what each one uses.
COMMON := $(BUILD)/obj/common.a
$(COMMON): $(call objects,$(wildcard proto/*.c tables/*/*.c tables/*/*/*.c))

$(BUILD)/obj/tables/device/names.o: tables/device/names.json
$(BUILD)/obj/tables/formats/write_header.o: tables/formats/header_lookup.inc

# The programs find their files from where they are; see tables/base/paths.c. The header is rewritten
# only when its text would change, so that `make install LIBDIR=...` rebuilds just what it must.
LIBDIR_FROM_BINDIR = $(shell realpath -sm --relative-to='$(BINDIR)' '$(LIBDIR)')
$(BUILD)/obj/tables/base/paths.o: $(BUILD)/obj/layout.h
$(BUILD)/obj/layout.h: FORCE
	@mkdir -p $(@D)
	@line='#define LIBDIR_FROM_BINDIR "$(LIBDIR_FROM_BINDIR)"'; \
		echo "$$line" | cmp -s - $@ || echo "$$line" >$@

all: $(BUILD)/data/python
$(BUILD)/data/python:
	mkdir -p $(@D)
	ln -sfnr tables/data $(@D)/tables
	ln -sfnr kernels/builtin $(@D)/kernels
	ln -sfnr client/python $@

include daemon/rules.mk fleet/rules.mk kernels/rules.mk client/rules.mk docs/rules.mk test/rules.mk \
	$(wildcard test/*/rules.mk test/*/*/rules.mk) install.mk wheel/rules.mk $(wildcard .ci/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

DEBIAN_PACKAGES := build-essential pkg-config libuv1-dev libmsgpack-dev libjansson-dev \
	libsqlite3-dev libxxhash-dev libhiredis-dev libsodium-dev \
	ocl-icd-opencl-dev pocl-opencl-icd libclblast-dev redis-server \
	libcmocka-dev python3-pytest python3-pytest-xdist python3-msgpack python3-numpy python3-yaml \
	libnss-wrapper oclgrind strace systemd \
	scdoc cmake bash-completion zsh clblast-tests git musl-tools

# For Debian and Ubuntu. MORE_PACKAGES is for CI's and the benchmarks' extras.
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
## deps: install the Debian packages that the build and the tests need
deps:
	$(SUDO) apt-get update -q
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
		$(DEBIAN_PACKAGES) $(MORE_PACKAGES)

# `make -j deps test` must not start compiling before the packages are there.
ifneq ($(filter deps deps-ci,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

$(BUILD)/eigenvalue: $(call objects,client/examples/eigenvalue.c)
	$(LINK) $(call libs,clblast OpenCL) -lm
test-programs: $(BUILD)/eigenvalue

## demo: observe a CLBlast program, tune it, and run it again, in about a minute
demo: all $(BUILD)/eigenvalue
	@client/examples/demo.sh $(BUILD)

## clean: delete the build folder
clean:
	rm -rf $(BUILD)

## test: run the unit tests and the tests through the socket
## test-quick: run the unit tests and those that need no device, in about a minute
## test-device: run the tests that need an OpenCL device, such as PoCL's
## test-unit: run the unit tests alone
## test-sockets: run the tests through the socket; TESTS='test/serving/test_lookup.py -k tier' picks some
## test-programs: build all that the tests need
## test-gpu: run the checks that need a GPU
## bench-gpu: measure kernels, the search and tuning on a GPU
## help: list the targets
help:
	@echo 'Targets:'
	@sed -n 's/^## //p' $(filter-out %.d,$(MAKEFILE_LIST)) | LC_ALL=C sort -t: -k1,1 -u | \
		awk '{ name = $$1; sub(/:$$/, "", name); $$1 = ""; printf "  %-14s%s\n", name, $$0 }'
	@printf '%s\n' '' 'Variables:' \
		'  V=1            print every command' \
		'  BUILD=DIR      build there (default: build)' \
		'  PREFIX=DIR     install there (default: /usr/local); DESTDIR=DIR stages the files' \
		'  SANITIZE=LIST  build with sanitizers, such as address,undefined' \
		'  WERROR=-Werror treat warnings as errors'
