/* Device identity: when two spellings mean the same device. The facts are in names.json. */
#pragma once

#include <stdbool.h>

#include "tables/base/fault.h"
#include "tables/base/map.h"

enum device_type {
    DEVICE_ANY,
    DEVICE_GPU,
    DEVICE_CPU,
    DEVICE_ACCELERATOR,
};

/* A device, or the devices that a row is for. Any field may be unknown. Text is borrowed. */
struct identity {
    const char *name, *vendor, *arch;
    enum device_type type;

    /* From identity_derive. Each is zero if its text is NULL. */
    map_key name_key;  /* the same for every spelling */
    map_key cased_key; /* the same for the spellings that agree in case */
    map_key vendor_key, arch_key;
    map_key brand_key;  /* the vendor that a word of the name implies */
    map_key family_key; /* the name key of the family, such as "H100", that it is in; or zero */
    int arch_level;     /* orders one vendor's numbered architectures; zero for the others */
    bool is_generic;    /* several architectures report this name */
};

/* Computes the keys, and shortens a known vendor's name. Empty text counts as NULL. */
void identity_derive(struct identity *identity);

/* Sets only the name and its keys. */
void identity_rename(struct identity *identity, const char *name);

/* The key of the name as CLBlast's rows keep it, cut to 50 characters. Zero if cutting leaves the
 * key unchanged. */
map_key identity_cut_name_key(const struct identity *identity);

/* CLBlast's old tables list AMD's architectures as devices. This is the key of such a row for the
 * device, or zero if it has none besides its own name's. */
map_key identity_arch_as_name_key(const struct identity *identity);

/* Whether a row has exactly this spelling, or all of it that CLBlast's rows keep. */
bool names_spelt_alike(const char *name, const char *in_row);

/* False if the two disagree on a vendor, type or architecture that both state. A chip's code
 * name agrees with its number. */
bool identity_agrees(const struct identity *a, const struct identity *b);

bool names_is_known_vendor(const char *vendor);

/* The vendor whose numbering `arch` follows ("sm_90", "gfx90a"), or NULL. */
const char *names_arch_vendor(const char *arch);

/* The name that CLBlast gives an architecture in place of its number, else `arch`. */
const char *names_arch_alias(const char *arch);

/* For a chip's code name such as "Ellesmere", the key of its number, "gfx803". Else `arch_key`. */
map_key names_numbered_arch(map_key arch_key);

/* The data-centre GPUs that are known without any table. */
const struct identity *names_catalogue(size_t *count);

/* The `name_key` and the `arch_key` of an identity with this text. */
map_key names_device_key(const char *name);
map_key names_arch_key(const char *arch);

/* Case, '_' and '-' do not matter in the names of kernels and routines. */
map_key names_kernel_key(const char *name);

int device_type_parse(const char *text, enum device_type *out, struct fault *fault);

/* NULL for DEVICE_ANY. */
const char *device_type_name(enum device_type type);
