"""Legacy does all that Parthenon's rebuild did, tuned as little as it can; the counters agree."""

import itertools
import re
import unittest

from harness import grid
from two_meshes import (
    DECK,
    LEGACY,
    STAGES,
    TwoMeshesTest,
    boundary_messages,
    owners,
    rebuilds_in,
    transfers,
)

LETTERS = {"Request_free": "f", "Recv_init": "i", "Send_init": "i", "Iprobe": "p", "Test": "t"}
LETTERS |= {("Start", "Recv_init"): "R", ("Start", "Send_init"): "S", ("Wait", "Send_init"): "W"}
LETTERS |= {("Wait", "Recv_init"): "w", "Startall": "!"}


def spell(calls):
    """The calls that concern persistent requests, a letter each."""
    return "".join(LETTERS.get((c.name, c.origin), LETTERS.get(c.name, "")) for c in calls)


def totals(rebuilds, counter):
    return [rebuild["counters"][counter] for rebuild in rebuilds]


class Legacy(TwoMeshesTest):
    def test_counters_equal_a_count_by_brute_force(self):
        for ranks in (2, 3):
            rebuilds = self.stoa(DECK, LEGACY, "parthenon/time/nlim=3", ranks=ranks).report[
                "rebuilds"
            ]
            self.assertEqual(len(rebuilds), 3)
            for rebuild in rebuilds:
                old, new = (owners(rebuild["cycle"] + step, ranks) for step in (-1, 0))
                arrivals = len(new.items() - old.items())
                moves = transfers(old, new)
                moving_ranks = {old[a] for a, _ in moves} | {new[b] for _, b in moves}
                wanted = {
                    "block_allocations": arrivals,
                    # Ghosts and fluxes for each arrival, and one buffer a rank for the move.
                    "comm_allocations": 2 * arrivals + len(moving_ranks),
                    "requests_created": 2 * boundary_messages(new),
                    "blocks_migrated": len({a for a, _ in moves}),
                }
                self.assertEqual({name: rebuild["counters"][name] for name in wanted}, wanted)

    def test_a_rebuild_remakes_every_request_then_starts_each_and_polls(self):
        run = self.logged(LEGACY, "parthenon/time/nlim=3")
        for calls in run.calls:
            first, second = map(spell, rebuilds_in(calls)[:2])
            self.assertEqual(second.count("f"), first.count("i"))
            # Migration, the requests, the first ghost fill, then fluxes and ghosts in each stage.
            setup, exchanges = re.fullmatch("(?:pt)*([fi]+)(.*)", second).groups()
            ghosts, fluxes = "R+S+(pt)+W+", "(R+S*(pt)+W*|S+W+)"
            self.assertRegex(exchanges, f"^{ghosts}({fluxes}{ghosts}){{{STAGES}}}$")
            self.assertEqual(exchanges.count("W"), exchanges.count("S"))
            last_stage = re.search(f"W({fluxes}{ghosts})$", exchanges)[1]
            self.assertEqual(last_stage.count("R") + last_stage.count("S"), setup.count("i"))

    def test_migration_sends_each_block_by_itself(self):
        run = self.logged(LEGACY, "parthenon/time/nlim=2")
        for cycle, *parts in zip((1, 2), *map(rebuilds_in, run.calls), strict=True):
            # The derefinement counters travel apart, in a message smaller than any block's.
            sends = [c for c in itertools.chain(*parts) if c.name == "Isend" and c.bytes >= 8 * 40]
            self.assertEqual(len(sends), len(transfers(owners(cycle - 1, 2), owners(cycle, 2))))

    def test_fences_add_a_sync_for_each_receive_and_each_send(self):
        always, needed = (
            self.stoa(DECK, LEGACY, f"stoa/comm/fences={fences}", ranks=2).report["counters"]
            for fences in ("always", "needed")
        )
        in_steps = STAGES * sum(boundary_messages(owners(cycle, 2)) for cycle in range(6))
        added = always["device_syncs"] - needed["device_syncs"]
        self.assertTrue(2 * in_steps < added <= 2 * always["messages_sent"], added)

    def test_buffers_and_requests_switch_apart(self):
        def late_counts(*settings):
            rebuilds = self.stoa(DECK, *settings, ranks=2).report["rebuilds"][2:]
            names = ("comm_allocations", "block_allocations", "requests_created")
            return [sum(totals(rebuilds, name)) for name in names]

        # Each of two ranks sends and receives ghosts, and at most as many messages of fluxes.
        buffers, blocks, requests = late_counts("stoa/comm/requests=recreate")
        self.assertTrue(buffers == blocks == 0 and 4 * 4 <= requests <= 4 * 8, requests)
        self.assertEqual(late_counts("stoa/comm/buffers=fresh"), [requests + 4 * 2, 0, requests])
        buffers, blocks, _ = late_counts("stoa/comm/blocks=per_block")
        self.assertTrue(buffers == 0 < blocks)


class Tuned(TwoMeshesTest):
    def test_nothing_is_allocated_once_both_meshes_have_been_seen(self):
        for ranks in (1, 2, 3):
            rebuilds = self.stoa(DECK, ranks=ranks).report["rebuilds"]
            self.assertGreater(rebuilds[0]["counters"]["block_allocations"], 0)
            for name in ("block_allocations", "comm_allocations", "bytes_allocated"):
                self.assertEqual(totals(rebuilds[1:], name), [0] * 5, f"{name} on {ranks} ranks")

    def test_buffers_keep_their_addresses(self):
        for calls in self.logged("parthenon/time/nlim=8", ranks=4).calls:
            used = [[c.buffer for c in part if c.name == "Start"] for part in rebuilds_in(calls)]
            self.assertTrue(used[1])
            self.assertEqual(used[1:5], used[3:7])

    def test_requests_are_kept_when_the_change_is_far_from_other_ranks(self):
        # A line of 16 blocks. Splitting one of them moves the ranks' boundary, but not its size.
        line = [*grid((64,), (4,)), "refinement/center=0.6", "refinement/radii=0,0.05"]
        for policy, made in (("reuse", 0), ("recreate", 4)):
            run = self.stoa(DECK, *line, f"stoa/comm/requests={policy}", ranks=2)
            self.assertEqual(totals(run.report["rebuilds"], "requests_created"), [made] * 6)

    def test_an_exchange_is_one_message_for_each_peer_and_no_polling(self):
        for calls in self.logged().calls:
            for rebuild in rebuilds_in(calls)[:-1]:
                self.assertRegex(spell(rebuild), r"^[fi]*RSwW((RSwW|SW|Rw)?RSwW){2}$")

    def test_a_quiet_cycle_makes_one_collective_call(self):
        def collectives(cycles):
            run = self.logged("refinement/radii=0.4", f"parthenon/time/nlim={cycles}")
            return sum(c.name in ("Allreduce", "Allreduce_flags", "Barrier") for c in run.calls[0])

        self.assertEqual(collectives(7) - collectives(2), 5)

    def test_memory_is_flat_over_a_thousand_rebuilds(self):
        flat = [*grid((16, 16), (4, 4)), "parthenon/time/ncycle_out=0"]
        for preset in ("tuned", "legacy"):
            few, many = (
                self.stoa(
                    DECK, *flat, f"stoa/comm/preset={preset}", f"parthenon/time/nlim={n}", ranks=2
                ).report
                for n in (4, 1000)
            )
            self.assertEqual(len(many["rebuilds"]), 1000)
            for name in ("peak_bytes", "reserved_bytes", "peak_requests", "live_comm_allocations"):
                self.assertEqual(many["run"][name], few["run"][name], f"{name}, {preset}")


class Counters(TwoMeshesTest):
    def test_they_equal_what_mpi_was_asked_to_do(self):
        for settings in ([], [LEGACY], ["stoa/comm/transport=isend"]):
            with self.subTest(settings):
                run = self.logged(*settings, "parthenon/time/nlim=3", ranks=3)
                calls = list(itertools.chain(*run.calls))
                seen = {
                    "requests_created": sum(call.name.endswith("_init") for call in calls),
                    "messages_sent": sum(call.sends() for call in calls),
                    "bytes_sent": sum(call.bytes for call in calls if call.sends()),
                }
                self.assertEqual({name: run.report["counters"][name] for name in seen}, seen)
                freed = sum(call.name == "Request_free" for call in calls)
                self.assertEqual(freed, seen["requests_created"])

    def test_they_are_the_same_on_every_repeat(self):
        first, second = (self.stoa(DECK, LEGACY, ranks=3).report["counters"] for _ in range(2))
        self.assertEqual(first, second)


if __name__ == "__main__":
    unittest.main()
