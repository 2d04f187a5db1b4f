paramctl(1) "paramd"

# NAME

paramctl - look up, verify and tune GPU kernel parameters

# SYNOPSIS

*paramctl* [*--socket* _path_] [*--json*] _command_ [_option_]... [_argument_]...

*paramctl help* [_command_]

# DESCRIPTION

*paramctl* talks to *paramd*(8). Results go to standard output; progress and
notes go to standard error. Commands that tune or verify for the node, or change what
everyone is served, are for root, the daemon's own user and the group *paramd*.

Where no daemon is installed, named or running, *run* and *tune* start one for
you. It leaves when your programs have ended, and later commands start it again.

A _device_ is a name, such as "RTX 4090" or Tonga, or an installed device: *0*,
*cuda:0*, *opencl:0* or a UUID. Numbers follow *CUDA_VISIBLE_DEVICES*, so in a job
*0* is the job's first GPU. That is the default for *lookup*, *tune* and *verify*.

A _kernel_ is _library/name_, such as clblast/XgemvFast. The library may be left
out when the name is unique. Case, hyphens and underscores do not matter. A Triton
kernel is triton/_module_._function_, spelt exactly, and its values may also be
floats, text, true, false or null.

For *space*, *verify* and *tune*, a _kernel_ may instead be the path of a kernel
description, ending in _.json_. The command then needs no daemon and no rights. It
runs as you, reads no tables and writes only the files that you name.

# COMMANDS

## Run programs with tuned parameters

*run* [*--observe*] [*--measured-only*] [*--summary*] *--* _command_...
	Run a program that uses CLBlast (1.5.2 to 1.7.0) or Triton (3.2 to 3.9). If the
	daemon is missing or stuck, *run* says so and the program still runs.

	Each CLBlast call is counted for *usage*, and gets the parameters that were
	pinned, set by the site or measured to help at such calls. Other calls keep
	CLBlast's own. Each key of an autotuned Triton kernel is tuned and checked
	once. The result is a record, which gives the user's later processes the same
	config. What Triton and torch.compile compile is kept for those processes too.
	Triton's launches get the settings that *tune --* found for them.

	*--observe* only counts the calls. *--measured-only* applies only pins and rows
	with evidence.

	*--summary* ends with a table on standard error of what was served, tuned and
	left alone, and why. It counts CLBlast's calls, the autotuner's keys and
	compiled kernels in all of the program's processes, also those that are killed.
	It misses processes on other nodes, in containers of their own, or of another
	user. SAVED is an estimate; for the autotuner, *usage* has it. A long list ends
	with the sum of the rest.

	With *--summary*, paramctl stays as the program's parent. It passes signals on,
	except SIGSTOP, and ends with the program's exit status or signal.

*usage* [_device_]
	List the calls that programs made under *run*, with the rows applied and the
	estimated time spent and saved. Ordinary users see only their own.

*cache* [*--clear*]
	Show the size, hits and time saved of the compiled kernels that the daemon keeps,
	for each library. Ordinary users see only their own. *--clear* deletes them; for
	an administrator, everyone's.

*forget* [_device_ [_kernel_]]
	Remove your own Triton records, so that your programs tune again, and the
	CLBlast rows that *tune --* found for you. With a fleet store, the records go
	from every node.

## See what is served

*lookup* [_device_] _kernel_
	Show the parameters, and where they come from. For a routine, such as xgemv,
	show each of its kernels. *--explain* adds the rows considered, and why each lost.

*lookup* [_device_] *--call* "gemm s row NT 64 512 512"
	Show the rows that this call would get under *run*.

*devices*
	List the installed devices, and say why a driver shows none.

*kernels*
	List the kernels, and the axes of their shapes.

*space* _kernel_
	Show a kernel's search space and constraints, and count the valid variants if
	that is quick.

## Tune and verify

*tune* [*--budget* _seconds_] [*--allow-rounding*] *--* _command_...
	Run a program once, as *run* does, and tune what it runs. It needs no rights, and
	the winners serve only your own programs, under *run*. Triton's launches are
	tuned while the program runs. CLBlast's calls are tuned when it has ended, on the
	CLBlast that it loaded. End a server with Ctrl-C. A table then shows the gains.
	If the program failed, its status is the command's.

*tune* [_device_] _kernel_|*--all*
	Search for faster parameters, and serve the winner if it beats what is served
	now. Without *--shape* or *--runner*, Xgemm and XgemmDirect are tuned on a spread
	of calls. A search that could time no other variant is inconclusive, and says why.
	The result ends with the trials that failed, by verdict.

*tune* [_device_] *--usage*|*--calls* _file_
	Tune the CLBlast calls that *usage* lists, the costliest first, or those in a
	file: one on each line, or the output of *usage --json*. Under *run*, each winner
	is applied only at and near the calls where it beat the library's own choice.

*tune* [_device_] *--idle*
	Tune the costliest calls that lack evidence, on each device in turn, while
	nobody else uses it. A busy device is no failure.

*verify* [_device_] _kernel_|*--all*
	Run the served row, and compare its results with a reference. The verdict is
	passed, wrong, invalid, build_failed, crashed, timeout or unsupported. Parameters
	that fail twice, while others pass, are withheld from that device. Trouble on
	the node gives an error and no verdict. Withheld rows are checked again first,
	and are served again if they pass.

	A CLBlast row is checked through each group of routines that reads it. If the
	tables have no row, the library's own is checked. For a description's file, it is
	the reference's parameters, or else the first valid variant.

*report* [_device_ [_kernel_]] [*--job* _number_]
	Write a self-contained web page about this node's searches, Triton records and
	tuned programs.

*jobs*
	List queued, running and recent jobs.

*watch* _job_
	Follow a job, or one of the last 256 that ended. Show its result, with the exit
	code of the command that started it. Leaving does not stop the job.

*cancel* _job_
	Stop a job.

## Overrule and roll back

*pin* _device_ _kernel_ _A=1,B=2_
	Serve these parameters, whatever the tables say.

*unpin* _device_ _kernel_ [*--winner*]
	Remove a pin, or with *--winner* the kernel's tuned winners.

*ban* _device_ _kernel_ _A=1,B=2_
	Never serve a row, or a Triton config or setting, that has all of these values.
	The ban is for every precision unless *--precision* limits it. A banned row is
	withheld whatever its origin, cannot be pinned, and is not tried by searches,
	as if a table file had revoked it. A Triton program whose configs are all
	banned still runs one of them.

*unban* _device_ _kernel_ _A=1,B=2_
	Remove a ban. Give the device, limits and values that it was set with.

*history* [_device_ [_kernel_]]
	List past pins, bans, winners, searches and Triton records. Ordinary users see
	only their own records and the promoted ones.

*revert* _entry_
	Serve an earlier entry of the history again.

To roll back on many nodes, put a table file in each one's _/etc/paramd/tables_.
Its *revoked* withholds every row that has the given values, even a pin or a winner:

```
{"format": 1, "tables": [], "revoked": [
 {"kernel": "clblast/Xaxpy", "params": {"WGS": 8}}]}
```

With *"delivery": "off"* in such a file, nothing is served and libraries use their own
parameters. With *"verified"*, the site's rows wait until *verify* has passed them on
that node. Both hold until the file is removed. See *paramd-tables*(5).

## Share results

*export* [_device_ [_kernel_]]
	Write this node's pins, bans and winners, or every answer that a device would
	get. The first also has Triton's promoted records and your own records and rows.
	*--format t4* writes the trials of the newest search, or of *--job* _number_.

*export* _file.json_
	Write a table file in another format, with no daemon. The format header is a
	C and C++ header that has the rows and a function to look them up.

*import* _path_...
	Take in checkouts of CLBlast and libCEED, results of CLBlast's tuners,
	%RANGE% lines, and paramd's exports, with no daemon. Run it as root to import
	for the system's daemon. A T1 file of Kernel Tuner or KTT becomes a kernel
	description in the folder that *--into* names.

*merge* _path_...
	Merge many nodes' exports into one table file, with no daemon, and list their
	conflicts. With *--usage*, add up their output of *usage --json* for *tune --calls*.

*check* _file_...
	Check table files and kernel descriptions, with no daemon. Report each file's
	first fault, and the required fields that it lacks. A description's kernels are
	compiled too, where this machine has a compiler for them.

*promote* _user_ [_device_ [_kernel_]] [*--unchecked*] [*--code*]
	Copy a user's Triton records, so that they serve everyone. Those whose outputs
	were not checked need *--unchecked*. _user_ is a name, a uid or *tenant-*_name_.

	*--code* also copies all the user's compiled kernels, which everyone's programs
	will then run. It is only for root and the daemon's own user.

*demote* _user_ [_device_ [_kernel_]]
	Remove those copies. The compiled kernels go only if no device is given.

## Look after a node

*status*
	Show tables, load errors, devices, jobs, lookups and Triton's counts. It ends with
	the calls that are worth tuning: the costliest ones that have no evidence.

*health*
	Print a line for each problem, and exit with 1 if there is any: a daemon that
	is missing or stuck, a bad file, a database that cannot be written, a fleet
	store that is absent, slow or full, a driver that fails, no device, or rows that
	failed verification. Triton records that are unchecked, disputed, wrong or evicted
	are only counted, on standard error.

*reload*
	Read the tables and probe the devices again. Fails if a file is bad.

*prune* *--older-than* _days_
	Remove old history, searches, trials, usage and users' Triton records, and
	shrink the database. Active pins, bans, winners and promoted records stay.
	_days_ may be a fraction, or 0.

*hold* _name_
	Stop idle searches, and wait until they have ended. None starts until each
	hold is released.

*release* _name_
	End a hold.

*prolog*
	Print the variables that *run* would set, in the form of Slurm's TaskProlog.

# OPTIONS

*paramctl help* _command_ lists the options that a command takes. Giving an option
two values is an error, except for *--shape*.

## Every command

*--socket* _path_
	The daemon's socket. The default is *PARAMD_SOCKET*, else the user's own
	daemon, else the system's.

*--json*
	Print each result as JSON, one to a line.

*--help*, *--version*
	Print the help or the version.

## The problem and the device

*--precision* _precision_
	half, single, double, complex-single, complex-double, i8, i16, i32, i64, u8,
	u16, u32, u64, bf16 or fp8. The default is the kernel's own.

*--shape* _m=4,n=512_
	The problem's size. *tune* and *verify* take up to 64 of these, and run once for
	each, with the whole budget each time.

*--key* _K=128,FLAG=true_
	Some or all of a Triton kernel's autotune key. It selects records for *lookup*
	and *forget*, and limits a pin or a ban.

*--vendor* _name_, *--type* gpu|cpu|accelerator, *--arch* _arch_
	The device as its driver reports it. What is left out is filled in from the
	installed devices and the tables.

*--limits* _work_group=256,local_bytes=32768_
	Withhold rows that need more. An installed device supplies its own.

*--library-version* _version_
	Of the library that will use the answer. Without it, rows that need a recent
	library are withheld, and a *pin* must suit the installed library.

## For tune and verify

*--runner* builtin|library
	Run paramd's own kernel, or the library's, which is the default where it is
	installed.

*--backend* opencl|cuda
	The driver interface to run on.

*--include* _dir_
	With a description's file: look for libCEED's or CUB's headers in _dir_ first.

*--detach*
	Leave the job running, and print its number for *watch*. Without this, a job
	is cancelled when *paramctl* is interrupted.

*--priority* _number_
	From -1000 to 1000; the default is 0. Waiting jobs with a higher priority go
	first, but a running job is never interrupted.

## For tune

*--budget* _seconds_
	How long to search in all. The default is 60 for each kernel, or 150 for a
	program.

*--allow-rounding*
	For a program: let a Triton launch's winner have outputs that differ within the
	tolerance. By default they must be identical to the bit.

*--trials* _number_
	Try this many variants of each kernel. With *--budget* too, stop at whichever
	comes first; without, there is no time limit.

*--seed* _number_
	The seed of the search's random choices. The default is the job's number.

*--explain*
	List every trial after the result. *watch* takes it too. With *--json*, the list is a
	further line, in the form that *report --json* gives.

*--report* _file_
	Write the page that *report* would, about this command's searches.

*--t4* _file_
	Write the trials in the T4 results format. It takes one kernel and one shape.

*--slurm*
	Inside an allocation, spread one search over all of its tasks. It runs as you,
	and needs *--output*. If it is cancelled, the same command resumes it.

*--gpus* _number_|all
	The same on this node's devices of one model, without Slurm.

## For verify

*--params* _A=1,B=2_
	Check these, not the row that is served. A value may be a label, as in mode=fast.

*--timeout* _seconds_
	Give up on a kernel after this long. The default is 120.

## Output

*--format* _format_
	For *lookup*: text, defines, env or variant. For *status*: text or
	prometheus. For *export*: table, csv, header, clblast, libceed or t4.

*--output* _file_
	Replace this file in one step, in place of writing to standard output. For *tune*
	with a description's file, *--slurm* or *--gpus*, the winners are added to this
	table file, and its other rows stay.

*--into* _dir_
	Where *import* and *export --format clblast* write their files.

# ENVIRONMENT

*PARAMD_SOCKET*
	The daemon's socket.

*PARAMD_IDLE_SECONDS*
	How often the daemon that is started for you checks whether it may leave. The
	default is 60.

*TMPDIR*
	Where a command on a description's path keeps its files while it runs.

*PARAMD_VERBOSE*
	If set and not 0, a program under *run* prints each override, and each
	choice for a Triton kernel, to standard error.

*PARAMD_DISABLE*
	If set and not 0, a program under *run* is neither changed nor counted.

*PARAMD_NO_CACHE*
	If set and not 0, a program under *run* neither gets nor stores compiled kernels.

*PARAMD_TIMEOUT_MS*
	How long *run*, and then the program, waits for a daemon that does not answer.
	The default is 80. For Triton it is 1000, or 30000 under *tune*.

*PARAMD_TRITON_WAIT*
	The most seconds that a process waits for another that is tuning the same key,
	and is making progress. The default is 300.

*PARAMD_TRITON_SKIP*
	Patterns of Triton kernels to leave alone, such as "mylib.comm.\*", with commas
	between them.

*PARAMD_TRITON_CHECK_MIB*
	The most memory that copies for checking a Triton kernel's outputs may use. The
	default is 1024.

# EXIT STATUS

0 when done, 1 for no answer or a failed check, 2 for misuse, and 3 if there is
no daemon. *run* exits as its command does, and *health* with 1 for any problem.

# EXAMPLES

```
paramctl lookup Tonga xgemv --explain
paramctl lookup 0 Xaxpy --precision double --format defines
sudo paramctl tune 0 Xgemm --budget 300
paramctl tune 0 kernel.json --shape n=4096 --shape n=65536 --output rows.json
paramctl tune kernel.json --explain --report report.html --t4 trials.json
paramctl run -- ./solver
```

# SEE ALSO

*paramd*(8), *libparamd*(3), *paramd-tables*(5)
