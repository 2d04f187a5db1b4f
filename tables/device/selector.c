#include "tables/device/selector.h"

#include <string.h>
#include <strings.h>

enum {
    UUID_LENGTH = 36,
};

/* Up to three digits, so that "4090" stays a name. */
static bool is_ordinal(const char *text)
{
    const size_t digits = strspn(text, "0123456789");

    return digits >= 1 && digits <= 3 && !text[digits];
}

/* nvidia-smi puts "GPU-" or "MIG-" first. */
const char *selector_uuid(const char *text)
{
    if (strncasecmp(text, "GPU-", 4) == 0 || strncasecmp(text, "MIG-", 4) == 0)
        text += 4;
    return strlen(text) == UUID_LENGTH && strspn(text, "0123456789abcdefABCDEF-") == UUID_LENGTH
               ? text
               : NULL;
}

bool selector_is_valid(const char *text)
{
    if (strncmp(text, "cuda:", 5) == 0 || strncmp(text, "opencl:", 7) == 0)
        text = strchr(text, ':') + 1;
    return is_ordinal(text) || selector_uuid(text);
}
