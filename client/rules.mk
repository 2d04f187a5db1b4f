SONAME := libparamd.so.1
LIBPARAMD_SOURCES := $(wildcard client/lib/*.c) tables/base/text.c \
	$(addprefix proto/,address.c arguments.c buffer.c frame.c message.c)

# The part that paramctl and the adapter also use.
CONNECTION_SOURCES := client/lib/connection.c client/lib/descriptor.c

all: $(BUILD)/libparamd.so $(BUILD)/libparamd.a $(BUILD)/paramctl

# The shared libraries are guests in other people's images, and a preloaded one that cannot be loaded
# stops every program. So they have objects of their own, which need nothing but a libc: no fortified
# functions, which musl lacks, and no help from glibc's loader with thread-local data.
# Link-time optimisation loses symbol versions. CLBlast's exceptions may pass through the wrappers.
guest_objects = $(patsubst %.c,$(BUILD)/obj/guest/%.o,$(1))
$(call guest_objects,$(wildcard client/clblast/*.c)): override CFLAGS += -fexceptions
# This code runs once for each key, and libparamd must stay under 64 KiB.
$(call guest_objects,$(wildcard client/lib/autotune*.c) client/lib/kernel_cache.c \
	client/lib/launch.c): override CFLAGS += -Os
$(BUILD)/obj/guest/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC,$< (shared))
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -Wp,-U_FORTIFY_SOURCE -ftls-model=initial-exec -fno-lto \
		$(OLD_GLIBC_FLAGS) -MMD -MP -c -o $@ $<

# The versions in old_glibc/ are those of x86-64. Elsewhere the libraries need the builder's glibc.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
OLD_GLIBC_FLAGS := -include client/lib/old_glibc/prelude.h
OLD_GLIBC := $(addprefix $(BUILD)/obj/old_glibc/,libpthread.so.0 libdl.so.2)
$(OLD_GLIBC): client/lib/old_glibc/stubs.c client/lib/old_glibc/stubs.map
	@mkdir -p $(@D)
	$(CC) -shared -fPIC -nostdlib -D$(basename $(basename $(@F))) -o $@ $< \
		-Wl,-soname,$(@F),--version-script=$(filter %.map,$^)
endif

LINK_GUEST = $(LINK) -shared -Wl,-soname,$(@F),--version-script=$(filter %.map,$^),-z,nodelete \
	-Wl,--exclude-libs=ALL,-Bstatic $(call libs,$(MSGPACK)) -Wl,-Bdynamic $(OLD_GLIBC) -ldl -lm

$(BUILD)/$(SONAME): $(call guest_objects,$(LIBPARAMD_SOURCES)) client/lib/libparamd.map $(OLD_GLIBC)
	$(LINK_GUEST)

$(BUILD)/libparamd.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# One object with only the public names left global, so that ours cannot clash with an app's.
$(BUILD)/obj/libparamd.o: $(call objects,$(LIBPARAMD_SOURCES))
	$(LD) -r -o $@ $^
	objcopy --localize-hidden $@

$(BUILD)/libparamd.a: $(BUILD)/obj/libparamd.o

$(call objects,client/paramctl/report/page.c): client/paramctl/report/page.css
$(BUILD)/paramctl: $(call objects,$(wildcard client/paramctl/*.c client/paramctl/*/*.c) \
		client/clblast/settings.c client/clblast/summary_file.c client/lib/visible.c \
		$(CONNECTION_SOURCES)) $(COMMON)
	$(LINK) $(call libs,jansson $(MSGPACK)) -lm

# It takes from the shared folders only what needs no jansson and cannot abort.
ADAPTER_SOURCES := $(wildcard client/clblast/*.c) $(CONNECTION_SOURCES) \
	$(addprefix proto/,address.c buffer.c frame.c message.c plan_message.c) \
	$(addprefix tables/,base/map.c base/text.c values/precision.c values/values.c) \
	$(addprefix tables/calls/,estimate.c offer.c plan.c routine.c routine_call.c)

all: $(BUILD)/libparamd-clblast.so
$(BUILD)/libparamd-clblast.so.1: $(call guest_objects,$(ADAPTER_SOURCES)) client/clblast/exports.map \
		$(OLD_GLIBC)
	$(LINK_GUEST)

$(BUILD)/libparamd-clblast-keep.o: $(call objects,client/clblast/link/keep.c)
	objcopy --strip-debug $< $@

$(BUILD)/libparamd-clblast.so: client/clblast/link/libparamd-clblast.so.ld \
		$(BUILD)/libparamd-clblast.so.1 $(BUILD)/libparamd-clblast-keep.o
	cp --remove-destination $< $@
