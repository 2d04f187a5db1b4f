paramd-tables(5) "paramd"

# NAME

paramd-tables - files of GPU kernel parameters

# SYNOPSIS

_/etc/paramd/tables/\*.json_

# DESCRIPTION

A table file is JSON, with one row on each line so that diffs and *grep*(1) work.

```
{"format": 1, "tables": [
 {"kernel": "clblast/Xaxpy", "precision": "single", "rows": [
  {"device": "Tonga", "params": {"VW": 1, "WGS": 256, "WPT": 8}},
  {"params": {"VW": 1, "WGS": 64, "WPT": 1}}
 ]}
]}
```

*paramd*(8) loads a file when it appears or changes, whole or not at all. A bad
file is reported by *paramctl status*, and its last good version goes on serving.
That version's revocations, bans and delivery hold after a restart too.
*paramctl check* finds mistakes beforehand.

# FIELDS

A table has a *kernel*, as _library/name_, and *rows*. A row has these fields.
One that is left out matches anything, and all but the first five may be stated
once, in the table.

*params*
	Names and integers. Required.

*labels*
	Parameters that are text, floats, true, false or null. A row without this field
	takes that of the next best match that has it.

*shape*
	The problem size that the row is for, such as {"m": 4, "n": 512}.

*evidence*
	The calls at which the row was raced against the library's own choice, with the
	gain at each. *paramctl tune* measures it, and *paramctl export* writes it.

*requires*
	The sizes at which the row is right, such as
	{"shape": {"n": 65536}, "rules": ["n % 8 == 0"]}. *paramctl export* writes it from
	the kernel's constraints.

*device*, *arch*, *vendor*, *type*
	As a driver reports them. The type is gpu, cpu or accelerator. To mean any,
	leave the field out; a blank one is an error.

*precision*
	half, single, double, complex-single, complex-double, i8, i16, i32, i64, u8,
	u16, u32, u64, bf16
	or fp8.

*needs_library*
	The oldest version of the library that runs the row correctly.

*about*
	A map of notes, such as where the row came from. If its *origin* is imported or
	guess, programs get the row only on evidence.

Beside *tables*, a file may have *triton*: the *pins*, *bans* and *records* for
Triton kernels that *paramctl export* writes. They serve every user.

A file may also have *revoked*, a list of rows to withhold whatever their origin.
Each has a *kernel* and some or all of the *params*. It may have a *reason*, and
*labels*, *device*, *arch*, *vendor*, *type* and *precision* to narrow it.

A file's *delivery* is on, verified or off, and the strictest holds. With verified,
rows from the site's files are served only after they have passed on this node.
With off, nothing is served.

# WHICH ROW ANSWERS

A pin outranks a winner tuned on this node, and both outrank every file. Among
files the closest match wins: device, then architecture, vendor and default. On a
tie the higher layer wins: site, then imported, then shipped. A file hides the
file of the same relative path in a lower layer.

A row is withheld if it breaks its kernel's constraints or the device's limits,
has an axis that the kernel lacks, failed verification on the device, is revoked, or has evidence and won at none of its calls.
The next row then answers.

# SEE ALSO

*paramctl*(1), *paramd*(8). _table-format.md_ in _share/doc/paramd_ also covers
evidence, tiers, shape keys and search spaces.
