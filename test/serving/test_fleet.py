"""What nodes share through a fleet store that works."""

import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cache_client as cache
import identities
import pytest
from autotuner import (
    ALICE,
    BOB,
    CONFIGS,
    DEVICE,
    KERNEL,
    KEY,
    OUTCOMES,
    QUESTION,
    TUNE_ALL,
    ask,
    chosen,
    connect,
    submit,
    timed,
)
from harness import Client
from launcher import DEEP, TIGHT, WIDE, outcome, report, sample, winners
from stores import FolderStore, await_sent, fleet


@pytest.fixture
def join(start, store, tmp_path):
    return lambda *options: start(*store.options, *options, tables=[tmp_path / "none"])


@pytest.fixture
def folder_nodes(start, tmp_path):
    """For what does not depend on the kind of store."""
    store = FolderStore(tmp_path)
    return [start(*store.options, tables=[tmp_path / f"site{at}"]) for at in range(3)]


def fastest_is(index):
    return timed(*(1.0 if at == index else 2.0 for at in range(len(CONFIGS))))


def run_program(daemon, rank, keys):
    """Gives each key's config, and how much it tuned and compiled. Each rank has its own winner."""
    choices, work = [], 0
    with daemon.connect() as client:
        for key in keys:
            reply = ask(daemon, key={"N": key})
            if "tune" in reply:
                reply = submit(daemon, key={"N": key}, outcomes=fastest_is(rank % len(CONFIGS)))
                work += 1
            choices.append(reply["choice"])
            name = f"kernel {key} {reply['choice']}"
            if (code := cache.get(client, name)) is None:
                assert cache.put(client, name, code := name.encode() * 999, seconds=1.0) is None
                work += 1
            assert code == name.encode() * 999
    return choices, work


def run_together(daemons, program):
    barrier = threading.Barrier(len(daemons))

    def run(rank):
        barrier.wait()
        return program(daemons[rank], rank)

    with ThreadPoolExecutor(len(daemons)) as pool:
        return list(pool.map(run, range(len(daemons))))


def test_eight_nodes_agree_and_a_ninth_starts_warm(join):
    daemons = [join() for _ in range(8)]
    results = run_together(daemons, lambda daemon, rank: run_program(daemon, rank, range(10)))
    choices = results[0][0]
    assert [each for each, _ in results] == [choices] * 8
    await_sent(*daemons)
    ninth = join()
    assert run_program(ninth, 8, range(10)) == (choices, 0)
    assert cache.totals(ninth)["saved_seconds"] == 10
    assert (fleet(ninth)["hits"], fleet(ninth)["sent"]) == (20, 0)


def test_the_first_choice_stored_wins_again_after_it_is_forgotten(join):
    daemons = [join() for _ in range(4)]
    for _ in range(3):
        assert [ask(daemon) for daemon in daemons] == [TUNE_ALL] * 4
        replies = run_together(daemons, lambda node, rank: submit(node, outcomes=fastest_is(rank)))
        assert replies == [replies[0]] * 4
        assert daemons[0].call("forget") == {"forgotten": 1}
        await_sent(daemons[0])


def test_a_wrong_config_and_a_new_config_reach_every_node(folder_nodes):
    first, second, third = folder_nodes
    assert submit(first, configs=CONFIGS[:2], outcomes=timed(2.0, 1.0)) == chosen(1)
    assert ask(second) == TUNE_ALL
    assert submit(second, outcomes=[["passed", 9.0], ["wrong", 1.0], *timed(3.0, 4.0)]) == chosen(0)
    assert ask(first, configs=CONFIGS[:2]) == ask(third) == chosen(0)


def test_a_record_that_is_checked_again_replaces_the_stored_one(folder_nodes):
    first, second, _ = folder_nodes
    submit(first, outcomes=timed(1, 2, 3, 4, verdict="unchecked"), inconclusive=True)
    assert ask(second, started=time.time()) == TUNE_ALL
    submit(second, outcomes=timed(1, 2, 3, 4), started=time.time(), seconds=0.1)
    assert ask(first, started=time.time()) == chosen(0)


def test_an_owner_is_the_same_on_each_node_and_gets_nothing_of_others(join, open_folder):
    first, second = (join("--tenant", f"vision={open_folder}/{name}") for name in "ab")
    for client in [connect(first, ALICE), Client(open_folder / "a")]:
        with client:
            name = str(client.call("hello")["user"])
            client.call("autotuned", **QUESTION, outcomes=fastest_is(int(name == str(ALICE))))
            cache.put(client, "kernel", name.encode())
    await_sent(first)
    for client, reply, code in [
        (connect(second, BOB), TUNE_ALL, None),
        (connect(second), TUNE_ALL, None),
        (connect(second, ALICE), chosen(1), b"64001"),
        (Client(open_folder / "b"), chosen(0), b"tenant-vision"),
    ]:
        with client:
            assert (client.call("autotune", **QUESTION), cache.get(client, "kernel")) == (
                reply,
                code,
            )


def test_a_guest_neither_gets_nor_gives_nor_forgets(folder_nodes):
    first, second, _ = folder_nodes
    submit(first)
    with identities.connect(identities.container(os.getuid()), second.socket) as guest:
        assert guest.call("autotune", **QUESTION) == TUNE_ALL
        guest.call("autotuned", **QUESTION | {"key": {"N": 1}}, outcomes=OUTCOMES)
        guest.call("forget")
    assert not any(fleet(second).values())
    assert ask(second) == chosen(2)


def test_a_nodes_bans_and_pins_outrank_the_store(folder_nodes):
    first, banning, pinning = folder_nodes
    submit(first)
    banning.call("ban", device=DEVICE, kernel=KERNEL, params={"num_warps": 8})
    pinning.call("pin", device=DEVICE, kernel=KERNEL, params={"BLOCK": 32})
    assert [ask(node) for node in folder_nodes] == [chosen(2), chosen(1), chosen(0, "pinned")]
    sample(first, outcome(WIDE, 0.5), outcome(DEEP, 0.8))
    await_sent(first)
    assert (winners(first), winners(banning)) == ({"small": WIDE}, {"small": DEEP})


@pytest.mark.parametrize("delivery", ["off", "verified"])
def test_a_node_that_restricts_delivery_takes_no_record(folder_nodes, tmp_path, delivery):
    first, second, _ = folder_nodes
    submit(first)
    with first.connect() as client:
        cache.put(client, "kernel", b"code")
    await_sent(first)
    policy = {"format": 1, "tables": [], "delivery": delivery}
    (tmp_path / "site1").mkdir()
    (tmp_path / "site1/policy.json").write_text(json.dumps(policy))
    second.call("reload", probe=False)
    if delivery == "off":
        assert second.refusal("autotune", **QUESTION).code == "no_match"
        assert second.refusal("cache_get", library="triton", name="kernel").code == "no_match"
    else:
        assert ask(second) == TUNE_ALL
    assert submit(second, outcomes=fastest_is(0)) == chosen(0)
    await_sent(second)
    assert fleet(second)["hits"] == 0 and ask(first) == chosen(2)
    if delivery == "verified":
        first.call("forget")
        await_sent(first)
        assert ask(second) == TUNE_ALL


def test_forget_holds_on_every_node_even_if_the_store_goes_back(join, store):
    first, second, login = join(), join(), join()
    submit(first)
    submit(first, key={"N": 1})
    sample(first, outcome(WIDE, 0.5))
    await_sent(first)
    assert ask(second) == chosen(2)
    before = {name: store.read(name) for name in store.names()}
    login.call("forget", device=DEVICE, kernel=KERNEL, key={"K": KEY["K"]})
    await_sent(login)
    assert [ask(node) for node in (first, second, login)] == [TUNE_ALL] * 3
    assert ask(second, key={"N": 1}) == chosen(2) and winners(second)

    second.call("forget")
    await_sent(second)
    second.kill()
    store.kill()
    store.start()
    for name, value in before.items():
        store.write(name, value)
    second.start()
    assert (ask(second), ask(second, key={"N": 1}), winners(second)) == (TUNE_ALL, TUNE_ALL, {})
    assert submit(second, outcomes=fastest_is(1)) == chosen(1)
    await_sent(second)
    assert (ask(first), winners(first)) == (chosen(1), {})


def test_the_list_of_what_is_forgotten_has_a_limit(folder_nodes):
    node = folder_nodes[0]
    lists = {os.getuid(): [{"kernel": KERNEL, "key": {"N": n}, "time": 1} for n in range(255)]}
    node.stop()
    (node.state / "fleet").mkdir(exist_ok=True)
    (node.state / "fleet/backlog").write_text(json.dumps({"forgotten": lists}))
    node.start().call("forget", kernel=KERNEL, key={"N": 255})
    assert "a whole kernel" in node.refusal("forget", kernel=KERNEL, key={"N": -1}).message
    node.call("forget", kernel=KERNEL)
    node.call("forget", kernel=KERNEL, key={"N": -1})


def test_a_later_entry_replaces_an_earlier_and_a_cleared_one_stays_away(folder_nodes):
    first, second, third = (node.connect() for node in folder_nodes)
    with first, second, third:
        for variants in [b"one", b"one two"]:
            cache.put(first, "graph", variants)
            await_sent(folder_nodes[0])
        assert cache.get(second, "graph") == b"one two"
        cache.files(folder_nodes[1])[0].unlink()
        assert cache.get(second, "graph") == b"one two"
        second.call("cache_clear")
        await_sent(folder_nodes[1])
        assert (cache.get(second, "graph"), cache.get(third, "graph")) == (None, None)


def test_a_later_tuning_adds_a_winner_or_takes_it_away(folder_nodes):
    first, second, third = folder_nodes
    sample(first, outcome(WIDE, 0.5), outcome(DEEP, 0.8))
    await_sent(first)
    assert winners(third) == {"small": WIDE}
    assert report(second)["samples"] == 1
    sample(second, outcome(WIDE, 1.5), outcome(DEEP, 0.8), tuning="second")
    sample(second, outcome(WIDE, 0.5), band="large", tuning="second")
    await_sent(second)
    assert winners(first) == winners(third) == {"small": DEEP, "large": WIDE}
    assert report(first)["samples"] == 2


def test_a_tuning_is_in_the_store_when_its_closing_table_is_given(folder_nodes):
    first, second, _ = folder_nodes
    for kernel in (kernels := [KERNEL, KERNEL + "2"]):
        sample(first, outcome(WIDE, 0.5), kernel=kernel)
    assert first.call("tunings", name="first")["tunings"]
    first.kill()
    assert [winners(second, kernel=each) for each in kernels] == [{"small": WIDE}] * 2


def test_nodes_that_tune_launches_at_once_drop_no_loss_and_no_crash(join):
    daemons = [join() for _ in range(4)]
    settings = [WIDE, DEEP, TIGHT, {"num_warps": 2, "num_stages": 3}]

    def tune(daemon, rank):
        ms = [1.5 if at == rank < 2 else 0.5 + at / 10 for at in range(4)]
        sample(daemon, *map(outcome, settings, ms), tuning=str(rank))
        if rank == 2:
            report(daemon, "large", outcomes=[outcome(TIGHT, verdict="crashed")])
        winners(daemon)  # so that they all send now

    run_together(daemons, tune)
    await_sent(*daemons)
    assert [winners(node) for node in [join(), *daemons]] == [{"small": settings[3]}] * 5
    sent = [fleet(node)["sent"] for node in daemons]
    assert all(map(winners, daemons)) and [fleet(node)["sent"] for node in daemons] == sent
