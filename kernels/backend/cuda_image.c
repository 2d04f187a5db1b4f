#include "kernels/backend/cuda_image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/backend/images.h"
#include "kernels/base/event.h"
#include "proto/blame.h"
#include "tables/base/embed.h"

EMBED(prelude_standard, "kernels/prelude/standard.cl");

/* After the code come each name and its lowered form, and then an empty name. */
struct cuda_image {
    size_t code_bytes;
    _Alignas(16) char code[];
};

struct compilation {
    const struct nvrtc *nvrtc;
    const struct program_text *text;
    const char *const *names;
    void *unit;
    char *log;
};

static const char *const no_names[] = { NULL };

static int create_unit(struct compilation *job)
{
    static const char *const standard[] = {
        "assert.h", "cassert", "float.h",  "cfloat",  "limits.h",  "climits",
        "math.h",   "cmath",   "stddef.h", "cstddef", "stdint.h",  "cstdint",
        "stdio.h",  "cstdio",  "stdlib.h", "cstdlib", "stdbool.h", "cuda_runtime.h",
    };
    const char *texts[COUNT_OF(standard)];
    int error;

    for (size_t i = 0; i < COUNT_OF(standard); i++)
        texts[i] = prelude_standard;
    error = job->nvrtc->create(&job->unit, job->text->source, "kernel", COUNT_OF(standard), texts,
                               standard);
    for (const char *const *name = job->names; *name && !error; name++)
        error = job->nvrtc->add_name(job->unit, *name);
    return error;
}

struct options {
    const char **words;
    size_t count;
};

static void add_option(struct options *options, const char *word)
{
    options->words = memory_grow(options->words, options->count, sizeof(word));
    options->words[options->count++] = word;
}

/* The toolkit's headers, such as cuda_fp16.h, are looked for last. */
static int compile_unit(const struct compilation *job)
{
    char *given = memory_printf("%s", job->text->options), *rest = given;
    AUTO_FREE char *toolkit = memory_printf("%s/include", getenv("CUDA_HOME") ?: "/usr/local/cuda");
    struct options options = { 0 };
    int error;

    add_option(&options, job->nvrtc->target);
    add_option(&options, "--device-as-default-execution-space");
    for (const char *word; (word = strtok_r(rest, " ", &rest));)
        add_option(&options, word);
    for (const char *const *folder = job->text->folders; *folder; folder++) {
        add_option(&options, "-I");
        add_option(&options, *folder);
    }
    add_option(&options, "-I");
    add_option(&options, toolkit);
    error = job->nvrtc->compile(job->unit, (int)options.count, options.words);
    free(options.words);
    free(given);
    return error;
}

static int compile(struct compilation *job)
{
    const int error = create_unit(job) ?: compile_unit(job);
    size_t size = 0;

    job->nvrtc->log_size(job->unit, &size);
    job->log = memory_new(size + 1, 1);
    job->nvrtc->log(job->unit, job->log);
    return error;
}

static void discard(struct compilation *job)
{
    job->nvrtc->destroy(&job->unit);
    free(job->log);
}

/* The source is sound then, and the parameters are not to blame. */
static bool fails_in_names(const struct compilation *job)
{
    static const char place[] = "__nv_name_map";

    return strncmp(blame_first_complaint(job->log), place, strlen(place)) == 0;
}

static void explain(const struct compilation *job, int error, struct failure *failure)
{
    const char *complaint = blame_first_complaint(job->log);

    if (error != NVRTC_COMPILATION) {
        (void)failure_set(failure, VERDICT_UNSUPPORTED, "NVRTC cannot build here (error %d): %s",
                          error, job->log);
    } else if (fails_in_names(job)) {
        (void)failure_set(failure, VERDICT_UNSUPPORTED,
                          "the source lacks a kernel or a symbol that the description names: %.*s",
                          (int)strcspn(complaint, "\n"), complaint);
    } else {
        failure->log = event_text(job->log);
        (void)failure_set(failure, VERDICT_BUILD_FAILED, "NVRTC refused the kernel");
    }
}

static struct cuda_image *pack(const struct compilation *job, size_t code_bytes, size_t *size)
{
    struct cuda_image *image;
    AUTO_FREE char *names = NULL;
    size_t names_bytes;
    FILE *out = memory_check(open_memstream(&names, &names_bytes));

    for (const char *const *name = job->names; *name; name++) {
        const char *lowered = "";

        job->nvrtc->lowered_name(job->unit, *name, &lowered);
        fprintf(out, "%s%c%s%c", *name + (**name == '&'), '\0', lowered, '\0');
    }
    fclose(out);
    *size = sizeof(*image) + code_bytes + names_bytes + 1;
    image = memory_new(*size, 1);
    image->code_bytes = code_bytes;
    job->nvrtc->image(job->unit, image->code);
    memcpy(image->code + code_bytes, names, names_bytes);
    return image;
}

static struct cuda_image *build(struct compilation *job, map_key key, struct failure *failure)
{
    struct cuda_image *image = NULL;
    size_t code_bytes = 0, size;
    int error = compile(job);

    /* An extern "C" kernel may share its name with other functions, and the driver still finds it.
     */
    if (error && fails_in_names(job) && strstr(job->log, "overloaded")) {
        discard(job);
        job->names = no_names;
        error = compile(job);
    }
    error = error ?: job->nvrtc->image_size(job->unit, &code_bytes);
    if (error) {
        explain(job, error, failure);
    } else {
        image = pack(job, code_bytes, &size);
        images_put(key, image, size);
    }
    discard(job);
    return image;
}

const struct cuda_image *cuda_image_make(const struct nvrtc *nvrtc, const struct program_text *text,
                                         struct failure *failure)
{
    struct compilation job = { nvrtc, text, .names = nvrtc->add_name ? text->names : no_names };
    map_key key = key_add_text(key_add_text(KEY_START, text->source), text->options);

    for (const char *const *name = text->names; *name; name++)
        key = key_add_text(key, *name);
    for (const char *const *folder = text->folders; *folder; folder++)
        key = key_add_text(key, *folder);
    return images_get(key) ?: build(&job, key, failure);
}

const void *cuda_image_code(const struct cuda_image *image)
{
    return image->code;
}

const char *cuda_image_find_name(const struct cuda_image *image, const char *name)
{
    for (const char *at = image->code + image->code_bytes; *at;) {
        const char *lowered = strchr(at, '\0') + 1;

        if (strcmp(at, name) == 0)
            return lowered;
        at = strchr(lowered, '\0') + 1;
    }
    return name;
}
