/* Tables as JSON, on their way in or out. "Spelt out" means that each row states all its fields,
 * in one order, and that a kernel's pins have a table of their own. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "tables/base/fault.h"
#include "tables/device/names.h"
#include "tables/rows/about.h"

/* The precision and the fields that say which devices a row is for. Ends with NULL. */
extern const char *const rows_device_fields[];

/* Those and the shape: two rows that agree in all of them compete for the same lookups. */
extern const char *const rows_place_fields[];

/* Takes `tables`. */
json_t *rows_new_document(json_t *tables);

/* Reads and checks a table file. A fault names the file. Its Triton records may be packed. */
int rows_read_document(const char *path, json_t **document, struct fault *fault);

/* The same, but its rows may be packed too; see packed.h. */
int rows_read_packed(const char *path, json_t **document, struct fault *fault);

/* Adds revocations to a list, which ends up sorted and without repeats. */
void rows_join_revocations(json_t *list, json_t *more);

/* The tables of a valid document, spelt out, in the same order. */
json_t *rows_spell_out(const json_t *document);

/* The two parts of that: one row, which may be packed, and its table without rows. */
json_t *rows_spell_out_row(const json_t *document, const json_t *table, json_t *item);
json_t *rows_new_table_like(json_t *table);

/* The reverse, in place: those of the fields that all of a table's rows share are stated once. */
void rows_share_fields(json_t *table, const char *const *fields);

/* Adds a row to the last table if that is the kernel's, else to a new one. */
void rows_append(json_t *tables, const char *kernel, json_t *row);

/* The same for a row of a flat list, such as CSV. Such a row keeps what has no column under
 * "rules" in its "about": "shape_keys", "needs_library", "params", "labels", "requires",
 * "evidence", a device's fields that are not printable, and more of its "about". This puts them in
 * place. */
void rows_append_with_rules(json_t *tables, const char *kernel, json_t *row);

/* The reverse, in place, for a table file's spelt-out tables. It refuses tiers. */
int rows_flatten(json_t *tables, struct fault *fault);

/* The "about" that such a list gives a row, or NULL. */
json_t *rows_flat_about(const json_t *row);

/* The devices that a valid, spelt-out row is for. It borrows from the row. */
struct identity rows_identity(const json_t *row);

/* Of a spelt-out row. */
enum provenance rows_provenance(const json_t *row);
void rows_set_provenance(json_t *row, enum provenance provenance);
bool rows_is_pin(const json_t *row);

/* In a file, a row that states its device's architecture outranks one that does not, and a pin does
 * not. This gives each pin what the winners for its device state, so that it still comes first. */
void rows_raise_pins(json_t *tables);

/* An order with no meaning, for breaking ties the same way each time. */
int rows_compare_texts(const json_t *a, const json_t *b);

/* Text that is the same for two objects exactly when these fields are. The caller frees it. */
char *rows_key(const json_t *object, const char *const *fields);

/* The same for rows that replace each other. Rows with evidence serve different calls side by side,
 * so they also differ by what ran. */
char *rows_slot_key(const json_t *row, const char *const *fields);

/* The same for spelt-out tables whose rows may share one table. It sorts a kernel's pins first. */
char *rows_table_key(const json_t *table);

/* The new row keeps the old one's measurements, losses too, at calls that it did not measure. */
void rows_inherit_evidence(json_t *row, const json_t *old);

/* An object's keys in order, numbers by value, ending with NULL. The caller frees the array. */
const char **rows_sorted_keys(json_t *object);

/* A new object with the same fields in that order. */
json_t *rows_sorted_map(json_t *object);

/* A new list of the keys in that order. */
json_t *rows_list_keys(json_t *object);

/* The field as a map or list, added if it is absent. */
json_t *rows_map_at(json_t *object, const char *name);
json_t *rows_list_at(json_t *object, const char *name);
