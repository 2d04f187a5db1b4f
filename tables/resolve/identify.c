#include "tables/resolve/identify.h"

#include <string.h>

#include "tables/base/suggest.h"
#include "tables/device/selector.h"

static void fill_gaps(struct identity *identity, const struct identity *from)
{
    identity->type = identity->type ?: from->type;
    if (!identity->vendor) {
        identity->vendor = from->vendor;
        identity->vendor_key = from->vendor_key;
    }
    if (!identity->arch) {
        identity->arch = from->arch;
        identity->arch_key = from->arch_key;
        identity->arch_level = from->arch_level;
    }
}

static void take_installed(struct target *target, const struct installed *device)
{
    const struct identity asked = target->identity;

    target->identity = device->identity;
    fill_gaps(&target->identity, &asked);
    target->installed = device;
}

static int pick_installed(const struct node *node, const char *selector, struct target *target,
                          struct fault *fault)
{
    const struct installed *device = node_select(node, selector ?: "0");

    if (!device && node->is_probing)
        return fault_set(fault, FAULT_PROBING, "the installed devices are still being probed");
    if (!device && selector)
        return fault_set(fault, FAULT_UNKNOWN_DEVICE,
                         "no installed device is '%s'; `paramctl devices` lists them", selector);
    target->installed = device;
    if (device)
        target->identity = device->identity;
    return 0;
}

/* "Intel Graphics" has the key of "AMD Radeon Graphics", but its brand word rules that out. */
static bool could_be(const struct identity *asked, const struct identity *known)
{
    return identity_agrees(asked, known) &&
           (!asked->brand_key || !known->brand_key || asked->brand_key == known->brand_key);
}

static const struct installed *find_installed(const struct node *node, const struct identity *asked)
{
    for (const struct installed *each = node->devices; each < node->devices + node->device_count;
         each++)
        if (each->identity.name_key == asked->name_key && could_be(asked, &each->identity))
            return each;
    return NULL;
}

/* The catalogue's model of that name, else the first in the family of that name. */
static const struct identity *find_listed(const struct identity *asked)
{
    size_t count;
    const struct identity *model = names_catalogue(&count), *member = NULL;

    for (; count > 0; count--, model++) {
        if (model->name_key == asked->name_key && could_be(asked, model))
            return model;
        if (model->family_key == asked->name_key && !member && could_be(asked, model))
            member = model;
    }
    return member;
}

/* On a node with several members of the family, the catalogue's order decides. */
static const struct installed *find_member(const struct node *node, const struct identity *family)
{
    size_t count;
    const struct identity *model = names_catalogue(&count);
    const struct installed *found = NULL;

    for (; count > 0 && !found; count--, model++)
        if (model->family_key == family->name_key)
            found = find_installed(node, model);
    for (size_t i = 0; i < node->device_count && !found; i++)
        if (node->devices[i].identity.family_key == family->name_key &&
            could_be(family, &node->devices[i].identity))
            found = &node->devices[i];
    return found;
}

/* A family name such as "H100" means the member that is installed, else the first one listed.
 * "H200" is a family too, but with its brand word it is one model's full name. */
static bool complete_from_catalogue(const struct node *node, struct target *target)
{
    const struct identity asked = target->identity, *listed = find_listed(&asked);
    const struct installed *member = NULL;

    if (!listed)
        return false;
    if (!target->installed && listed->family_key == asked.name_key &&
        (listed->name_key != asked.name_key || !asked.brand_key))
        member = find_member(node, &asked);
    if (member)
        take_installed(target, member);
    fill_gaps(&target->identity, listed);
    if (!target->installed)
        identity_rename(&target->identity, listed->name);
    return true;
}

static bool is_candidate(const struct identity *asked, const struct identity *known, bool exactly)
{
    return could_be(asked, known) && (!exactly || names_spelt_alike(asked->name, known->name));
}

static int refuse_ambiguous(const struct identity *asked, const struct known_device *known,
                            bool exactly, struct fault *fault)
{
    const char *joint = "";

    fault_describe(fault, FAULT_AMBIGUOUS,
                   "'%.100s' could be several devices; give its arch or vendor:", asked->name);
    for (; known; known = known->next) {
        const struct identity *each = known->identity;

        if (is_candidate(asked, each, exactly)) {
            fault_append(fault, "%s %s (%s)", joint, each->name,
                         each->arch ?: each->vendor ?: "any vendor");
            joint = ",";
        }
    }
    return -1;
}

/* Returns 1 if the tables know the name, and 0 if they do not. If it could be several devices, this
 * fails, and fills in only a type that they share. */
static int complete_from_tables(const struct catalog *catalog, struct target *target, bool exactly,
                                struct fault *fault)
{
    const struct identity asked = target->identity;
    const struct known_device *whole = map_get(&catalog->devices, asked.name_key);
    const struct known_device *first =
        whole ?: map_get(&catalog->devices, identity_cut_name_key(&asked));
    struct identity *identity = &target->identity;
    bool is_type_disputed = false, is_disputed = false;
    int found = 0;

    for (const struct known_device *known = first; known; known = known->next) {
        const struct identity *each = known->identity;

        if (!is_candidate(&asked, each, exactly))
            continue;
        is_disputed |= !identity_agrees(identity, each);
        is_type_disputed |= identity->type && each->type && identity->type != each->type;
        fill_gaps(identity, each);
        if (whole && !target->installed && (!found || each->cased_key == asked.cased_key))
            identity->name = each->name;
        found = 1;
    }
    if (is_disputed) {
        const enum device_type type = is_type_disputed ? asked.type : identity->type;

        *identity = asked;
        identity->type = type;
        return refuse_ambiguous(&asked, first, exactly, fault);
    }
    return found;
}

/* The rows that spell the name as asked may lack a vendor or type that other spellings state. */
static void borrow_from_other_spellings(const struct catalog *catalog, struct target *target)
{
    struct target completed = *target;
    struct fault ignored;

    if (complete_from_tables(catalog, &completed, false, &ignored) > 0)
        *target = completed;
}

static bool complete_as_architecture(const struct catalog *catalog, struct identity *identity,
                                     const char *text)
{
    struct identity arch = { .arch = text, .vendor = names_arch_vendor(text), .type = DEVICE_GPU };
    const struct identity *known;

    identity_derive(&arch);
    known = map_get(&catalog->architectures, arch.arch_key);
    if ((!known && !arch.vendor) || !identity_agrees(identity, known ?: &arch))
        return false;
    fill_gaps(identity, known ?: &arch);
    if (arch.vendor)
        fill_gaps(identity, &arch);
    return true;
}

static int complete_name(const struct catalog *catalog, struct target *target, struct fault *fault)
{
    struct identity *identity = &target->identity;
    const struct installed *installed =
        target->installed ?: find_installed(&catalog->node, identity);
    /* A request with a driver's own facts cannot be made more exact, so it is answered even if the
     * name is ambiguous. */
    const bool is_reported = installed || identity->vendor;
    int found;

    if (installed)
        take_installed(target, installed);
    if (complete_from_catalogue(&catalog->node, target))
        return 0;
    found = complete_from_tables(catalog, target, true, fault)
                ?: complete_from_tables(catalog, target, false, fault);
    if (found < 0)
        return is_reported ? 0 : -1;
    if (found && (!identity->vendor || !identity->type))
        borrow_from_other_spellings(catalog, target);
    if (identity->arch || !complete_as_architecture(catalog, identity, target->spelling))
        target->is_unknown = !found && !is_reported;
    else if (!found && !installed && identity->arch_level)
        identity_rename(identity, NULL); /* "sm_90" is no device's name, but "Tonga" can be */
    return 0;
}

int identify(const struct catalog *catalog, const struct identity *asked, struct target *target,
             struct fault *fault)
{
    const bool is_selector = asked->name && selector_is_valid(asked->name);
    struct identity *identity = &target->identity;

    *target = (struct target){ .identity = *asked };
    identity_derive(identity);
    if ((is_selector ||
         (!identity->name && !identity->vendor && !identity->arch && !identity->type)) &&
        pick_installed(&catalog->node, identity->name, target, fault) < 0)
        return -1;
    target->spelling = identity->name;
    target->spelling_key = identity->name_key;
    target->cased_key = identity->cased_key;

    if (identity->name && complete_name(catalog, target, fault) < 0)
        return -1;
    if (asked->vendor && identity->name_key == target->spelling_key)
        identity->name = target->spelling; /* a driver's own spelling is the one to keep */
    if (identity->arch && (!identity->vendor || !identity->type))
        complete_as_architecture(catalog, identity, identity->arch);
    return 0;
}

bool identify_is_plausible(const struct catalog *catalog, const struct identity *stated)
{
    const char *const names[] = { stated->name, stated->arch };
    bool is_vendor_known = !stated->vendor || names_is_known_vendor(stated->vendor);
    struct target target;
    struct fault ignored;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct identity asked = { .name = names[i] };

        if (!asked.name || identify(catalog, &asked, &target, &ignored) < 0)
            continue;
        if (target.is_unknown || !identity_agrees(stated, &target.identity))
            return false;
        is_vendor_known |= target.identity.vendor != NULL;
    }
    return is_vendor_known;
}

const char *identify_suggest(const struct catalog *catalog, const char *name)
{
    struct suggestion suggestion = { .typed = name };
    size_t count;
    const struct identity *catalogue = names_catalogue(&count);

    for (size_t i = 0; i < catalog->node.device_count; i++) {
        const char *installed = catalog->node.devices[i].identity.name ?: "";

        suggestion_offer(&suggestion, installed, installed);
    }
    for (size_t i = 0; i < count; i++)
        suggestion_offer(&suggestion, catalogue[i].name, catalogue[i].name);
    for (size_t i = 0; i < catalog->devices.capacity; i++) {
        const struct known_device *known = catalog->devices.slots[i].value;

        if (known)
            suggestion_offer(&suggestion, known->identity->name, known->identity->name);
    }
    for (size_t i = 0; i < catalog->architectures.capacity; i++) {
        const struct identity *known = catalog->architectures.slots[i].value;

        if (known)
            suggestion_offer(&suggestion, known->arch, known->arch);
    }
    return suggestion.best;
}
