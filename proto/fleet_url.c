#include "proto/fleet_url.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    USER = 2,
    NAMED_HOST = 4,
    NUMERIC_HOST,
    PORT = 7,
    DATABASE = 9,
    PARTS
};

static const char redis_pattern[] =
    "^redis://(([[:alnum:]._-]{1,127})@)?(([[:alnum:]._-]{1,255})|\\[([[:xdigit:]:.]{2,45})])"
    "(:([1-9][0-9]{0,4}))?(/([0-9]{1,4})?)?$";

static void copy_part(char *to, const char *text, regmatch_t part)
{
    if (part.rm_so >= 0)
        memcpy(to, text + part.rm_so, (size_t)(part.rm_eo - part.rm_so));
}

static int number_at(const char *text, regmatch_t part, int otherwise)
{
    return part.rm_so < 0 ? otherwise : (int)strtol(text + part.rm_so, NULL, 10);
}

int fleet_url_parse(struct fleet_url *url, const char *text, struct fault *fault)
{
    regmatch_t parts[PARTS];
    regex_t redis;
    int r;

    *url = (struct fleet_url){ 0 };
    if (strncmp(text, "file:///", strlen("file:///")) == 0) {
        url->folder = text + strlen("file://");
        return 0;
    }
    regcomp(&redis, redis_pattern, REG_EXTENDED);
    r = regexec(&redis, text, PARTS, parts, 0);
    regfree(&redis);
    if (r != 0 || number_at(text, parts[PORT], 0) > 65535)
        return fault_set(fault, FAULT_INVALID,
                         "the fleet store's URL must be file:///FOLDER or "
                         "redis://[USER@]HOST[:PORT][/DATABASE]; a password goes in a file");
    copy_part(url->user, text, parts[USER]);
    copy_part(url->host, text, parts[NAMED_HOST]);
    copy_part(url->host, text, parts[NUMERIC_HOST]);
    url->port = number_at(text, parts[PORT], 6379);
    url->database = number_at(text, parts[DATABASE], 0);
    return 0;
}
