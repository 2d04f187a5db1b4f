.PHONY: bench-adapter

CALL_TIMER := $(BUILD)/test/bench/adapter/call_timer

$(CALL_TIMER): $(call objects,test/bench/adapter/call_timer.c)
	@mkdir -p $(@D)
	$(LINK) -rdynamic $(call libs,clblast OpenCL) -ldl

# So that CI compiles it.
test-programs: $(CALL_TIMER)

## bench-adapter: measure the time that the adapter adds to a CLBlast call
bench-adapter: all $(CALL_TIMER)
	$(PYTHON) test/bench/adapter/overhead.py $(BUILD)
