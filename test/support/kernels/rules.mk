test-programs: $(BUILD)/test/support/fakes/nvml/libnvidia-ml.so.1

$(BUILD)/test/support/fakes/nvml/libnvidia-ml.so.1: $(call objects,test/support/kernels/nvml.c)
	@mkdir -p $(@D)
	$(LINK) -shared
