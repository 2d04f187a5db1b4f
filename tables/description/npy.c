#include "tables/description/npy.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tables/base/file_version.h"
#include "tables/base/memory.h"

enum {
    MAX_HEADER_BYTES = 64 * 1024,
};

static const char magic[] = "\x93NUMPY";
static const char blanks[] = " \t\r\n";

static const struct {
    const char *code;
    enum precision type;
} types[] = {
    { "f2", PRECISION_HALF },
    { "f4", PRECISION_SINGLE },
    { "f8", PRECISION_DOUBLE },
    { "c8", PRECISION_COMPLEX_SINGLE },
    { "c16", PRECISION_COMPLEX_DOUBLE },
    { "i1", PRECISION_I8 },
    { "i2", PRECISION_I16 },
    { "i4", PRECISION_I32 },
    { "i8", PRECISION_I64 },
    { "b1", PRECISION_U8 },
    { "u1", PRECISION_U8 },
    { "u2", PRECISION_U16 },
    { "u4", PRECISION_U32 },
    { "u8", PRECISION_U64 },
};

/* The header is a Python dict. Returns the start of a key's value, or "". */
static const char *find_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);

    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, blanks) : "";
}

static int refuse_header(const char *key, struct fault *fault)
{
    return fault_set(fault, FAULT_BAD_FILE, "its header has no valid '%s'", key);
}

static int parse_type(struct npy *npy, const char *value, struct fault *fault)
{
    const char foreign = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
    size_t length;

    if (*value == '[')
        return fault_set(fault, FAULT_BAD_FILE,
                         "it holds records; save each field in a file of its own");
    if (*value != '\'' && *value != '"')
        return refuse_header("descr", fault);
    npy->is_swapped = value[1] == foreign;
    value += 1 + strspn(value + 1, "<>|=");
    length = strcspn(value, "'\"");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strlen(types[i].code) == length && strncmp(types[i].code, value, length) == 0) {
            npy->type = types[i].type;
            return 0;
        }
    }
    return fault_set(fault, FAULT_BAD_FILE,
                     "its dtype '%.*s' is not a bool, or an integer, float or complex number with "
                     "parts of up to 64 bits",
                     length < 16 ? (int)length : 16, value);
}

/* A scalar has the shape (). Python 2 wrote an L after each size. */
static int parse_shape(struct npy *npy, const char *value, struct fault *fault)
{
    if (*value++ != '(')
        return refuse_header("shape", fault);
    for (npy->count = 1; *(value += strspn(value, ", L")) != ')'; npy->dimensions++) {
        char *end;

        if (!isdigit((unsigned char)*value) || npy->dimensions == NPY_MAX_DIMENSIONS)
            return refuse_header("shape", fault);
        npy->sizes[npy->dimensions] = strtoull(value, &end, 10);
        if (__builtin_mul_overflow(npy->count, npy->sizes[npy->dimensions], &npy->count))
            return refuse_header("shape", fault);
        value = end;
    }
    return npy->count ? 0 : fault_set(fault, FAULT_BAD_FILE, "its array is empty");
}

static int parse_header(struct npy *npy, const char *header, struct fault *fault)
{
    const char *order = find_value(header, "fortran_order");

    if (parse_type(npy, find_value(header, "descr"), fault) < 0)
        return -1;
    npy->is_fortran = strncmp(order, "True", strlen("True")) == 0;
    if (!npy->is_fortran && strncmp(order, "False", strlen("False")) != 0)
        return refuse_header("fortran_order", fault);
    return parse_shape(npy, find_value(header, "shape"), fault);
}

/* After the magic come two bytes of version, and the header's length in two bytes or four. */
static int read_prefix(int fd, size_t *start, size_t *length, struct fault *fault)
{
    unsigned char prefix[12] = { 0 };

    if (pread(fd, prefix, sizeof(prefix), 0) < 0)
        return fault_set(fault, FAULT_SYSTEM, "%m");
    if (memcmp(prefix, "PK", 2) == 0)
        return fault_set(fault, FAULT_BAD_FILE,
                         "it is a .npz archive; write each array with numpy.save");
    if (memcmp(prefix, magic, strlen(magic)) != 0)
        return fault_set(fault, FAULT_BAD_FILE, "not a .npy file; write it with numpy.save");
    if (prefix[6] < 1 || prefix[6] > 3)
        return fault_set(fault, FAULT_BAD_FILE, "it has version %d of the format, not 1 to 3",
                         prefix[6]);
    *start = prefix[6] == 1 ? 10 : 12;
    *length = 0;
    for (size_t at = *start; at-- > 8;)
        *length = *length << 8 | prefix[at];
    if (*length > MAX_HEADER_BYTES)
        return fault_set(fault, FAULT_BAD_FILE, "its header is over %d bytes", MAX_HEADER_BYTES);
    return 0;
}

static int read_header(struct npy *npy, int fd, struct fault *fault)
{
    size_t start, length;
    AUTO_FREE char *header = NULL;

    if (read_prefix(fd, &start, &length, fault) < 0)
        return -1;
    npy->offset = start + length;
    header = memory_new(length + 1, 1);
    if (pread(fd, header, length, (off_t)start) != (ssize_t)length)
        return fault_set(fault, FAULT_BAD_FILE, "it is cut short in its header");
    return parse_header(npy, header, fault);
}

static int inspect(struct npy *npy, int fd, struct fault *fault)
{
    struct stat status;
    size_t held;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return fault_set(fault, FAULT_BAD_FILE, "not a regular file");
    if (read_header(npy, fd, fault) < 0)
        return -1;
    held = ((size_t)status.st_size - npy->offset) / precision_bytes(npy->type);
    if (held < npy->count)
        return fault_set(fault, FAULT_BAD_FILE, "it is cut short, with %zu of its %zu elements",
                         held, npy->count);
    return file_digest(fd, &npy->digest, fault);
}

int npy_open(struct npy *npy, const char *path, struct fault *fault)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int r;

    if (fd < 0)
        return fault_set(fault, FAULT_SYSTEM, "%m");
    *npy = (struct npy){ .path = path };
    r = inspect(npy, fd, fault);
    close(fd);
    return r;
}

static void swap_bytes(const struct npy *npy, char *elements)
{
    const bool is_complex =
        npy->type == PRECISION_COMPLEX_SINGLE || npy->type == PRECISION_COMPLEX_DOUBLE;
    const size_t size = precision_bytes(npy->type), part = is_complex ? size / 2 : size;

    for (char *at = elements; at < elements + npy->count * size; at += part) {
        for (char *low = at, *high = at + part - 1; low < high; low++, high--) {
            const char byte = *low;

            *low = *high;
            *high = byte;
        }
    }
}

/* In Fortran's order the first index changes fastest, and in C's the last. */
static size_t place_in_c_order(const struct npy *npy, size_t place)
{
    size_t result = 0;

    for (size_t i = 0; i < npy->dimensions; i++) {
        result = result * npy->sizes[i] + place % npy->sizes[i];
        place /= npy->sizes[i];
    }
    return result;
}

static bool read_elements(const struct npy *npy, FILE *file, char *elements)
{
    const size_t size = precision_bytes(npy->type);

    if (fseeko(file, (off_t)npy->offset, SEEK_SET) < 0)
        return false;
    if (!npy->is_fortran)
        return fread(elements, size, npy->count, file) == npy->count;
    for (size_t i = 0; i < npy->count; i++)
        if (fread(elements + place_in_c_order(npy, i) * size, size, 1, file) != 1)
            return false;
    return true;
}

static int read_unchanged(const struct npy *npy, FILE *file, char *elements, struct fault *fault)
{
    map_key digest;

    if (!read_elements(npy, file, elements) || file_digest(fileno(file), &digest, fault) < 0 ||
        digest != npy->digest)
        return fault_set(fault, FAULT_BUSY, "it changed while the job ran");
    if (npy->is_swapped)
        swap_bytes(npy, elements);
    return 0;
}

int npy_read(const struct npy *npy, void **elements, struct fault *fault)
{
    FILE *file = fopen(npy->path, "re");
    char *read;
    int r;

    if (!file)
        return fault_set(fault, FAULT_SYSTEM, "%m");
    read = calloc(npy->count, precision_bytes(npy->type));
    if (read)
        r = read_unchanged(npy, file, read, fault);
    else
        r = fault_set(fault, FAULT_BUSY, "the host is short of memory for it");
    fclose(file);
    if (r == 0)
        *elements = read;
    else
        free(read);
    return r;
}

static int wrap(FILE *raw, enum precision type, char **bytes, size_t *size, struct fault *fault)
{
    enum {
        HEADER_BYTES = 128,
        PREFIX_BYTES = 10
    };
    const char *code = NULL;
    struct stat status;
    char dict[HEADER_BYTES];

    if (fstat(fileno(raw), &status) < 0 || !S_ISREG(status.st_mode) ||
        (size_t)status.st_size % precision_bytes(type) != 0)
        return fault_set(fault, FAULT_BAD_FILE, "not a file of whole %s elements",
                         precision_name(type));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].type == type)
            code = types[i].code;
    snprintf(dict, sizeof(dict), "{'descr': '=%s', 'fortran_order': False, 'shape': (%zu,)}", code,
             (size_t)status.st_size / precision_bytes(type));
    *size = HEADER_BYTES + (size_t)status.st_size;
    *bytes = malloc(*size + 1);
    if (!*bytes)
        return fault_set(fault, FAULT_BUSY, "the host is short of memory for it");
    snprintf(*bytes, *size + 1, "%s\1%c%c%c%-*s\n", magic, 0, HEADER_BYTES - PREFIX_BYTES, 0,
             HEADER_BYTES - PREFIX_BYTES - 1, dict);
    if (fread(*bytes + HEADER_BYTES, 1, (size_t)status.st_size, raw) != (size_t)status.st_size)
        return fault_set(fault, FAULT_SYSTEM, "it could not be read whole");
    return 0;
}

int npy_wrap(const char *raw_path, enum precision type, char **bytes, size_t *size,
             struct fault *fault)
{
    FILE *raw = fopen(raw_path, "re");
    int r;

    if (!raw)
        return fault_set(fault, FAULT_SYSTEM, "%m");
    r = wrap(raw, type, bytes, size, fault);
    fclose(raw);
    return r;
}
