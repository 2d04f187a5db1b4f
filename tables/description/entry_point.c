#include "tables/description/entry_point.h"

#include <string.h>

#include "tables/base/text.h"
#include "tables/description/includes.h"

struct word {
    const char *start;
    size_t length;
};

static bool may_be_in_text(const struct word *word, const char *text)
{
    for (const char *at = text; *at; at = includes_skip_token(at)) {
        if (*at == '#' && at[1 + strspn(at + 1, " \t")] == '#') /* it pastes names together */
            return true;
        if (text_word_length(at) == word->length && strncmp(at, word->start, word->length) == 0)
            return true;
    }
    return false;
}

/* A file that cannot be read here may still be one that the compiler finds. */
static bool may_be_in_file(void *word, const struct included *file)
{
    return !file->text || may_be_in_text(word, file->text);
}

static bool may_be_in_options(const struct word *word, const struct description *description)
{
    const json_t *run = json_object_get(description->document, "run");
    const char *backend;
    json_t *options;

    json_object_foreach(json_object_get(run, "options"), backend, options) {
        const char *text = json_string_value(options) ?: "";

        if (strstr(text, "-include") || memmem(text, strlen(text), word->start, word->length))
            return true;
    }
    return false;
}

bool entry_point_is_absent(const struct description *description,
                           const struct kernel_source *source, const char *entry)
{
    struct word word = { entry, 0 };

    /* In C++'s "space::name<float>", it is "name" that the source must have. */
    while (strncmp(word.start + text_word_length(word.start), "::", 2) == 0)
        word.start += text_word_length(word.start) + 2;
    word.length = text_word_length(word.start);
    if (word.length == 0)
        return true;
    return !may_be_in_options(&word, description) && !may_be_in_text(&word, source->text) &&
           !includes_walk(description, source, INCLUDES_ALL, may_be_in_file, &word);
}
