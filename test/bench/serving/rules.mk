.PHONY: bench bench-state bench-cache

SERVING_BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/bench/serving/*.c))

$(SERVING_BENCHMARKS): $(BUILD)/%: $(BUILD)/obj/%.o $(COMMON) $(BUILD)/libparamd.so
	@mkdir -p $(@D)
	$(LINK) -L$(BUILD) -lparamd -Wl,-rpath,'$$ORIGIN/../../..'

# So that CI compiles them.
test-programs: $(SERVING_BENCHMARKS)

## bench: measure lookups, reloads and memory; BENCH=speed, beside, reload or soak picks one
bench: all $(SERVING_BENCHMARKS)
	PARAMD_BUILD=$(BUILD) $(PYTHON) test/bench/serving/run.py $(BENCH)

## bench-state: measure pins and listings with a large state database
bench-state: all
	PARAMD_BUILD=$(BUILD) $(PYTHON) test/bench/state.py

## bench-cache: measure a hit in the kernel cache, and the daemon's memory, with 100,000 entries
bench-cache: all
	PARAMD_BUILD=$(BUILD) $(PYTHON) test/bench/cache.py

.PHONY: bench-fleet
## bench-fleet: have 64 daemons fetch the same 100 MB from each kind of fleet store at once
bench-fleet: all
	PARAMD_BUILD=$(BUILD) PYTHONPATH=test/support $(PYTHON) test/bench/fleet.py
