all: $(BUILD)/paramd

$(BUILD)/paramd: $(call objects,$(wildcard daemon/*.c daemon/*/*.c)) $(COMMON)
	$(LINK) $(call libs,libuv sqlite3 libxxhash jansson $(MSGPACK)) -lm
