all: $(BUILD)/paramd-fleet

$(BUILD)/obj/fleet/%.o: override CPPFLAGS += $(shell pkg-config --cflags hiredis libsodium)
$(BUILD)/paramd-fleet: $(call objects,$(wildcard fleet/*.c)) $(COMMON)
	$(LINK) $(call libs,hiredis libsodium)
