test-programs: $(BUILD)/test/support/call_runner/driver

$(BUILD)/test/support/call_runner/driver: $(call objects,test/support/call_runner/driver.c) $(WORKER_PARTS) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(WORKER_LIBS)
