"""A system-call filter like systemd's, which also records the calls that it denies."""

import collections
import ctypes
import errno
import os
import select
import socket
import threading
from pathlib import Path

ALLOW, NOTIFY, ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
EQUAL = 4
API_WITH_NOTIFY = 5


class Comparison(ctypes.Structure):
    _fields_ = [
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("unused", ctypes.c_uint64),
    ]


class Request(ctypes.Structure):
    _fields_ = [
        ("id", ctypes.c_uint64),
        ("pid", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("number", ctypes.c_int),
        ("arch", ctypes.c_uint32),
        ("address", ctypes.c_uint64),
        ("arguments", ctypes.c_uint64 * 6),
    ]


class Response(ctypes.Structure):
    _fields_ = [
        ("id", ctypes.c_uint64),
        ("value", ctypes.c_int64),
        ("error", ctypes.c_int32),
        ("flags", ctypes.c_uint32),
    ]


def check(result):
    if result < 0:
        raise OSError(-result, f"libseccomp: {os.strerror(-result)}")
    return result


class Filter:
    """Allows the calls in `allowed`. Each maps to None, or to an argument's index and the values
    that it may have. The others fail with the errno that `error_of` gives for their name."""

    def __init__(self, allowed, error_of):
        self.library = library = ctypes.CDLL("libseccomp.so.2")
        library.seccomp_init.restype = ctypes.c_void_p
        library.seccomp_syscall_resolve_num_arch.restype = ctypes.c_char_p
        self.error_of = error_of
        self.denied = collections.Counter()
        # Without notifications the filter denies the same calls, but nobody hears of them.
        self.records = library.seccomp_api_get() >= API_WITH_NOTIFY
        default = NOTIFY if self.records else ERRNO | errno.EPERM
        self.context = ctypes.c_void_p(library.seccomp_init(default))
        for name, condition in allowed.items():
            self._allow(name, condition)
        self.ours, self.theirs = socket.socketpair()
        threading.Thread(target=self._listen, daemon=True).start()

    def _allow(self, name, condition):
        add = self.library.seccomp_rule_add_array
        number = self.library.seccomp_syscall_resolve_name(name.encode())
        if number < 0:  # another architecture's
            return
        if condition is None:
            check(add(self.context, ALLOW, number, 0, None))
            return
        argument, values = condition
        for value in values:
            comparison = Comparison(argument, EQUAL, value)
            check(add(self.context, ALLOW, number, 1, ctypes.byref(comparison)))

    def load(self):
        """Call it in the process that is to be confined."""
        check(self.library.seccomp_load(self.context))
        if self.records:
            socket.send_fds(self.theirs, [b"."], [self.library.seccomp_notify_fd(self.context)])

    def _listen(self):
        _, [listener], _, _ = socket.recv_fds(self.ours, 1, 1)
        request, response = ctypes.POINTER(Request)(), ctypes.POINTER(Response)()
        check(self.library.seccomp_notify_alloc(ctypes.byref(request), ctypes.byref(response)))
        watch = select.poll()
        watch.register(listener, select.POLLIN)
        while watch.poll()[0][1] & select.POLLIN:
            ctypes.memset(request, 0, ctypes.sizeof(Request))
            # Either call fails if the process has died meanwhile.
            if self.library.seccomp_notify_receive(listener, request) == 0:
                response[0] = Response(request[0].id, error=-self._deny(request[0]))
                self.library.seccomp_notify_respond(listener, response)

    def _deny(self, request):
        name = self.library.seccomp_syscall_resolve_num_arch(request.arch, request.number)
        name = call = name.decode() if name else str(request.number)
        if name == "socket":
            families = {each.value: each.name for each in socket.AddressFamily}
            call = f"socket({families.get(request.arguments[0], request.arguments[0])})"
        try:
            thread = Path(f"/proc/{request.pid}/comm").read_text().strip()
        except OSError:
            thread = "?"
        self.denied[thread, call] += 1
        return self.error_of(name)
