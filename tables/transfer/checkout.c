#include "tables/transfer/checkout.h"

#include <stdlib.h>
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"

enum {
    SHORTEST_COMMIT = 40,
};

static char *read_git_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = memory_printf("%s/.git/%s", folder, name);
    char *text = NULL;
    struct fault absent;

    document_read_text(path, &text, &absent);
    return text;
}

static char *leading_commit(const char *text)
{
    const size_t length = text ? strspn(text, "0123456789abcdef") : 0;

    return length >= SHORTEST_COMMIT ? memory_check(strndup(text, length)) : NULL;
}

/* A branch is a file of its own, or a line "COMMIT NAME" among the packed ones. */
static char *read_branch(const char *folder, const char *branch)
{
    AUTO_FREE char *loose = read_git_file(folder, branch),
                   *packed = read_git_file(folder, "packed-refs");
    char *commit = leading_commit(loose), *rest = packed;

    for (const char *line; !commit && (line = strsep(&rest, "\n"));)
        if (strchr(line, ' ') && strcmp(strchr(line, ' ') + 1, branch) == 0)
            commit = leading_commit(line);
    return commit;
}

char *checkout_commit(const char *folder)
{
    static const char symbolic[] = "ref: ";
    AUTO_FREE char *head = read_git_file(folder, "HEAD");

    if (!head || strncmp(head, symbolic, strlen(symbolic)) != 0)
        return leading_commit(head);
    head[strcspn(head, "\r\n")] = '\0';
    return read_branch(folder, head + strlen(symbolic));
}
