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
const char *paramd_params_label_at(const paramd_params *params,
        size_t index, int *type, double *number, const char **text);
const char *paramd_params_info(const paramd_params *params,
        const char *field);
const char *paramd_params_defines(const paramd_params *params);
void paramd_params_free(paramd_params *params);

const char *paramd_strerror(int code);

int paramd_autotune_new(paramd_autotune **out, const char *program,
        const char *device, const char *kernel, const char *source,
        const char *library_version, const char *precision);
void paramd_autotune_free(paramd_autotune *question);
void paramd_autotune_add_config(paramd_autotune *question);
void paramd_autotune_add_integer(paramd_autotune *question,
        const char *name, int64_t value);
void paramd_autotune_add_label(paramd_autotune *question,
        const char *name, int type, double number, const char *text);
void paramd_autotune_set_lease(paramd_autotune *question, int lease_ms);
int paramd_autotune_renew(paramd *client);
void paramd_autotune_offer_recheck(paramd_autotune *question,
        double started);
void paramd_autotune_set_thorough(paramd_autotune *question);
int paramd_autotune_ask(paramd *client, paramd_autotune *question,
        int wait_ms);
int paramd_autotune_observe(paramd *client, paramd_autotune *question);
int paramd_autotune_choice(const paramd_autotune *question);
int paramd_autotune_should_try(const paramd_autotune *question,
        int config);
int paramd_autotune_is_forbidden(const paramd_autotune *question,
        int config);
double paramd_autotune_time(const paramd_autotune *question, int config);
void paramd_autotune_set_outcome(paramd_autotune *question,
        int config, const char *verdict, double ms);
void paramd_autotune_set_inconclusive(paramd_autotune *question);
void paramd_autotune_set_scalar(paramd_autotune *question);
int paramd_autotune_is_scalar(const paramd_autotune *question);
int paramd_autotune_submit(paramd *client, paramd_autotune *question,
        double seconds, const char *note);

int paramd_launch_winners(paramd *client, const char *request,
        char **reply);
int paramd_launch_evidence(paramd *client, const char *request,
        char **reply);
void paramd_launch_free(char *reply);

int paramd_cache_get(paramd *client, paramd_entry *entry);
int paramd_cache_put(paramd *client, paramd_entry *entry,
        const void *bytes, size_t size);

#include <paramd-clblast.h>     /* -lparamd-clblast */

int paramd_clblast_apply(cl_device_id device);
```

# DESCRIPTION

libparamd asks the daemon *paramd*(8) for the parameters of a GPU kernel. It
prints nothing, starts no thread and raises no signal. No call takes longer than
the handle's timeout, unless it is told to wait. Threads may share a handle, and both sides of a *fork*(2)
may use it.

A handle keeps one socket open, with a number above 2, and closes it on exec.
The program may close it
or reuse its number. The library then leaves that number alone, and connects
again.

## Handles

*paramd_open*() creates a handle. The handle connects only when it needs to, so
opening succeeds without a daemon, and the handle survives a daemon's restart.
While there is none, lookups fail at once.
If _socket_path_ is null, the handle uses *PARAMD_SOCKET*. If that is not set,
it tries the user's own daemon and then the system's. A _timeout_ms_ of 0 means
two seconds.

*paramd_close*() frees a handle. No other thread may be using it. Answers that
came from it stay valid.

## Lookups

*paramd_lookup*() stores an answer in _out_, or null after a failure. On Linux
5.1 or later, a handle caches 1,024 answers, so repeating a lookup makes no system
call. The next lookup still notices any change in the daemon, or its death. Answers
for Triton kernels are not cached.

_device_
	A name, "0", "cuda:0", "opencl:0" or a UUID. Null means the first device.
	Numbers follow the process's *CUDA_VISIBLE_DEVICES*, which must be set before
	the first lookup.

_kernel_
	Such as "clblast/XgemvFast".

_precision_
	Such as "double". Null means the kernel's default.

_shape_
	Such as "m=4,n=51200,k=10", or null.

*paramd_lookup_for*() also states the version of the library that will use the
answer, such as "1.6.3". Without a version, the daemon leaves out rows that need
a recent library.

## Answers

These functions treat null as an answer with no parameters, so a program can
ignore a failed lookup and keep its defaults. The strings that they return are
valid until the answer is freed.

*paramd_params_get*()
	Returns the value of _name_, or _fallback_ if there is no such parameter.

*paramd_params_count*(), *paramd_params_at*()
	The first returns the number of parameters. The second returns the name of the
	one at _index_, or null past the end, and stores its value in _value_ unless
	that is null.

*paramd_params_label_at*()
	A parameter whose value is not an integer is a label, and the other functions
	pass over it. This returns the name of the label at _index_, or null past the
	end. Its _type_ is *PARAMD_LABEL_NULL*, *PARAMD_LABEL_BOOL* or
	*PARAMD_LABEL_REAL* with the value in _number_, or *PARAMD_LABEL_TEXT* with the
	value in _text_. Each of the three pointers may be null.

*paramd_params_info*()
	Returns a _field_ of the answer, or null if it has none. The fields are
	"kernel", "device", "precision", "match", "origin", "source" and "verified".

*paramd_params_defines*()
	Returns compiler options, such as "-DVW=4 -DWGS=128". They include the labels that
	the kernel's description lists, if those are plain words. It never returns null.

*paramd_params_free*()
	Frees the answer.

## Autotuners

These functions are for an autotuner that times a kernel's configs inside the
user's program, as the Triton adapter does. One thread at a time may use a
question. If a function that returns nothing fails, sending the question returns
the error.

*paramd_autotune_new*(), *paramd_autotune_free*()
	Create and free a question about one key of one kernel. The daemon matches
	_device_, _kernel_, _source_ (a hash of the code) and _library_version_
	exactly. _precision_ may be null.

*paramd_autotune_add_config*()
	Adds a config that the program may use. Configs are numbered from 0.

*paramd_autotune_add_integer*(), *paramd_autotune_add_label*()
	Add a value to the latest config, or to the key while there is no config.

*paramd_autotune_set_lease*(), *paramd_autotune_renew*()
	The first promises that a claim will be renewed, with the second, at least every
	_lease_ms_. If that stops, other handles stop waiting for it.

*paramd_autotune_offer_recheck*()
	Lets the daemon ask for new outcomes, if its record is inconclusive and older
	than _started_, which is this process's start in Unix time.

*paramd_autotune_set_thorough*()
	Extends that offer to a record that is unchecked.

*paramd_autotune_ask*()
	Sends the question. If the daemon has no choice, the handle gets a claim on the
	key, until it submits or is closed. If another of the user's handles has the
	claim, this waits for up to _wait_ms_ more than the timeout.

*paramd_autotune_observe*()
	Only counts the question in the daemon's usage, and learns which configs are
	forbidden.

*paramd_autotune_choice*(), *paramd_autotune_should_try*()
	Read the latest reply. The first returns the number of the chosen config, or -1.
	If there is none, the second says whether to try a config.

*paramd_autotune_is_forbidden*(), *paramd_autotune_time*()
	Read the latest reply too: whether a pin or a ban rules a config out, and its
	recorded time in milliseconds, which is negative if there is none.

*paramd_autotune_set_outcome*()
	Sets a config's _verdict_: "passed", "disputed", "unchecked", "wrong" or
	"failed". A negative _ms_ means that it was not timed.

*paramd_autotune_set_inconclusive*()
	Says that other inputs could give clearer verdicts.

*paramd_autotune_set_scalar*(), *paramd_autotune_is_scalar*()
	Say that the program's timer gives one number and not quantiles, and read that
	from the latest reply, so that recorded times can be given in the same form.

*paramd_autotune_submit*()
	Stores the outcomes, with the _seconds_ that tuning took and a _note_ (or null)
	on why they are unchecked. Use the choice in its reply, because another process
	may have finished first.

## Launch records

These say which *num_warps*, *num_stages* and *maxnreg* suit a Triton kernel at each
size. _request_ and _reply_ are JSON texts, which the protocol's reference describes.
If the daemon refuses, _reply_ is its reason. After any other failure it is null.

*paramd_launch_winners*()
	Lists the settings to use for one kernel on one device.

*paramd_launch_evidence*()
	Adds measurements to the user's record, and tells which settings can still win.

*paramd_launch_free*()
	Frees a _reply_. It takes null.

## The kernel cache

An _entry_ names its _library_, which is "triton", "torch.compile" or "helion", and
a _key_ that covers all that its bytes depend on. _seconds_ is how long they took to
make. After a failure, _reason_ says why. Entries serve only the same user.

*paramd_cache_get*()
	Sets _seconds_, and returns a descriptor. Read it from where it is to the end,
	and close it. A miss is *PARAMD_ENOMATCH*.

*paramd_cache_put*()
	Stores the bytes as they are, in place of any entry with that key.

## CLBlast

*paramd_clblast_apply*() is for a program that is linked with the adapter, which
_reference/clblast.md_ in _share/doc/paramd_ describes. It fetches the current
parameters for _device_. It returns the number of pairs of a kernel and a precision
for which paramd has parameters to apply, or an error. The number is 0 if no shared
CLBlast is loaded.

# ERRORS

Functions that return int report a failure with one of these negative codes.
*paramd_strerror*() describes a code.

*PARAMD_ENODAEMON*
	No daemon is running, or it went away.

*PARAMD_ETIMEOUT*
	The daemon did not answer in time.

*PARAMD_EINVAL*
	An argument is malformed.

*PARAMD_EKERNEL*
	There is no such kernel.

*PARAMD_EDEVICE*
	There is no such installed device.

*PARAMD_EAMBIGUOUS*
	The name matches several kernels or devices, or the shape matches several keys of
	a Triton kernel.

*PARAMD_ENOMATCH*
	No row matches, or all that match were withheld.

*PARAMD_EBUSY*
	The daemon is too busy. Try again later.

*PARAMD_EPROTOCOL*
	The daemon's reply was malformed.

*PARAMD_ENOMEM*
	Memory ran out.

*PARAMD_EREFUSED*
	The kernel cache is off, is closed to this client, or cannot take the entry.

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
