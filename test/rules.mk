.PHONY: test test-programs test-unit test-sockets test-quick test-device

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/test_*.c))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/support/programs/*.c)) \
	$(BUILD)/test/support/programs/example_lookup
FAKE_DRIVERS := $(BUILD)/test/support/fakes/libfake-icd.so $(BUILD)/test/support/fakes/libcuda.so.1 \
	$(BUILD)/test/support/fakes/libpace.so $(BUILD)/test/support/fakes/libgpu.so \
	$(BUILD)/test/support/fakes/libno-pidfd.so

$(BUILD)/test/unit/test_report: $(call objects,$(addprefix client/paramctl/,print.c results.c \
	autotune/tuning_words.c $(addprefix report/,charts.c configs.c gains.c launches.c page.c plot.c)))

SEARCH_PARTS := $(call objects,$(wildcard kernels/search/*.c))
$(addprefix $(BUILD)/test/unit/test_,cover race search sieve speedup): $(SEARCH_PARTS)
$(BUILD)/test/unit/test_race: $(call objects,kernels/trial/race.c)


# A test that needs more names it as a further prerequisite, or in TEST_LIBS.
$(BUILD)/test/unit/%: $(BUILD)/obj/test/unit/%.o $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(COMMON) $(call libs,cmocka jansson $(MSGPACK)) $(TEST_LIBS) -lm

$(BUILD)/test/support/programs/%: $(BUILD)/obj/test/support/programs/%.o $(BUILD)/libparamd.so
	@mkdir -p $(@D)
	$(LINK) -L$(BUILD) -lparamd -Wl,-rpath,'$$ORIGIN/../../..' $(TEST_LIBS)

$(BUILD)/obj/client/examples/lookup.o: override CPPFLAGS += -Iclient/lib
$(BUILD)/obj/test/support/programs/example_lookup.o: $(BUILD)/obj/client/examples/lookup.o
	@mkdir -p $(@D)
	cp $< $@

# The second is linked with CLBlast; the first loads it.
SAXPY_APPS := $(BUILD)/test/support/programs/saxpy_app $(BUILD)/test/support/programs/saxpy_app_linked
$(BUILD)/test/support/programs/saxpy_app_linked: TEST_LIBS = -Wl,--no-as-needed -lclblast
$(SAXPY_APPS): $(BUILD)/obj/test/support/programs/saxpy_app.o
	@mkdir -p $(@D)
	$(LINK) -rdynamic $(call libs,OpenCL) -ldl $(TEST_LIBS)

$(BUILD)/test/support/fakes/libfake-icd.so: $(BUILD)/obj/test/support/fakes/icd.o
$(BUILD)/test/support/fakes/libcuda.so.1: $(BUILD)/obj/test/support/fakes/cuda.o
$(BUILD)/test/support/fakes/libpace.so: $(BUILD)/obj/test/support/fakes/pace.o
$(BUILD)/test/support/fakes/libgpu.so: $(BUILD)/obj/test/support/fakes/gpu.o
$(BUILD)/test/support/fakes/libno-pidfd.so: $(BUILD)/obj/test/support/fakes/no_pidfd.o
$(FAKE_DRIVERS):
	@mkdir -p $(@D)
	$(LINK) -shared $(call libs,jansson)

$(BUILD)/test/support/fakes/worker: $(call objects,test/support/fakes/worker.c kernels/base/device_lock.c kernels/base/event.c) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(call libs,jansson) -lm
test-programs: $(BUILD)/test/support/fakes/worker

test-programs: all $(UNIT_TESTS) $(TEST_PROGRAMS) $(SAXPY_APPS) $(FAKE_DRIVERS)

test-unit: $(UNIT_TESTS)
	@for test in $^; do \
		$$test >$$test.log 2>&1 || { cat $$test.log; exit 1; }; \
		echo "$$test: $$(grep PASSED $$test.log)"; \
	done

PYTEST = PARAMD_BUILD=$(BUILD) PARAMD_SANITIZE=$(SANITIZE) $(PYTHON) -m pytest -q
IN_PARALLEL := --numprocesses=3 --dist=loadfile

QUICK_TESTS := $(addprefix test/,serving state files paramctl client)
DEVICE_TESTS := $(addprefix test/,clblast worker gpu)

TESTS ?= $(DEVICE_TESTS) $(QUICK_TESTS) $(IN_PARALLEL)
test-sockets: test-programs
	$(PYTEST) $(TESTS)

# OpenCL's drivers are hidden, so that a test that needs a device fails in these folders.
test-quick: test-programs test-unit
	OCL_ICD_VENDORS=/nonexistent $(PYTEST) $(QUICK_TESTS) $(IN_PARALLEL)

test-device: test-programs
	$(PYTEST) $(DEVICE_TESTS) $(IN_PARALLEL)

test: test-unit test-sockets
