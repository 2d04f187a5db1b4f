test-programs: $(BUILD)/test/fakes/nvml/libnvidia-ml.so.1

$(BUILD)/test/fakes/nvml/libnvidia-ml.so.1: $(call objects,test/kernels/nvml.c)
	@mkdir -p $(@D)
	$(LINK) -shared
