.PHONY: bench-cub bench-libceed
LIBRARIES_BENCH = PARAMD_BUILD=$(BUILD) PYTHONPATH=test/support:test/gpu $(PYTHON) test/bench/libraries

## bench-cub: tune CUB's own scan on a GPU, and time it in a program built by nvcc
bench-cub: all
	$(LIBRARIES_BENCH)/cub.py $(BUILD)/cub-rows.json

## bench-libceed: tune libCEED's own kernel on a GPU, and time it afresh; needs CEED_DIR=its source
bench-libceed: all
	$(LIBRARIES_BENCH)/libceed.py '$(CEED_DIR)' $(BUILD)/libceed-rows.json
