# For a node with a GPU. The benchmarks also need nvcc and cuBLAS.

NVCC ?= nvcc
.PHONY: test-gpu bench-gpu

GPU_PYTHON = PARAMD_BUILD=$(BUILD) PYTHONPATH=test:test/bench NVCC=$(NVCC) $(PYTHON)

test-gpu: all
	$(GPU_PYTHON) -m pytest -rs test/gpu/gpu_checks.py

bench-gpu: all $(addprefix $(BUILD)/bench/,ceilings replay_search)
	$(GPU_PYTHON) test/gpu/bench_kernels.py
	$(GPU_PYTHON) test/gpu/bench_search.py
	$(GPU_PYTHON) test/gpu/bench_tuning.py

$(BUILD)/bench/ceilings: test/gpu/ceilings.cu
	@mkdir -p $(@D)
	$(NVCC) -O2 -o $@ $< -lcublas

$(BUILD)/bench/clblast_app: $(call objects,test/bench/clblast_app.c)
	@mkdir -p $(@D)
	$(LINK) $(call libs,clblast OpenCL)

$(BUILD)/bench/replay_search: $(call objects,test/gpu/replay_search.c) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(call libs,jansson) -lm
