all: $(BUILD)/paramd-worker

# Objects, not an archive: each file in builtin/ registers a reference that nothing else names.
$(BUILD)/paramd-worker: $(call objects,$(wildcard kernels/*.c kernels/*/*.c)) $(COMMON)
	$(LINK) -Wl,--export-dynamic-symbol=clCreateProgramWithSource \
		$(call libs,jansson OpenCL) -ldl -lm

$(call objects,kernels/run/runner_source.c): $(wildcard kernels/prelude/*.cl)
