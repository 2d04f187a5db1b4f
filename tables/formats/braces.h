/* Reads the brace initialisers in C or C++ source, and passes over everything else. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tables/base/fault.h"
#include "tables/base/memory.h"

/* The letters spell the patterns of brace_is. */
enum brace_kind {
    BRACE_LIST = 'l',
    BRACE_TEXT = 't',
    BRACE_NUMBER = 'n',
    BRACE_WORD = 'w',
};

struct brace {
    enum brace_kind kind;
    unsigned line;
    const char *text; /* valid UTF-8; for text and words */
    int64_t number;
    const struct brace *items;
    size_t count;
};

/* The words before an opening brace, less any "scope::". Other tokens read as "". */
struct declaration {
    const char *type, *name;
    unsigned line;
    bool is_assigned;
};

/* What a reader returns lives until braces_end. */
struct braces {
    const char *at;
    unsigned line;
    int depth;
    bool is_mid_statement;
    struct arena arena;
    struct fault *fault;
};

struct braces braces_start(const char *text, struct fault *fault);

/* Moves past the next opening brace. False at the end of the text. */
bool braces_next(struct braces *reader, struct declaration *declaration);

/* Reads the initialiser that braces_next opened, up to its semicolon. */
int braces_read(struct braces *reader, struct brace *list);

/* After the last braces_next: fails if the text stopped inside a block or a statement. */
int braces_check_complete(const struct braces *reader);
void braces_end(struct braces *reader);

/* Whether this is a list whose items have these kinds: "tn" matches {"WGS", 64}. */
bool brace_is(const struct brace *list, const char *kinds);

/* Whether this is a list whose items, if any, all have one kind. */
bool brace_is_list_of(const struct brace *list, enum brace_kind kind);

#define brace_refuse(brace, fault, format, ...)                                                    \
    fault_set(fault, FAULT_BAD_FILE, "line %u: " format, (brace)->line, ##__VA_ARGS__)
