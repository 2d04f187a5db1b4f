.PHONY: bench-calls bench-idle

CALLS_APP := $(BUILD)/test/bench/calls/app

$(CALLS_APP): $(call objects,test/bench/calls/app.c)
	@mkdir -p $(@D)
	$(LINK) $(call libs,clblast OpenCL)

# So that CI compiles it.
test-programs: $(CALLS_APP)

## bench-calls: measure what an unmodified CLBlast program gains (BENCH=mix, shipped, builds or verify)
bench-calls: all $(CALLS_APP)
	PARAMD_BUILD=$(BUILD) $(PYTHON) test/bench/calls/run.py $(or $(BENCH),mix shipped builds)

## bench-idle: measure how soon an idle search leaves the GPU to a program
bench-idle: all $(CALLS_APP)
	PARAMD_BUILD=$(BUILD) $(PYTHON) test/bench/calls/idle.py
