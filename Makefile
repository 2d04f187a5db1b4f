# README.md lists the targets. Each folder's own rules are in its rules.mk.

VERSION := 0.1.0

PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
BUILD ?= build
PYTHON ?= /usr/bin/python3

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)

# SANITIZE=address,undefined or SANITIZE=thread, best with a BUILD of its own.
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)

# Asked only when used, so that `make deps` works on a machine that has none of them yet.
MSGPACK = $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
libs = $(shell pkg-config --libs $(1))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

ALL_CPPFLAGS = -I. -I$(BUILD)/obj -D_GNU_SOURCE -DPARAMD_VERSION='"$(VERSION)"' -DCL_TARGET_OPENCL_VERSION=120 \
	$(shell pkg-config --cflags $(MSGPACK) jansson libuv sqlite3 libsystemd) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	$(WARNINGS) $(SANITIZERS) $(CFLAGS)
LINK = $(CC) $(ALL_CFLAGS) -Wl,--gc-sections,--as-needed $(LDFLAGS) -o $@ $(filter %.o %.a,$^)

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean demo deps FORCE

all:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.a:
	@rm -f $@
	$(AR) rcs $@ $(filter %.o,$^)

# What the programs share. The linker takes from it only what each one uses.
COMMON := $(BUILD)/obj/common.a
$(COMMON): $(call objects,$(wildcard proto/*.c tables/*.c tables/*/*.c))

$(BUILD)/obj/tables/device/names.o: tables/device/names.json

# The programs find their files from where they are; see tables/base/paths.c. The header is rewritten
# only when its text would change, so that `make install LIBDIR=...` rebuilds just what it must.
LIBDIR_FROM_BINDIR = $(shell realpath -sm --relative-to='$(BINDIR)' '$(LIBDIR)')
$(BUILD)/obj/tables/base/paths.o: $(BUILD)/obj/layout.h
$(BUILD)/obj/layout.h: FORCE
	@mkdir -p $(@D)
	@echo '#define LIBDIR_FROM_BINDIR "$(LIBDIR_FROM_BINDIR)"' >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

all: $(BUILD)/data
$(BUILD)/data:
	mkdir -p $@
	ln -sfnr tables/data $@/tables
	ln -sfnr kernels/builtin $@/kernels

include daemon/rules.mk kernels/rules.mk client/rules.mk docs/rules.mk test/rules.mk \
	$(wildcard test/*/rules.mk test/bench/*/rules.mk) install.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

DEBIAN_PACKAGES := build-essential pkg-config libuv1-dev libmsgpack-dev libjansson-dev \
	libsqlite3-dev libsystemd-dev ocl-icd-opencl-dev pocl-opencl-icd libclblast-dev \
	libcmocka-dev python3-pytest python3-msgpack libnss-wrapper oclgrind strace systemd \
	scdoc bash-completion zsh

# For Debian and Ubuntu. MORE_PACKAGES is for CI's and the benchmarks' extras.
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
deps:
	$(SUDO) apt-get update -q
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
		$(DEBIAN_PACKAGES) $(MORE_PACKAGES)

# `make -j deps test` must not start compiling before the packages are there.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

TIDY := $(addprefix tidy/,$(shell find client daemon kernels proto tables test -name '*.c'))
.PHONY: tidy $(TIDY)
tidy: $(TIDY)
$(TIDY): tidy/%: $(BUILD)/obj/layout.h
	@clang-tidy --quiet $* -- $(ALL_CPPFLAGS) -Iclient/lib -std=gnu11 -fno-caret-diagnostics

demo: all
	@client/examples/demo.sh $(BUILD)

clean:
	rm -rf $(BUILD)
