all: $(BUILD)/paramd-worker

# Objects, not an archive: each file in builtin/ registers a reference that nothing else names.
$(BUILD)/paramd-worker: $(call objects,$(wildcard kernels/*.c kernels/*/*.c)) $(COMMON)
	$(LINK) $(call libs,jansson OpenCL) -ldl -lm
