$(BUILD)/bench/replay_search: $(call objects,test/bench/search/replay_search.c) $(SEARCH_PARTS) \
		$(COMMON)
	@mkdir -p $(@D)
	$(LINK) $(call libs,jansson) -lm

test-programs: $(BUILD)/bench/replay_search
