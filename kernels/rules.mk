all: $(BUILD)/paramd-worker

# Objects, not an archive: each file in builtin/ registers a reference that nothing else names.
WORKER_PARTS := $(call objects,$(filter-out kernels/main.c,\
	$(wildcard kernels/*.c kernels/*/*.c kernels/*/*/*.c)))

# A library's folder adds the functions that the library must find in the worker.
WORKER_EXPORTS :=
include $(wildcard kernels/*/rules.mk)
WORKER_LIBS = $(WORKER_EXPORTS:%=-Wl,--export-dynamic-symbol=%) $(call libs,jansson OpenCL) -ldl -lm

$(BUILD)/paramd-worker: $(call objects,kernels/main.c) $(WORKER_PARTS) $(COMMON)
	$(LINK) $(WORKER_LIBS)

$(call objects,kernels/run/programs.c kernels/backend/cuda_image.c): $(wildcard kernels/prelude/*.cl)
