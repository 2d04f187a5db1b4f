# Each folder here goes on LD_LIBRARY_PATH, before the one that has the fake libcuda.so.1.

FAKE_NVRTCS := $(addprefix $(BUILD)/test/support/fakes/nvrtc/libnvrtc.so.,13 12 11.2)
OLD_FAKE_CUDA := $(BUILD)/test/support/fakes/cuda-11.0/libcuda.so.1
test-programs: $(FAKE_NVRTCS) $(OLD_FAKE_CUDA)

$(BUILD)/obj/test/support/fakes/cuda-11.0.o: $(BUILD)/obj/test/support/fakes/cuda.o
	objcopy --redefine-sym cuDeviceGetUuid_v2=cuDeviceGetUuid $< $@

$(FAKE_NVRTCS): $(BUILD)/obj/test/support/fakes/nvrtc.o
$(OLD_FAKE_CUDA): $(BUILD)/obj/test/support/fakes/cuda-11.0.o
$(FAKE_NVRTCS) $(OLD_FAKE_CUDA):
	@mkdir -p $(@D)
	$(LINK) -shared $(call libs,jansson)
