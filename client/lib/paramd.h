/* libparamd: ask this node's paramd for a kernel's parameters.
 *
 * The library is a guest. It prints nothing, starts no thread, raises no signal, and no call takes
 * longer than the handle's timeout. A handle may be shared by threads and used on both sides of a
 * fork. The program may close or reuse any descriptor, even the library's.
 *
 * Functions that return int give 0 or a negative PARAMD_E* code, unless they say otherwise.
 */
#ifndef PARAMD_H
#define PARAMD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct paramd paramd;
typedef struct paramd_params paramd_params;

enum {
    PARAMD_ENODAEMON = -1,  /* no daemon is running, or it went away */
    PARAMD_ETIMEOUT = -2,   /* it did not answer in time */
    PARAMD_EINVAL = -3,     /* an argument is malformed */
    PARAMD_EKERNEL = -4,    /* no such kernel */
    PARAMD_EDEVICE = -5,    /* no such installed device */
    PARAMD_EAMBIGUOUS = -6, /* the name could be several kernels or devices */
    PARAMD_ENOMATCH = -7,   /* no row answers, or all were withheld */
    PARAMD_EBUSY = -8,      /* refused for now */
    PARAMD_EPROTOCOL = -9,  /* the reply made no sense */
    PARAMD_ENOMEM = -10,
    PARAMD_EREFUSED = -11 /* by the kernel cache */
};

/* Makes a handle. It connects when it needs to, so this succeeds without a daemon.
 * A NULL `socket_path` means $PARAMD_SOCKET, else the user's own daemon, else the system's.
 * A `timeout_ms` of 0 means two seconds. */
int paramd_open(paramd **out, const char *socket_path, int timeout_ms);

/* No other thread may still be using the handle. Answers outlive it. Takes NULL. */
void paramd_close(paramd *client);

/* `device` is a name, "0", "cuda:0", "opencl:0" or a UUID; NULL is the first device. Numbers
 * follow this process's CUDA_VISIBLE_DEVICES.
 * `precision` is such as "double"; NULL is the kernel's default.
 * `shape` is such as "m=4,n=51200,k=10", or NULL.
 *
 * The caller frees *out, which is NULL after a failure. Asking again makes no system call until
 * the daemon's tables change. */
int paramd_lookup(paramd *client, const char *device, const char *kernel, const char *precision,
                  const char *shape, paramd_params **out);

/* The same, for the given version of the library that will use the answer, such as "1.6.3".
 * Without a version, rows that need a recent library are withheld. */
int paramd_lookup_for(paramd *client, const char *library_version, const char *device,
                      const char *kernel, const char *precision, const char *shape,
                      paramd_params **out);

/* All that follow take NULL as an answer with no parameters, so an application can ignore a failed
 * lookup and keep its own defaults. Text that they return lasts as long as the answer. */
void paramd_params_free(paramd_params *params);

int64_t paramd_params_get(const paramd_params *params, const char *name, int64_t fallback);

size_t paramd_params_count(const paramd_params *params);

/* The name of one parameter, and its value if `value` is not NULL. NULL past the end. */
const char *paramd_params_at(const paramd_params *params, size_t index, int64_t *value);

/* One of "kernel", "device", "precision", "match", "origin", "source" and "verified", or NULL. */
const char *paramd_params_info(const paramd_params *params, const char *field);

/* Compiler options, as in "-DVW=4 -DWGS=128". Never NULL. */
const char *paramd_params_defines(const paramd_params *params);

/* Parameters whose values are not integers are labels, and the functions above pass over them. */
enum {
    PARAMD_LABEL_NULL,
    PARAMD_LABEL_BOOL, /* `number` is 0 or 1 */
    PARAMD_LABEL_REAL,
    PARAMD_LABEL_TEXT
};

/* The name of one label, or NULL past the end. Each of the last three arguments may be NULL. */
const char *paramd_params_label_at(const paramd_params *params, size_t index, int *type,
                                   double *number, const char **text);

const char *paramd_strerror(int code);

/* The rest is for autotuners, which time a kernel's configs inside the user's program.
 *
 * Describe one key of one kernel, with the configs that it may use, and ask. The daemon either
 * chooses a config, or names those to try; then submit their outcomes. In between, the handle holds
 * a claim that makes the user's other processes wait. Closing the handle gives it up.
 *
 * One thread at a time may use a question. If a function that returns nothing fails, sending the
 * question returns the error. */
typedef struct paramd_autotune paramd_autotune;

/* `source` is a hash of the kernel's code. `precision` may be NULL. */
int paramd_autotune_new(paramd_autotune **out, const char *program, const char *device,
                        const char *kernel, const char *source, const char *library_version,
                        const char *precision);
void paramd_autotune_free(paramd_autotune *question);

/* Configs are numbered from 0. Values go to the latest one, or to the key while there is none. */
void paramd_autotune_add_config(paramd_autotune *question);
void paramd_autotune_add_integer(paramd_autotune *question, const char *name, int64_t value);
void paramd_autotune_add_label(paramd_autotune *question, const char *name, int type, double number,
                               const char *text);

/* Promises to renew the claim at least this often. If that stops, the others stop waiting. */
void paramd_autotune_set_lease(paramd_autotune *question, int lease_ms);
int paramd_autotune_renew(paramd *client);

/* Lets the daemon ask for new outcomes, if its record is inconclusive and older than `started`,
 * which is this process's start in Unix time. */
void paramd_autotune_offer_recheck(paramd_autotune *question, double started);

/* Extends that offer to a record that is unchecked. */
void paramd_autotune_set_thorough(paramd_autotune *question);

/* Waits up to `wait_ms` longer than the handle's timeout, if another process holds the claim. */
int paramd_autotune_ask(paramd *client, paramd_autotune *question, int wait_ms);

/* Only counts the question in the daemon's usage, and learns which configs are forbidden. */
int paramd_autotune_observe(paramd *client, paramd_autotune *question);

/* These four read the latest reply. The choice is a config's number, or -1 if there is none. A pin
 * or a ban may forbid a config. A time is the recorded one in milliseconds, or negative. */
int paramd_autotune_choice(const paramd_autotune *question);
int paramd_autotune_should_try(const paramd_autotune *question, int config);
int paramd_autotune_is_forbidden(const paramd_autotune *question, int config);
double paramd_autotune_time(const paramd_autotune *question, int config);

/* `verdict` is "passed", "disputed", "unchecked", "wrong" or "failed". A negative `ms` means not
 * timed. */
void paramd_autotune_set_outcome(paramd_autotune *question, int config, const char *verdict,
                                 double ms);

/* Says that other inputs could give clearer verdicts. */
void paramd_autotune_set_inconclusive(paramd_autotune *question);

/* Says that the program's timer gives one number and not quantiles, or reads that from a reply. */
void paramd_autotune_set_scalar(paramd_autotune *question);
int paramd_autotune_is_scalar(const paramd_autotune *question);

/* Stores the outcomes. Use the choice that comes back: another process may have finished first.
 * `seconds` is how long tuning took, and `note` says why it is unchecked, or is NULL. */
int paramd_autotune_submit(paramd *client, paramd_autotune *question, double seconds,
                           const char *note);

/* Launch records say which num_warps, num_stages and maxnreg suit a Triton kernel at each size.
 * `request` and *reply are JSON texts, which the protocol's manual describes. If the daemon
 * refuses, *reply is its reason. After any other failure it is NULL. The caller frees it. */
int paramd_launch_winners(paramd *client, const char *request, char **reply);
int paramd_launch_evidence(paramd *client, const char *request, char **reply);
void paramd_launch_free(char *reply);

/* The kernel cache keeps what a library has compiled, for the same user's later programs. */
typedef struct {
    const char *library; /* "triton", "torch.compile" or "helion" */
    const char *key;     /* must cover all that the bytes depend on */
    double seconds;      /* how long they took to make */
    char reason[256];    /* set after any failure */
} paramd_entry;

/* Sets `seconds`, and returns a descriptor to read to its end and close. A miss is PARAMD_ENOMATCH.
 */
int paramd_cache_get(paramd *client, paramd_entry *entry);

/* Replaces any entry with the same key. The bytes are stored as they are, so compress them. */
int paramd_cache_put(paramd *client, paramd_entry *entry, const void *bytes, size_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
