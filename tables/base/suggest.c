#include "tables/base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum {
    MAX_LETTERS = 63,
};

static size_t keep_letters(const char *text, char letters[MAX_LETTERS + 1])
{
    size_t count = 0;

    for (; *text && count < MAX_LETTERS; text++)
        if (isalnum((unsigned char)*text))
            letters[count++] = (char)tolower((unsigned char)*text);
    letters[count] = '\0';
    return count;
}

/* The fewest slips that turn `typed` into some part of `name`. A swap of neighbours is one. */
static size_t count_slips(const char *typed, size_t typed_length, const char *name, size_t length)
{
    unsigned char slips[MAX_LETTERS + 1][MAX_LETTERS + 1];
    size_t least = typed_length;

    memset(slips[0], 0, length + 1);
    for (size_t i = 1; i <= typed_length; i++) {
        slips[i][0] = (unsigned char)i;
        for (size_t j = 1; j <= length; j++) {
            const bool swapped =
                i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1];
            int best = slips[i - 1][j - 1] + (typed[i - 1] != name[j - 1]);

            best = MIN(best, MIN(slips[i - 1][j], slips[i][j - 1]) + 1);
            slips[i][j] = (unsigned char)(swapped ? MIN(best, slips[i - 2][j - 2] + 1) : best);
        }
    }
    for (size_t j = 1; j <= length; j++)
        least = MIN(least, slips[typed_length][j]);
    return least;
}

void suggestion_offer(struct suggestion *suggestion, const char *spelling, const char *name)
{
    char typed[MAX_LETTERS + 1], offered[MAX_LETTERS + 1];
    const size_t typed_length = keep_letters(suggestion->typed, typed);
    const size_t length = keep_letters(spelling, offered);
    const size_t most_slips = MIN(typed_length / 4, 3);
    size_t slips, cost;

    if (typed_length < 3 || typed_length > length + most_slips)
        return;
    slips = count_slips(typed, typed_length, offered, length);
    if (slips > most_slips)
        return;
    /* Among equally many slips, the name that is nearest in length. */
    cost = slips * (MAX_LETTERS + 1) + MAX(length, typed_length) - MIN(length, typed_length);
    if (!suggestion->best || cost < suggestion->cost) {
        suggestion->best = name;
        suggestion->cost = cost;
    }
}
