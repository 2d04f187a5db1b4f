/* Which winner a device can best do without. */
#pragma once

#include <jansson.h>

/* Takes a list of rows' "evidence", oldest first, and that of a row which joins them. Gives the
 * place of the one whose calls would lose least if they got the next best row, and of equals the
 * oldest. Evidence for another version of the library than the newcomer's counts for nothing. */
size_t weakest_find(const json_t *rivals, const json_t *newcomer);
