#include "tables/calls/routine_call.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_LINE_BYTES = 256,
    MAX_WORDS = 16,
};

/* BLAS's own, in the order of enum precision. */
static const char precision_letters[] = "hsdcz";

struct words {
    const char *list[MAX_WORDS + 1]; /* ends with NULL */
    size_t next;
};

static int read_precision(const char *word, enum precision *precision, struct fault *fault)
{
    const char *letter = word[1] ? NULL : strchr(precision_letters, tolower((unsigned char)*word));

    if (letter)
        *precision = PRECISION_HALF + (enum precision)(letter - precision_letters);
    else if (precision_parse(word, precision, fault) < 0 || *precision > PRECISION_COMPLEX_DOUBLE)
        return fault_set(fault, FAULT_BAD_REQUEST, "the precision '%s' is not h, s, d, c or z",
                         word);
    return 0;
}

static bool skip_word(struct words *words, const char *word)
{
    const char *next = words->list[words->next];
    const bool is_next = next && strcasecmp(next, word) == 0;

    words->next += is_next;
    return is_next;
}

static bool read_layout(struct words *words, struct call_kind *kind)
{
    if (skip_word(words, "row")) {
        kind->is_row_major = kind->routine->has_layout;
        return true;
    }
    return skip_word(words, "col") || !kind->routine->has_layout;
}

static bool read_flags(struct words *words, struct call_kind *kind)
{
    const size_t count = routine_flag_count(kind->routine);
    const char *word = words->list[words->next];
    const bool is_real = kind->precision < PRECISION_COMPLEX_SINGLE;

    if (!word || !isalpha((unsigned char)*word))
        return count == 0;
    for (size_t i = 0; i < count; i++, word++) {
        const char letter = (char)toupper((unsigned char)*word);

        if (!letter || !strchr(kind->routine->flags[i], letter))
            return false;
        /* Conjugating real numbers changes nothing. */
        kind->flags[i] = (char)(is_real && letter == 'C' ? 'T' : letter);
    }
    if (word[strspn(word, "Nn")])
        return false;
    words->next++;
    return true;
}

static bool is_band_width(const struct routine *routine, size_t size)
{
    return !routine->is_compute_bound && routine->has_layout && routine->sizes[size][0] == 'k';
}

static bool read_sizes(struct words *words, struct routine_call *call)
{
    const size_t wanted = routine_size_count(call->kind.routine);
    size_t count = 0;

    for (const char *word; (word = words->list[words->next]); words->next++) {
        const unsigned long long size = strtoull(word, NULL, 10);
        const size_t digits = strspn(word, "0123456789");

        /* pandas writes 512.0 in a column that has empty cells. */
        if (digits == 0 || (word[digits] && strcmp(word + digits, ".0") != 0) ||
            size > CALL_MAX_SIZE)
            return false;
        if (digits == 3 && word[0] == '0') /* the thousands' tail of "1 024" or "1,024" */
            return false;
        if (size == 0 && digits == 1 && (count == 0 || count == wanted))
            continue;
        if (count == wanted || (size == 0 && !is_band_width(call->kind.routine, count)))
            return false;
        call->sizes[count++] = (uint32_t)size;
    }
    return count == wanted;
}

/* Gives the form of the routine's calls, and the word at which reading stopped. */
static int refuse_words(const struct routine *routine, const struct words *words,
                        struct fault *fault)
{
    fault_describe(fault, FAULT_BAD_REQUEST, "expected \"%s h|s|d|c|z%s%s", routine->name,
                   routine->has_layout ? " row|col" : "", routine->flags[0] ? " " : "");
    for (size_t i = 0; i < routine_flag_count(routine); i++)
        fault_append(fault, "[%s]", routine->flags[i]);
    for (size_t i = 0; i < routine_size_count(routine); i++)
        fault_append(fault, " %s", routine->sizes[i]);
    fault_append(fault, "\", with sizes from 1 to %d in plain digits", CALL_MAX_SIZE);
    if (words->list[words->next])
        fault_append(fault, "; '%.40s' is not expected there", words->list[words->next]);
    else
        fault_append(fault, "; a size is missing");
    return -1;
}

/* False if there are too many words. */
static bool split(char *line, struct words *words)
{
    static const char separators[] = " \t\r\n,;\"";
    char *word, *rest;
    size_t count = 0;

    for (word = strtok_r(line, separators, &rest); word && count < MAX_WORDS;
         word = strtok_r(NULL, separators, &rest))
        if (strcmp(word, "-") != 0)
            words->list[count++] = word;
    return !word;
}

/* A comma separates words, so "1,024" would be two sizes. This finds a comma before three digits,
 * where they start with 0 or the two parts stand alone between other separators. */
static const char *find_grouped_number(const char *text)
{
    static const char digits[] = "0123456789";

    for (const char *at = text; *(at += strcspn(at, digits)); at += strspn(at, digits)) {
        const size_t length = strspn(at, digits);
        const char *group = at + length + 1;

        if (length <= 3 && at[length] == ',' && strspn(group, digits) == 3 &&
            (*group == '0' || (at > text && strchr(" \t;\"", at[-1]) && group[3] != ',')))
            return at;
    }
    return NULL;
}

int routine_call_parse(struct routine_call *call, const char *text, struct fault *fault)
{
    const char *grouped = find_grouped_number(text);
    struct words words = { .next = 2 };
    char line[MAX_LINE_BYTES];

    if (snprintf(line, sizeof(line), "%s", text) >= (int)sizeof(line))
        return fault_set(fault, FAULT_BAD_REQUEST, "a call is at most %zu bytes", sizeof(line) - 1);
    if (!split(line, &words))
        return fault_set(fault, FAULT_BAD_REQUEST, "a call has at most %d words", MAX_WORDS);
    if (grouped)
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "'%.*s' could be one size or several; write sizes in plain digits, with "
                         "blanks between them",
                         (int)strspn(grouped, "0123456789,"), grouped);
    *call = (struct routine_call){ .kind.routine = routine_find(words.list[0] ?: "") };
    if (!call->kind.routine)
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "unknown routine '%s'; a call looks like \"gemm s row NT 64 512 512\"",
                         words.list[0] ?: "");
    if (words.list[1] && read_precision(words.list[1], &call->kind.precision, fault) < 0)
        return -1;
    if (!read_layout(&words, &call->kind) || !read_flags(&words, &call->kind) ||
        !read_sizes(&words, call))
        return refuse_words(call->kind.routine, &words, fault);
    return 0;
}

const char *routine_call_format(const struct routine_call *call, char text[CALL_TEXT_BYTES])
{
    const struct call_kind *kind = &call->kind;
    char *end = text + sprintf(text, "%s %c", kind->routine->name,
                               precision_letters[kind->precision - PRECISION_HALF]);

    if (kind->routine->has_layout)
        end = stpcpy(end, kind->is_row_major ? " row" : " col");
    if (kind->flags[0])
        end += sprintf(end, " %s", kind->flags);
    for (size_t i = 0; i < routine_size_count(kind->routine); i++)
        end += sprintf(end, " %u", call->sizes[i]);
    return text;
}

bool call_kind_enumerate(struct call_kind *kind, size_t nth)
{
    const struct routine *routine = kind->routine;
    const bool is_real = kind->precision < PRECISION_COMPLEX_SINGLE;

    if (routine->has_layout) {
        kind->is_row_major = nth % 2;
        nth /= 2;
    }
    for (size_t i = 0; i < routine_flag_count(routine); i++) {
        /* Real numbers have no conjugate, which is the last letter. */
        const size_t count = strcspn(routine->flags[i], is_real ? "C" : "");

        kind->flags[i] = routine->flags[i][nth % count];
        nth /= count;
    }
    return nth == 0;
}

map_key call_kind_key(const struct call_kind *kind)
{
    uint32_t flags;

    memcpy(&flags, kind->flags, sizeof(flags));
    return key_add_number(key_add_number(KEY_START, (uintptr_t)kind->routine),
                          (uint64_t)flags << 8 | kind->precision << 1 | kind->is_row_major);
}

map_key routine_call_key(const struct routine_call *call)
{
    map_key key = call_kind_key(&call->kind);

    for (size_t i = 0; i < ROUTINE_MAX_SIZES; i++)
        key = key_add_number(key, call->sizes[i]);
    return key;
}

double routine_call_work(const struct routine_call *call)
{
    const struct routine *routine = call->kind.routine;
    const bool is_complex = call->kind.precision >= PRECISION_COMPLEX_SINGLE;
    double work = 1;

    for (size_t i = 0; routine->powers[i]; i++)
        for (char power = '0'; power < routine->powers[i]; power++)
            work *= call->sizes[i] ?: 1;
    if (routine->is_compute_bound)
        return work * (is_complex ? 8 : 2);
    return work * (double)precision_bytes(call->kind.precision);
}

double routine_call_guess_ms(const struct routine_call *call, bool on_cpu)
{
    const double launch_ms = 0.02, flops_in_a_ms = 1e10, bytes_in_a_ms = 1e9, cpu_slowdown = 200;
    const double rate = call->kind.routine->is_compute_bound ? flops_in_a_ms : bytes_in_a_ms;

    return launch_ms + routine_call_work(call) / rate * (on_cpu ? cpu_slowdown : 1);
}
