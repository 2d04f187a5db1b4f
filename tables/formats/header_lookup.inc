/* The rest finds the row that paramd would serve, if these rows were its only table. */

static inline int paramd_rows_is_word_byte(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '+' ||
           (c & 0x80);
}

static inline int paramd_rows_fold(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Moves `at` past what does not tell devices apart: punctuation, marks and brand words. */
static inline const char *paramd_rows_skip(const char *start, const char *at)
{
    static const char *const noise[] = { "nvidia",   "geforce", "tesla",    "amd", "ati", "radeon",
                                         "instinct", "intel",   "qualcomm", "(r)", "(tm)" };
    size_t i = 0, length;

    while (*at && i < sizeof(noise) / sizeof(noise[0])) {
        const int begins = *at == '(' || at == start || !paramd_rows_is_word_byte(at[-1]);

        for (length = 0; noise[i][length] && noise[i][length] == paramd_rows_fold(at[length]);)
            length++;
        if (begins && !noise[i][length] && (*at == '(' || !paramd_rows_is_word_byte(at[length]))) {
            at += length;
            i = 0;
        } else if (++i == sizeof(noise) / sizeof(noise[0]) && !paramd_rows_is_word_byte(*at)) {
            at++;
            i = 0;
        }
    }
    return at;
}

/* So "RTX 4090" is "NVIDIA GeForce RTX 4090", and "sm_90" is "SM9.0". */
static inline int paramd_rows_alike(const char *one, const char *other)
{
    const char *a = paramd_rows_skip(one, one), *b = paramd_rows_skip(other, other);

    if (!*a) /* nothing but such words */
        return strcmp(one, other) == 0;
    while (*a && paramd_rows_fold(*a) == paramd_rows_fold(*b)) {
        a = paramd_rows_skip(one, a + 1);
        b = paramd_rows_skip(other, b + 1);
    }
    return !*a && !*b;
}

static inline int paramd_rows_fits(const char *stated, const char *asked)
{
    return !*stated || (asked && paramd_rows_alike(stated, asked));
}

static inline long long paramd_rows_get(const struct paramd_named *list, const char *name,
                                        long long fallback)
{
    for (; list && list->name; list++)
        if (strcmp(list->name, name) == 0)
            return list->value;
    return fallback;
}

/* The size that was asked for, else the row's own, else the one that its kernel assumes. */
static inline long long paramd_rows_size(const struct paramd_row *row,
                                         const struct paramd_named *shape, const char *axis,
                                         long long assumed)
{
    const long long asked = paramd_rows_get(shape, axis, -1);

    return asked >= 0 ? asked : paramd_rows_get(row->shape, axis, assumed);
}

static inline long long paramd_rows_whole(long long value)
{
    return value;
}

/* A step of a rule. It clears `ok` where the step would overflow or divide by zero. */
static inline long long paramd_rows_apply(char step, long long a, long long b, int *ok)
{
    const double most = 9e18, x = (double)a, y = (double)b;

    switch (step) {
    case 'l':
        return a < b ? a : b;
    case 'g':
        return a > b ? a : b;
    case 'p':
        return a > 0 && (a & (a - 1)) == 0;
    case '+':
        if (x + y < most && x + y > -most)
            return a + b;
        break;
    case '-':
        if (x - y < most && x - y > -most)
            return a - b;
        break;
    case '*':
        if (x * y < most && x * y > -most)
            return a * b;
        break;
    case '<':
        if (b >= 0 && b < 63)
            return paramd_rows_apply('*', a, 1LL << b, ok);
        break;
    case '>':
        if (b >= 0 && b < 64)
            return a >> b;
        break;
    case 'r':
        return paramd_rows_apply('*', paramd_rows_apply('c', a, b, ok), b, ok);
    default: /* '/', '%', and 'c', which rounds the quotient up */
        if (b != 0 && x > -most)
            return step == '%' ? a % b : a / b + (step == 'c' && a % b != 0 && (a < 0) == (b < 0));
    }
    *ok = 0;
    return 0;
}

/* One call at which a row was raced. In a list, the last has a negative `is_loss`. */
struct paramd_race {
    int is_loss;
    struct paramd_named sizes[5];
};

/* Whether the row lost the race that is nearest to the shape, going by the ratios of their sizes.
 * Of races that are equally near, as are those in other layouts, a loss counts. */
static inline int paramd_rows_lost_near(const struct paramd_race *race,
                                        const struct paramd_named *shape)
{
    const struct paramd_named *size;
    double least = 0;
    int is_loss = 0;

    for (; race->is_loss >= 0; race++) {
        double distance = 0; /* stays 0 if the shape has none of its sizes */

        for (size = race->sizes; size->name; size++) {
            const double own = (double)size->value;
            const double asked = (double)paramd_rows_get(shape, size->name, 0);

            if (own > 0 && asked > 0)
                distance = (distance > 0 ? distance : 1) * (own > asked ? own / asked : asked / own);
        }
        if (distance > 0 && (least <= 0 || distance < least || (distance <= least && !is_loss))) {
            least = distance;
            is_loss = race->is_loss;
        }
    }
    return is_loss;
}

/* Whether the row is right at this shape, and did not lose there. It is defined at the end. */
static inline int paramd_rows_allows(const struct paramd_row *row,
                                     const struct paramd_named *shape);

static inline const char *paramd_rows_get_text(const char *pairs, const char *name,
                                               const char *fallback)
{
    while (*pairs) {
        const char *text = pairs + strlen(pairs) + 1;

        if (strcmp(pairs, name) == 0)
            return text;
        pairs = text + strlen(text) + 1;
    }
    return fallback;
}

/* Lower is better: the device with its architecture, the architecture, the device, the vendor, and
 * any device. Then the exact spelling, and then the row that states more. */
static inline int paramd_rows_rank(const struct paramd_row *row, const char *device)
{
    const int rung = *row->arch ? !*row->device : *row->device ? 2 : *row->vendor ? 3 : 4;
    const int is_respelt = *row->device && device && strcmp(row->device, device) != 0;

    return 8 * rung + 4 * is_respelt + !*row->vendor + !*row->type + !*row->precision;
}

/* Gives 0 with the squared distance; 1 with minus the row's volume, if no axis of it was asked for;
 * 2 if it has no shape; or -1 if it is not for this shape. */
static inline int paramd_rows_measure(const struct paramd_row *row,
                                      const struct paramd_named *shape, long double *distance)
{
    const int equal_axes = paramd_rules[row - paramd_rows].equal_axes;
    long double volume = 1;
    int i, shared = 0;

    *distance = 0;
    for (i = 0; row->shape[i].name; i++) {
        const long long own = row->shape[i].value;
        const long long asked = paramd_rows_get(shape, row->shape[i].name, -1);

        volume *= (long double)own;
        if (asked < 0)
            continue;
        if (equal_axes < 0 ? asked - own > own || own - asked > asked
                           : (equal_axes >> i & 1) && asked != own)
            return -1;
        *distance += (long double)(asked - own) * (long double)(asked - own);
        shared++;
    }
    if (!shared)
        *distance = -volume;
    return shared ? 0 : i > 0 ? 1 : 2;
}

/* As paramd_find_row, for rows that are for a whole vendor, type or architecture. Each of those may
 * be NULL, and is then taken from a row that names the device. */
static inline const struct paramd_row *
paramd_find_row_for(const char *kernel, const char *precision, const char *vendor, const char *type,
                    const char *arch, const char *device, const struct paramd_named *shape)
{
    const struct paramd_row *row, *best = NULL;
    long double best_key[4] = { 0, 0, 0, 0 };

    for (row = paramd_rows; row->kernel; row++) {
        if (!*row->device || !paramd_rows_fits(row->device, device))
            continue;
        vendor = vendor || !*row->vendor ? vendor : row->vendor;
        type = type || !*row->type ? type : row->type;
        arch = arch || !*row->arch ? arch : row->arch;
    }
    for (row = paramd_rows; row->kernel; row++) {
        const long group = paramd_rules[row - paramd_rows].group;
        long double key[4];
        int i = 0;

        if (group < 0 || strcmp(row->kernel, kernel) != 0 ||
            !paramd_rows_fits(row->precision, precision ? precision : "single") ||
            !paramd_rows_fits(row->vendor, vendor) || !paramd_rows_fits(row->type, type) ||
            !paramd_rows_fits(row->arch, arch) || !paramd_rows_fits(row->device, device))
            continue;
        key[0] = paramd_rows_rank(row, device);
        key[1] = (long double)group;
        key[2] = paramd_rows_measure(row, shape, &key[3]);
        while (i < 3 && !(key[i] < best_key[i]) && !(key[i] > best_key[i]))
            i++;
        if (key[2] >= 0 && (!best || key[i] < best_key[i]) && paramd_rows_allows(row, shape)) {
            best = row;
            memcpy(best_key, key, sizeof(key));
        }
    }
    return best;
}

/* `kernel` is "library/name", and `device` the name that the driver reports. `precision` may be
 * NULL for "single". `shape` may be NULL, and ends at a null name; a negative size is left out.
 * Gives NULL if no row answers. */
static inline const struct paramd_row *paramd_find_row(const char *kernel, const char *precision,
                                                       const char *device,
                                                       const struct paramd_named *shape)
{
    return paramd_find_row_for(kernel, precision, NULL, NULL, NULL, device, shape);
}

/* Gives `fallback` if `row` is NULL or lacks the parameter. `shape` is the one that was asked for,
 * since a parameter may be one of its sizes. */
static inline long long paramd_row_param(const struct paramd_row *row,
                                         const struct paramd_named *shape, const char *name,
                                         long long fallback)
{
    const char *axis;
    long long size;

    if (!row)
        return fallback;
    axis = paramd_rows_get_text(paramd_rules[row - paramd_rows].sizes, name, "");
    size = paramd_rows_get(shape, axis, -1);
    return size >= 0 ? size : paramd_rows_get(row->params, name, fallback);
}

/* The same for a parameter that is not an integer: text as it is, anything else as in JSON. */
static inline const char *paramd_row_label(const struct paramd_row *row, const char *name,
                                           const char *fallback)
{
    return row ? paramd_rows_get_text(paramd_rules[row - paramd_rows].labels, name, fallback)
               : fallback;
}
