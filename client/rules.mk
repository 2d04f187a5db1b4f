SONAME := libparamd.so.1
LIBPARAMD_OBJECTS := $(call objects,$(wildcard client/lib/*.c) tables/base/text.c \
	$(addprefix proto/,address.c arguments.c buffer.c frame.c message.c))

# The part that paramctl and the adapter also use.
CONNECTION_OBJECTS := $(call objects,client/lib/connection.c client/lib/descriptor.c)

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
		client/clblast/settings.c client/lib/visible.c) $(CONNECTION_OBJECTS) $(COMMON)
	$(LINK) $(call libs,jansson $(MSGPACK)) -lm

# CLBlast's exceptions may pass through the wrappers. Link-time optimisation loses symbol versions.
ADAPTER_OBJECTS := $(call objects,$(wildcard client/clblast/*.c))
$(ADAPTER_OBJECTS): override CFLAGS += -fexceptions -fno-lto

# It takes from COMMON only what needs no jansson and cannot abort. It has a thread, so it must never
# be unloaded.
all: $(BUILD)/libparamd-clblast.so
$(BUILD)/libparamd-clblast.so.1: $(ADAPTER_OBJECTS) $(CONNECTION_OBJECTS) $(COMMON) \
		client/clblast/exports.map
	$(LINK) -shared -Wl,-soname,$(@F),--version-script=client/clblast/exports.map,-z,nodelete \
		$(call libs,$(MSGPACK)) -ldl -lm

$(BUILD)/libparamd-clblast.so: $(BUILD)/libparamd-clblast.so.1
	ln -sf $(<F) $@
