#include "tables/device/names.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tables/base/document.h"
#include "tables/base/embed.h"
#include "tables/base/memory.h"
#include "tables/base/text.h"

/* Compiled in, because the keys of loaded rows depend on it and so it can never be reloaded. */
EMBED(names_json, "tables/device/names.json");

enum {
    MAX_AFFIXES = 8,
    CUT_NAME_LENGTH = 50,
    ARCH_BYTES = 16, /* enough for the number, and the first byte after it */
    OLDEST_SM = 30,  /* a spreadsheet saves "12.0" as "12", which is not SM1.2 */
    NEWEST_SM = 199,
};

struct vendor {
    const char *name;
    map_key key;
};

static struct {
    json_t *document;
    struct arena arena;
    struct map vendors;      /* any spelling → struct vendor */
    struct map brands;       /* word → struct vendor */
    struct map generic;      /* a set of name keys */
    struct map spellings;    /* name key → the key of the device's usual name */
    struct map families;     /* a model's first word → the key of its family */
    struct map arch_aliases; /* numbered architecture → its name */
    struct map chips;        /* a code name's arch key → the key of its numbered architecture */
    const char *marks[MAX_AFFIXES + 1], *runtime_prefixes[MAX_AFFIXES + 1];
    struct identity *catalogue;
    size_t catalogue_count;
} names;

/* These stay clear of <ctype.h>: keys must not depend on the locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static unsigned char fold(char c)
{
    return is_upper(c) ? c - 'A' + 'a' : c;
}

static bool is_word_byte(char c)
{
    return is_lower(c) || is_upper(c) || is_digit(c) || c == '+' || (unsigned char)c >= 0x80;
}

static size_t affix_length(const char *const *affixes, const char *text)
{
    for (; *affixes; affixes++)
        if (**affixes == *text && strncasecmp(*affixes, text, strlen(*affixes)) == 0)
            return strlen(*affixes);
    return 0;
}

/* Marks, and the spaces and dashes that come with a name copied from a web page. */
static size_t mark_length(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return *text == '(' ? affix_length(names.marks, text) : 0;
    return affix_length(names.marks, text) ?: text_blank_length(text) ?: text_dash_length(text);
}

/* Finds the first word in [*start, end), and returns its length. */
static size_t next_word(const char **start, const char *end)
{
    const char *at = *start;
    size_t mark;

    while (at < end && ((mark = mark_length(at)) || !is_word_byte(*at)))
        at += mark ? mark : 1;
    *start = at;
    while (at < end && is_word_byte(*at) && !mark_length(at))
        at++;
    return (size_t)(at - *start);
}

static map_key add_folded(map_key key, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        key = key_add_byte(key, fold(text[i]));
    return key;
}

static map_key add_words(map_key key, const char *text, const char *end)
{
    for (size_t length; (length = next_word(&text, end)); text += length)
        key = add_folded(key, text, length);
    return key;
}

static map_key words_key(const char *text)
{
    return add_words(KEY_START, text, strchr(text, '\0'));
}

/* PoCL puts its driver and LLVM's target first: "cpu-skylake-avx512-Intel(R) Xeon(R) Processor". */
static const char *skip_runtime_prefix(const char *name)
{
    const char *rest = name + affix_length(names.runtime_prefixes, name), *model = rest;

    for (const char *at = rest; is_lower(*at) || is_digit(*at) || *at == '-'; at++)
        if (*at == '-')
            model = at + 1;
    return model > rest && !is_lower(*model) && is_lower(*rest) && strchr(model, ' ') ? model
                                                                                      : rest;
}

/* What a driver appends to a name: Intel's "[0x9a49]", or Mesa's "(TGL GT2)" or "(radeonsi,
 * polaris10, LLVM 18.1.8, ...)". Only Mesa's prefix or the comma tells those from "(Pascal)". */
static const char *find_driver_note(const char *name, const char *model)
{
    const bool is_mesa = strncasecmp(name, "Mesa ", strlen("Mesa ")) == 0;

    for (const char *at = model; (at = strpbrk(at, "([")); at++) {
        if (at == model || mark_length(at))
            continue;
        if (*at == '[' ? strncasecmp(at, "[0x", 3) == 0 : is_mesa || at[strcspn(at, ",)")] == ',')
            return at;
    }
    return strchr(model, '\0');
}

/* The note starts with the chip, or in newer Mesa with the driver and then the chip. */
static map_key add_chip(map_key key, const char *note)
{
    static const char driver[] = "(radeonsi,";
    const char *chip = note + (strncasecmp(note, driver, strlen(driver)) ? 0 : strlen(driver));

    return add_words(key, chip, chip + strcspn(chip, ",/)]"));
}

/* "gfx90a", "gfx90a:sramecc+:xnack-" and the older "gfx90a+sram-ecc" are all level 0x90a. */
static int amd_level(const char *arch)
{
    size_t count;

    if (strncasecmp(arch, "gfx", 3) != 0)
        return 0;
    count = strspn(arch + 3, "0123456789abcdefABCDEF");
    if (count < 3 || count > 4 || !strchr(":+", arch[3 + count]))
        return 0;
    return (int)strtol(arch + 3, NULL, 16);
}

/* The key that `key` stands for in a map from load_synonyms, or zero. */
static map_key find_synonym(const struct map *synonyms, map_key key)
{
    const map_key *found = map_get(synonyms, key);

    return found ? *found : 0;
}

static void derive_name_keys(struct identity *identity, const char *word, const char *end)
{
    identity->name_key = identity->cased_key = KEY_START;
    for (size_t length; (length = next_word(&word, end)); word += length) {
        const map_key word_key = add_folded(KEY_START, word, length);
        const struct vendor *brand = map_get(&names.brands, word_key);

        if (brand) {
            identity->brand_key = identity->brand_key ?: brand->key;
            continue;
        }
        if (identity->name_key == KEY_START)
            identity->family_key = find_synonym(&names.families, word_key);
        else if (length == 3 && strncasecmp(word, "MIG", 3) == 0) /* a slice is not its card */
            identity->family_key = 0;
        identity->name_key = add_folded(identity->name_key, word, length);
        identity->cased_key = key_add_bytes(identity->cased_key, word, length);
    }
}

static const char *unless_blank(const char *text)
{
    return text && !text_is_blank(text) ? text : NULL;
}

void identity_rename(struct identity *identity, const char *name)
{
    const char *model, *note;

    identity->name = name && *name ? name : NULL;
    identity->name_key = identity->cased_key = identity->brand_key = identity->family_key = 0;
    identity->is_generic = false;
    if (!identity->name)
        return;
    model = skip_runtime_prefix(name);
    /* A board without a name goes by its architecture, whose target features come and go. */
    note = amd_level(model) ? model + strcspn(model, ":+") : find_driver_note(name, model);
    derive_name_keys(identity, model, note);
    if (identity->name_key == KEY_START) /* nothing but brand words and marks */
        identity->name_key = key_add_text(KEY_START, name);
    identity->is_generic = map_get(&names.generic, identity->name_key);
    if (identity->is_generic) /* then only the note tells them apart */
        identity->name_key = add_chip(identity->name_key, note);
    identity->name_key = find_synonym(&names.spellings, identity->name_key) ?: identity->name_key;
}

bool names_spelt_alike(const char *name, const char *in_row)
{
    return strncmp(name, in_row, strlen(in_row) == CUT_NAME_LENGTH ? CUT_NAME_LENGTH : SIZE_MAX) ==
           0;
}

map_key identity_cut_name_key(const struct identity *identity)
{
    char name[CUT_NAME_LENGTH + 1] = "";
    struct identity cut;

    if (!identity->name || strlen(identity->name) <= CUT_NAME_LENGTH)
        return 0;
    identity_rename(&cut, memcpy(name, identity->name, CUT_NAME_LENGTH));
    return cut.name_key == identity->name_key ? 0 : cut.name_key;
}

/* "sm9.0", "sm_90a", "compute_90", "9.0+ptx" and "90" are all level 900. */
static int nvidia_level(const char *arch)
{
    static const char *const prefixes[] = { "sm", "compute", NULL };
    const size_t prefix = affix_length(prefixes, arch);
    const char *digits = prefix ? arch + prefix + strspn(arch + prefix, "_-") : arch;
    const size_t count = strspn(digits, "0123456789");
    const char *rest = digits + count;
    int number = count <= 3 ? (int)strtol(digits, NULL, 10) : 0;

    if (count >= 1 && count <= 2 && rest[0] == '.' && is_digit(rest[1])) {
        number = number * 10 + rest[1] - '0';
        rest += 2;
    } else if (prefix ? count < 2 : number < OLDEST_SM || number > NEWEST_SM) {
        return 0;
    }
    rest += prefix ? is_lower(*rest) : *rest == 'a' || *rest == 'f';
    return !*rest || strcmp(rest, "+ptx") == 0 ? number * 10 : 0;
}

/* The start of `arch` without its blanks, which is what the levels are read from. */
static const char *squeeze(const char *arch, char squeezed[ARCH_BYTES])
{
    size_t length = 0;

    memset(squeezed, 0, ARCH_BYTES);
    while (*arch && length < ARCH_BYTES - 1) {
        const size_t blank = text_blank_length(arch);

        if (!blank)
            squeezed[length++] = (char)fold(*arch);
        arch += blank ?: 1;
    }
    return squeezed;
}

const char *names_arch_vendor(const char *arch)
{
    char squeezed[ARCH_BYTES];

    if (nvidia_level(squeeze(arch, squeezed)))
        return "NVIDIA";
    return amd_level(squeezed) ? "AMD" : NULL;
}

const char *names_arch_alias(const char *arch)
{
    char squeezed[ARCH_BYTES];

    return map_get(&names.arch_aliases, (map_key)amd_level(squeeze(arch, squeezed))) ?: arch;
}

map_key identity_arch_as_name_key(const struct identity *identity)
{
    struct identity named;

    if (!identity->arch || identity->arch_level)
        return 0;
    identity_rename(&named, names_arch_alias(identity->arch));
    return named.name_key == identity->name_key ? 0 : named.name_key;
}

static void derive_arch_keys(struct identity *identity)
{
    const char *arch = names_arch_alias(identity->arch);
    char squeezed[ARCH_BYTES];
    const int nvidia = nvidia_level(squeeze(arch, squeezed));

    identity->arch_level = nvidia ?: amd_level(squeezed);
    if (identity->arch_level)
        identity->arch_key = key_add_number(nvidia ? 'N' : 'A', (uint64_t)identity->arch_level);
    else
        identity->arch_key = key_add_byte(words_key(arch), '@');
}

/* The first words decide, since "Corporation", "Inc." and the like come and go. */
static const struct vendor *find_vendor(const char *word)
{
    const char *end = strchr(word, '\0');
    const struct vendor *vendor = NULL;
    map_key key = KEY_START;

    for (size_t length; !vendor && (length = next_word(&word, end)); word += length) {
        key = add_folded(key, word, length);
        vendor = map_get(&names.vendors, key);
    }
    return vendor;
}

bool names_is_known_vendor(const char *vendor)
{
    return find_vendor(vendor);
}

void identity_derive(struct identity *identity)
{
    identity_rename(identity, identity->name);
    identity->vendor = unless_blank(identity->vendor);
    identity->arch = unless_blank(identity->arch);
    identity->vendor_key = identity->arch_key = 0;
    identity->arch_level = 0;
    if (identity->vendor) {
        const struct vendor *known = find_vendor(identity->vendor);

        identity->vendor_key = known ? known->key : words_key(identity->vendor);
        identity->vendor = known ? known->name : identity->vendor;
    }
    if (identity->arch)
        derive_arch_keys(identity);
}

map_key names_numbered_arch(map_key arch_key)
{
    return find_synonym(&names.chips, arch_key) ?: arch_key;
}

static bool keys_agree(map_key a, map_key b)
{
    return !a || !b || a == b;
}

bool identity_agrees(const struct identity *a, const struct identity *b)
{
    return keys_agree(a->vendor_key, b->vendor_key) && keys_agree(a->type, b->type) &&
           (keys_agree(a->arch_key, b->arch_key) ||
            names_numbered_arch(a->arch_key) == names_numbered_arch(b->arch_key));
}

const struct identity *names_catalogue(size_t *count)
{
    *count = names.catalogue_count;
    return names.catalogue;
}

map_key names_kernel_key(const char *name)
{
    map_key key = KEY_START;

    for (; *name; name++)
        if (*name != '_' && *name != '-')
            key = key_add_byte(key, fold(*name));
    return key;
}

const char *device_type_name(enum device_type type)
{
    static const char *const type_names[] = { NULL, "gpu", "cpu", "accelerator" };

    return type_names[type];
}

int device_type_parse(const char *text, enum device_type *out, struct fault *fault)
{
    for (*out = DEVICE_GPU; *out <= DEVICE_ACCELERATOR; (*out)++)
        if (strcasecmp(text, device_type_name(*out)) == 0)
            return 0;
    return fault_set(fault, FAULT_BAD_REQUEST, "unknown type '%s'; use gpu, cpu or accelerator",
                     text);
}

map_key names_device_key(const char *name)
{
    struct identity identity;

    identity_rename(&identity, name);
    return identity.name_key;
}

map_key names_arch_key(const char *arch)
{
    struct identity identity = { .arch = arch };

    derive_arch_keys(&identity);
    return identity.arch_key;
}

/* Each text in one of the field's lists stands for the name of that list. */
static void load_synonyms(struct map *map, const char *field, map_key (*key_of)(const char *))
{
    json_t *synonyms, *each;
    const char *name;
    size_t i;

    json_object_foreach(json_object_get(names.document, field), name, synonyms) {
        const map_key key = key_of(name);

        json_array_foreach(synonyms, i, each)
            map_put(map, key_of(json_string_value(each)),
                    arena_copy(&names.arena, &key, 1, sizeof(key)));
    }
}

static void load_vendors(void)
{
    json_t *spellings, *each;
    const char *name;
    size_t i;

    json_object_foreach(json_object_get(names.document, "vendors"), name, spellings) {
        struct vendor *vendor = arena_new(&names.arena, 1, sizeof(*vendor));

        *vendor = (struct vendor){ name, words_key(name) };
        map_put(&names.vendors, vendor->key, vendor);
        json_array_foreach(spellings, i, each)
            map_put(&names.vendors, words_key(json_string_value(each)), vendor);
        json_array_foreach(json_object_get(json_object_get(names.document, "brands"), name), i,
                           each)
            map_put(&names.brands, words_key(json_string_value(each)), vendor);
    }
}

static void load_catalogue(void)
{
    json_t *line, *name;
    size_t i, j;

    json_array_foreach(json_object_get(names.document, "catalogue"), i, line) {
        json_array_foreach(json_object_get(line, "names"), j, name) {
            struct identity entry = {
                .name = json_string_value(name),
                .vendor = document_text(line, "vendor"),
                .arch = document_text(line, "arch"),
                .type = DEVICE_GPU,
            };

            identity_derive(&entry);
            names.catalogue = memory_grow(names.catalogue, names.catalogue_count, sizeof(entry));
            names.catalogue[names.catalogue_count++] = entry;
        }
    }
}

static void load_affixes(const char **affixes, const char *field)
{
    for (size_t i = 0; i < MAX_AFFIXES; i++)
        affixes[i] = json_string_value(json_array_get(json_object_get(names.document, field), i));
}

/* Before main, so that every thread may read the result without a lock. */
__attribute__((constructor)) static void load_names(void)
{
    const char *arch;
    json_t *each;
    size_t i;

    names.document = memory_check(json_loads(names_json, 0, NULL));
    load_affixes(names.marks, "marks");
    load_affixes(names.runtime_prefixes, "runtime_prefixes");
    load_vendors();
    json_array_foreach(json_object_get(names.document, "generic"), i, each)
        map_put(&names.generic, names_device_key(json_string_value(each)), each);
    json_object_foreach(json_object_get(names.document, "architectures"), arch, each)
        map_put(&names.arch_aliases, (map_key)amd_level(arch), (void *)json_string_value(each));
    load_synonyms(&names.spellings, "spellings", names_device_key);
    load_synonyms(&names.families, "families", names_device_key);
    load_synonyms(&names.chips, "chips", names_arch_key);
    load_catalogue();
}
