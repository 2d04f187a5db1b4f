SONAME := libparamd.so.1
LIBPARAMD_OBJECTS := $(call objects,$(wildcard client/lib/*.c) tables/base/text.c \
	$(filter-out proto/json.c proto/plan_message.c proto/record% proto/worker%,$(wildcard proto/*.c)))

all: $(BUILD)/libparamd.so $(BUILD)/libparamd.a $(BUILD)/paramctl

$(BUILD)/$(SONAME): $(LIBPARAMD_OBJECTS) client/lib/libparamd.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=client/lib/libparamd.map \
		$(call libs,$(MSGPACK))

$(BUILD)/libparamd.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# One object with only the public names left global, so that ours cannot clash with an app's.
$(BUILD)/obj/libparamd.o: $(LIBPARAMD_OBJECTS)
	$(LD) -r -o $@ $^
	objcopy --localize-hidden $@

$(BUILD)/libparamd.a: $(BUILD)/obj/libparamd.o

$(call objects,client/paramctl/report/page.c): client/paramctl/report/page.css
$(BUILD)/paramctl: $(call objects,$(wildcard client/paramctl/*.c client/paramctl/*/*.c) \
		client/lib/connection.c) $(COMMON)
	$(LINK) $(call libs,jansson $(MSGPACK)) -lm

# With a private copy of libparamd, so that preloading it needs no search path.
all: $(BUILD)/libparamd-clblast.so
$(BUILD)/libparamd-clblast.so.1: $(call objects,$(wildcard client/clblast/*.c)) \
		$(LIBPARAMD_OBJECTS) client/clblast/exports.map
	$(LINK) -shared -Wl,-soname,$(@F),--version-script=client/clblast/exports.map \
		$(call libs,$(MSGPACK)) -ldl

$(BUILD)/libparamd-clblast.so: $(BUILD)/libparamd-clblast.so.1
	ln -sf $(<F) $@
