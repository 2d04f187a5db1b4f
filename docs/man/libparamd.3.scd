libparamd(3) "paramd"

# NAME

libparamd - ask paramd for a GPU kernel's parameters

# SYNOPSIS

```
#include <paramd.h>     /* pkg-config --cflags --libs paramd */

int paramd_open(paramd **out, const char *socket_path, int timeout_ms);
void paramd_close(paramd *client);

int paramd_lookup(paramd *client, const char *device,
        const char *kernel, const char *precision, const char *shape,
        paramd_params **out);
int paramd_lookup_for(paramd *client, const char *library_version,
        const char *device, const char *kernel, const char *precision,
        const char *shape, paramd_params **out);

int64_t paramd_params_get(const paramd_params *params,
        const char *name, int64_t fallback);
size_t paramd_params_count(const paramd_params *params);
const char *paramd_params_at(const paramd_params *params,
        size_t index, int64_t *value);
const char *paramd_params_info(const paramd_params *params,
        const char *field);
const char *paramd_params_defines(const paramd_params *params);
void paramd_params_free(paramd_params *params);

const char *paramd_strerror(int code);

#include <paramd-clblast.h>     /* -lparamd-clblast */

int paramd_clblast_apply(cl_device_id device);
```

# DESCRIPTION

The library prints nothing, starts no thread and raises no signal, and no call
outlasts the handle's timeout. A handle may be shared by threads, and used on
both sides of a *fork*(2).

## Handles

*paramd_open*() makes a handle. It connects when it needs to, so it succeeds
without a daemon and survives a restart. A null _socket_path_ means
*PARAMD_SOCKET*, else the user's own daemon, else the system's. A _timeout_ms_
of 0 means two seconds.

*paramd_close*() frees a handle that no other thread is using. Its answers stay
valid.

## Lookups

*paramd_lookup*() stores an answer in _out_, or null after a failure. Asking
again makes no system call until the daemon's tables change.

_device_
	A name, "0", "cuda:0", "opencl:0" or a UUID. Null is the first installed
	device.

_kernel_
	Such as "clblast/XgemvFast".

_precision_
	Such as "double". Null is the kernel's default.

_shape_
	Such as "m=4,n=51200,k=10", or null.

*paramd_lookup_for*() also states the version of the library that will use the
answer, such as "1.6.3". Without one, rows that need a recent library are
withheld.

## Answers

These take null as an answer with no parameters, so a program can ignore a failed
lookup and keep its defaults. Text lasts as long as the answer.

*paramd_params_get*()
	The value of _name_, or _fallback_.

*paramd_params_count*(), *paramd_params_at*()
	The number of parameters, and the name of one, or null past the end. Its value
	is stored in _value_ unless that is null.

*paramd_params_info*()
	The _field_ "kernel", "device", "precision", "match", "origin", "source" or
	"verified", or null.

*paramd_params_defines*()
	Compiler options, such as "-DVW=4 -DWGS=128". Never null.

*paramd_params_free*()
	Frees the answer.

## CLBlast

*paramd_clblast_apply*() overrides each of CLBlast's kernels for which paramd has
a row for that very device. It returns how many, which is 0 if no shared CLBlast
is loaded, or an error. Call it again to pick up later tuning.

# ERRORS

Functions that return int give 0 or one of these negative codes.
*paramd_strerror*() describes a code.

*PARAMD_ENODAEMON*
	No daemon is running, or it went away.

*PARAMD_ETIMEOUT*
	It did not answer in time.

*PARAMD_EINVAL*
	An argument is malformed.

*PARAMD_EKERNEL*
	There is no such kernel.

*PARAMD_EDEVICE*
	There is no such installed device.

*PARAMD_EAMBIGUOUS*
	The name could be several kernels or devices.

*PARAMD_ENOMATCH*
	No row answers, or all were withheld.

*PARAMD_EBUSY*
	The daemon refuses for now.

*PARAMD_EPROTOCOL*
	The reply made no sense.

*PARAMD_ENOMEM*
	Memory ran out.

# EXAMPLE

```
paramd_params *params;
paramd *client;

paramd_open(&client, NULL, 0);
paramd_lookup(client, NULL, "clblast/XgemvFast", NULL, NULL, &params);
size_t group = paramd_params_get(params, "WGS2", 64);
paramd_params_free(params);
paramd_close(client);
```

# SEE ALSO

*paramctl*(1), *paramd*(8)
