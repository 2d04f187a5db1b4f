# For a node with a GPU. The benchmarks also need nvcc and cuBLAS.

NVCC ?= nvcc
.PHONY: test-gpu test-sandbox bench-gpu

GPU_PYTHON = PARAMD_BUILD=$(BUILD) PYTHONPATH=test/support NVCC=$(NVCC) $(PYTHON)

test-gpu: all
	$(PYTEST) $(wildcard test/gpu/*_checks.py)

# The groups of system calls that the unit names, for a host that has no systemd to ask.
test-programs: $(BUILD)/test/syscall-groups.txt
$(BUILD)/test/syscall-groups.txt:
	@mkdir -p $(@D)
	systemd-analyze syscall-filter >$@ 2>/dev/null

## test-sandbox: as root, probe, verify and tune in the unit's sandbox, and list the denied calls
test-sandbox: all $(BUILD)/test/syscall-groups.txt
	$(PYTEST) -s test/gpu/test_sandbox.py

bench-gpu: all $(addprefix $(BUILD)/bench/,ceilings replay_search)
	$(GPU_PYTHON) test/gpu/bench_kernels.py
	$(GPU_PYTHON) test/gpu/bench_search.py
	$(GPU_PYTHON) test/gpu/bench_tuning.py

$(BUILD)/bench/ceilings: test/gpu/ceilings.cu
	@mkdir -p $(@D)
	$(NVCC) -O2 -o $@ $< -lcublas
