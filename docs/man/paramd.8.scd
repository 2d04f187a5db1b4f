paramd(8) "paramd"

# NAME

paramd - serve, verify and tune GPU kernel parameters

# SYNOPSIS

*paramd* [*--socket* _path_] [*--tables* _dir_]... [*--kernels* _dir_]... [*--state* _dir_]

# DESCRIPTION

A GPU kernel's speed depends on a few integers, such as its work-group and tile
sizes. *paramd* answers which ones suit a device, over MessagePack-RPC on a Unix
socket. Programs ask with *libparamd*(3), and people with *paramctl*(1).

Answers come from table files (*paramd-tables*(5)), from pins, and from searches
run on this node. Changed files and new devices are noticed without a reload.

The daemon stays in the foreground and never loads a GPU driver. Each probe,
check and search runs in a process of its own, *paramd-worker*.

# OPTIONS

*--socket* _path_
	Listen here, unless systemd passes a socket.

*--tables* _dir_
	Use _dir_ in place of the default table directories. May be repeated; later
	ones rank higher.

*--kernels* _dir_
	Add the kernel descriptions in _dir_. May be repeated.

*--state* _dir_
	Keep pins, verdicts, trials and winners here.

*--probe-timeout* _seconds_
	Give up on a driver that takes longer to list its devices. The default is 30.

*--help*, *--version*
	Print the help or the version.

# RIGHTS

Anyone may look parameters up and read the daemon's status. Only root, the
daemon's own user and members of the group *paramd* may reload, verify, tune,
cancel, pin, unpin and revert.

# SIGNALS

*SIGHUP*
	Read every file and probe the devices again.

*SIGTERM*, *SIGINT*
	Cancel the jobs, answer what has been asked, and exit.

# UNITS

*paramd.socket*
	Holds the socket, and starts the service for the first client. Clients that
	arrive during a restart wait in its queue.

*paramd.service*
	The daemon, as the user *paramd*, with no network and no access to home
	directories. *systemctl reload paramd* fails if a file is bad; the service
	keeps running, and serves that file's last good version.

*paramd-verify.service*, *paramd-verify.path*
	Optional. At boot, and when a library is installed, they verify what each
	device is served if a device, a driver or CLBlast has changed. Switch them
	on with *systemctl enable --now paramd-verify.service paramd-verify.path*.

# FILES

The first of each pair is for root and the user *paramd*, and the second for
other users, whose XDG variables are honoured.

_/run/paramd/paramd.sock_, _$XDG_RUNTIME_DIR/paramd/paramd.sock_
	The socket.

_/etc/paramd/tables_, _~/.config/paramd/tables_
	The site's tables, which rank highest.

_/var/lib/paramd/imported_, _~/.local/share/paramd/imported_
	Tables from *paramctl import*. They rank above the shipped ones in
	_share/paramd/tables_.

_/etc/paramd/kernels_, _~/.config/paramd/kernels_
	The site's kernel descriptions.

_/var/lib/paramd/state.db_, _~/.local/state/paramd/state.db_
	Pins, verdicts, trials and winners, in SQLite.

# EXIT STATUS

0 after a signal to stop, 1 if it cannot start, and 2 for misuse.

# SEE ALSO

*paramctl*(1), *libparamd*(3), *paramd-tables*(5), and _operations.md_ in
_share/doc/paramd_.
