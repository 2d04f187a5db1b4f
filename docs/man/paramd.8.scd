paramd(8) "paramd"

# NAME

paramd - serve, verify and tune GPU kernel parameters

# SYNOPSIS

*paramd* [*--socket* _path_] [*--tenant* _name_=_socket_]... [*--tables* _dir_]... [*--kernels* _path_]... [*--include* _dir_]... [*--state* _dir_] [*--cache-size* _size_] [*--fleet* _url_ *--fleet-key* _file_]

# DESCRIPTION

*paramd* tells programs which kernel parameters suit their device, over a Unix
socket. Programs ask through *libparamd*(3), and people use *paramctl*(1). The
answers come from table files (*paramd-tables*(5)), from an administrator's pins,
and from tuning on this node. It also keeps the kernels that programs compile.

The daemon stays in the foreground, and logs to standard error. It never loads a
GPU driver, but starts *paramd-worker* for all that needs one.

# OPTIONS

*--socket* _path_
	Listen on this socket, unless systemd passes one.

*--tenant* _name_=_socket_
	Also listen on _socket_, or use systemd's socket of that path. Whoever connects
	to it is the tenant _name_, whatever their uid, and is never an administrator.
	It is for containers, so keep other users from reaching it. _name_ has 1 to 40
	ASCII letters, digits, dots, hyphens and underscores. May be repeated.

*--tables* _dir_
	Use _dir_ in place of the default table directories. May be repeated; later
	ones rank higher.

*--kernels* _path_
	Add this kernel description, or those in this folder. May be repeated.

*--include* _dir_
	Look for libCEED's and CUB's headers in _dir_ first, and then in the folders
	of *PARAMD_INCLUDE_PATH*, which colons separate. May be repeated.

*--state* _dir_
	Keep the state database in _dir_. Only one daemon can use a directory.

*--cache* _dir_
	Keep programs' compiled kernels in _dir_. With *--state* alone, they are in its
	folder _cache_.

*--cache-size* _size_
	The most that they may take, such as 500M or 1.5T. The default is 10G, and 0
	turns the cache off and empties it. The units are powers of 1024.

*--fleet* _url_
	Share each owner's Triton records and compiled kernels with other nodes, through
	the store at _file:///FOLDER_ or _redis://[USER@]HOST[:PORT][/DATABASE]_. The
	daemon starts *paramd-fleet*, which alone talks to the store and reads the next
	two files. Neither file may be open to all users.

*--fleet-key* _file_
	A secret of 32 to 4096 bytes, which is the same on all those nodes. Whoever has
	it, and can write to the store, can run code in every user's programs.

*--fleet-password* _file_
	The password for Valkey or Redis.

*--fleet-socket* _path_
	In place of those three options, use the *paramd-fleet* that listens on _path_.
	The service needs this, since its sandbox has no network.

*--fleet-size* _size_
	The most that the store may hold, unless it is a server with a *maxmemory* of
	its own. Give all nodes the same size. The default is 10G.

*--node* _name_
	This node's name in exported rows, reports and metrics. The default is
	*PARAMD_NODE*, else *SLURMD_NODENAME*, else the host's name.

*--probe-timeout* _seconds_
	Give up on a driver that takes longer than this to list its devices. The
	default is 30.

*--on-demand* _seconds_
	*paramctl*(1) gives this to the daemon that it starts for a user. The daemon
	checks this often whether it is still needed, and exits if not. If the state
	directory is taken, it uses a numbered folder inside it.

*--help*, *--version*
	Print the help or the version.

# SIGNALS

*SIGHUP*
	Read the tables, the descriptions and the state again, and look for devices.

*SIGTERM*, *SIGINT*
	Cancel the jobs, answer the requests already received, save the recorded
	calls, and exit.

# UNITS

*paramd.socket*
	Holds the socket, and starts the service for the first client. Clients that
	arrive during a restart wait in its queue.

*paramd.service*
	The daemon, as the user *paramd*. *systemctl reload paramd* fails if a file is
	bad, but the service keeps running.

*paramd-fleet.socket*, *paramd-fleet.service*
	Optional. They run *paramd-fleet* on _/run/paramd-fleet.sock_, with the *URL=* in
	_/etc/paramd/fleet.conf_ and the key in _/etc/paramd/fleet.key_. Any password is
	in _/etc/paramd/fleet.password_. After changing one, restart the service.

*paramd-verify.service*, *paramd-verify.path*
	Optional. They verify the served rows after a driver or CLBlast changes.

*paramd-idle.timer*
	Optional. It runs *paramctl tune --idle* every quarter of an hour.

# ENVIRONMENT

*PARAMD_CLBLAST*
	The CLBlast file that workers load, in place of _libclblast.so.1_.

# FILES

The first path of each pair is for root and the user *paramd*. The second is for
other users, and follows their XDG variables.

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
	The state database. The folder _.users_ beside it has each user's own rows.

_/var/lib/paramd/fleet_, _~/.local/state/paramd/fleet_
	What the fleet store has yet to get, and what users have had it forget.

_/var/cache/paramd/compiled_, _~/.cache/paramd/compiled_
	The kernel cache. It can be deleted at any time.

_~/.config/paramd/options_
	More arguments, one on each line, for the daemon that *paramctl* starts.

# EXIT STATUS

0 after a signal to stop, 1 if it cannot start, and 2 for a bad command line.

# SEE ALSO

*paramctl*(1), *libparamd*(3), *paramd-tables*(5), and in _share/doc/paramd_,
_guides/administrator.md_, _reference/service.md_ and _reference/fleet-store.md_.
