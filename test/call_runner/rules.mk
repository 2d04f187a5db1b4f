test-programs: $(BUILD)/test/call_runner/driver

$(BUILD)/test/call_runner/driver: $(call objects,test/call_runner/driver.c) $(WORKER_PARTS) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(WORKER_LIBS)
