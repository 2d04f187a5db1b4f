paramd-tables(5) "paramd"

# NAME

paramd-tables - files of GPU kernel parameters

# SYNOPSIS

_/etc/paramd/tables/\*.json_

# DESCRIPTION

A table file is JSON. Each row has a kernel's *params*, and says which *device*,
*arch*, *vendor*, *type*, *precision* and *shape* they are for. A field that is left
out matches anything.

```
{"format": 1, "tables": [
 {"kernel": "clblast/Xaxpy", "precision": "single", "rows": [
  {"device": "Tonga", "params": {"VW": 1, "WGS": 256, "WPT": 8}},
  {"params": {"VW": 1, "WGS": 64, "WPT": 1}}
 ]}
]}
```

*paramd*(8) loads a file when it appears or changes, whole or not at all.
*paramctl check* finds mistakes beforehand.

# TAKING ROWS BACK

Beside *tables*, a file may have these. They hold for as long as the file is there.

*revoked*
	A list of rows to withhold, whatever their origin. Each has a *kernel* and some
	or all of the *params*, and may have a *device* and a *reason*.

*delivery*
	With "verified", the site's rows are served only after they have passed on this
	node. With "off", nothing is served.

# SEE ALSO

*paramctl*(1), *paramd*(8). In _share/doc/paramd_, _reference/table-format.md_
lists every field, and _reference/ranking.md_ says which row answers.
