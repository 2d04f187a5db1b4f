"""Records calls as the adapter does, and asks which are worth tuning."""


def record(to, *calls, program="app", device="Card", **arguments):
    return to.call("record", program=program, device=device, calls=calls, **arguments)


def dots(sizes):
    return [{"call": f"dot s {size}", "count": 1, "ms": size} for size in sizes]


def worth_tuning(daemon):
    return [each["call"] for each in daemon.call("status", usage=True)["usage"]["worth_tuning"]]
