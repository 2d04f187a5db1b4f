# `make fuzz` is a short run that is the same each time. `make fuzz FUZZ_SECONDS=600` gives each
# target that long, and keeps what it learns in build/fuzz/corpus. `make fuzz-table` runs one.
# An input that found a fault goes into corpus/ here, so that every later run tries it.

FUZZ_TARGETS := request reply plan call table launch description words import-clblast \
	import-libceed import-tuner import-csv import-header import-ranges
FUZZ_PROGRAMS := $(patsubst test/fuzz/%.c,%,$(wildcard test/fuzz/fuzz_*.c))
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_RUNS ?= 10000

FUZZ_INPUTS_description := $(wildcard kernels/builtin/*.json)
FUZZ_INPUTS_import-clblast := $(addprefix test/support/samples/,architectures.hpp named.h positional.hpp)
FUZZ_INPUTS_import-libceed := test/support/samples/libceed.h
FUZZ_INPUTS_import-tuner := test/support/samples/clblast_xaxpy_32.json
FUZZ_INPUTS_import-ranges := test/support/samples/ranges.cu

.PHONY: fuzz fuzz-programs $(FUZZ_TARGETS:%=fuzz-%)

## fuzz: run each fuzz target briefly, or for FUZZ_SECONDS
fuzz: $(FUZZ_TARGETS:%=fuzz-%)

# So that an ordinary build shows when a change has broken one.
test-programs: $(call objects,$(wildcard test/fuzz/*.c))

fuzz-programs:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='-O1 -gline-tables-only' \
		SANITIZE=address,undefined,fuzzer-no-link $(FUZZ_PROGRAMS:%=$(FUZZ_BUILD)/%)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzz-programs
	@test/fuzz/run $(FUZZ_BUILD) $* \
		$(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-runs=$(FUZZ_RUNS)) \
		$(FUZZ_INPUTS_$*) $(wildcard test/fuzz/corpus/$*/*)

$(BUILD)/obj/fuzzed.a: $(call objects,test/fuzz/fuzz.c test/fuzz/calls.c \
	$(wildcard client/lib/*.c) \
	$(filter-out daemon/main.c,$(wildcard daemon/*.c daemon/*/*.c)))

$(BUILD)/fuzz_%: $(BUILD)/obj/test/fuzz/fuzz_%.o $(BUILD)/obj/fuzzed.a $(COMMON)
	$(LINK) -fsanitize=fuzzer $(call libs,libuv sqlite3 libxxhash jansson $(MSGPACK)) -lm
