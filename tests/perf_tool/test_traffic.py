"""stoa-record on programs whose traffic is known, and what `traffic` makes of its recordings."""

import json
import shutil
import struct
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from harness import STOA, preload
from recorded import MPICC, RECORD, TALKER, RecordTest
from support import HOSTILE, MOVING, Page

# isort: split
from stoa_perf.reading.recordings import COLLECTIVE, HEADER, MESSAGE, read_recording

FORTRAN = """program ring
  {use}
  integer :: rank, error
  real(8) :: cells(9) = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) call MPI_Send(cells, 9, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(cells, 9, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, &
                               MPI_STATUS_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, rank, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
"""


def talkers_messages():
    sent = Counter({"1 send 0 11": 1, "1 send 2 12": 1, "0 send 2 13": 1})
    sent += {"1 send 0 800": 1, "0 send 2 808": 1}
    for rank in range(3):
        sent += {f"{rank} send {(rank + 1) % 3} 40": 7, f"{rank} send {(rank - 1) % 3} 24": 7}
        sent += {f"{rank} send {peer} {2 * (peer + 1)}": 1 for peer in range(3)}
        sent += {f"{rank} send {peer} 17": 1 for peer in range(3) if abs(peer - rank) == 1}
    return sent


class Record(RecordTest):
    def test_every_kind_of_call_is_counted_by_world_rank(self):
        recording = self.record("new folder/a", TALKER)
        names = "Bcast Allgatherv Gatherv Scatter Alltoallv Neighbor_alltoallv Allreduce Iallreduce"
        collectives = Counter(f"0 {name}" for name in names.split())
        self.assertEqual(recording.counts(), talkers_messages() + collectives)
        last = recording.ranks[2]
        self.assertEqual(
            {row.call: (row.ranks, row.size) for row in last.of(COLLECTIVE) if row.size},
            {"Allreduce": (2, 16), "Bcast": (3, 24), "Allgatherv": (3, 12), "Gatherv": (3, 12)}
            | {"Scatter": (3, 8), "Iallreduce": (3, 8)},
        )
        uses = {row.call: (row.fresh, row.renewed, row.gapped) for row in last.of(MESSAGE)}
        self.assertEqual((uses["Send_init"], uses["Isend"]), ((1, 1, 7), (4, 0, 0)))
        self.assertEqual(last.requests_max, 4)
        self.assertEqual(recording.calls()["Wait"], 3 * 29)
        self.assertLess(0, recording.calls("time").total())
        self.assertLess(
            1e-9 * recording.calls("time").total(), sum(r.elapsed for r in recording.ranks)
        )

    def test_threads_lose_no_count_and_a_smaller_run_replaces_a_larger(self):
        self.assertEqual(len(self.record("a", TALKER, "threads", ranks=2).ranks), 2)
        self.assertEqual(self.record("a", TALKER, "threads", ranks=1).counts(), {"0 send 0 4": 200})

    def test_a_killed_run_leaves_its_counts_and_where_each_rank_was(self):
        self.start(TALKER, "die", program=RECORD, ranks=3, folder=self.folder).wait()
        self.assertEqual(read_recording(Path("traffic")).counts()["0 send 1 40"], 7)
        self.assertRegex(self.perf("traffic", "traffic"), "killed.*rank 1 in MPI_Sendrecv")
        self.assertIn("partial", self.perf("traffic", "traffic", "traffic", expect=4))

    def test_ever_new_sizes_and_addresses_take_bounded_room_and_keep_exact_sums(self):
        (rank,) = self.record("a", TALKER, "wander", ranks=1).ranks
        self.assertLess(len(rank.rows), 2**15 + 20)
        self.assertGreater(rank.addresses_forgotten, 0)
        sums = [sum(getattr(r, name) for r in rank.of(MESSAGE)) for name in ("number", "total")]
        self.assertEqual(sums, [150000, sum(i % 40000 for i in range(150000))])
        self.assertIn("SAME", self.perf("traffic", "a", "a"))

    def test_freed_requests_take_no_room_even_if_no_handle_comes_twice(self):
        env = preload("transport", "sick") | {"SICK": "unique Ssend_init 1"}
        recording = self.record("a", TALKER, "renew", ranks=1, env=env)
        self.assertEqual(recording.calls()["Request_free"], 500000)
        self.assertLess(int(self.last.stdout), 4096)

    def test_stoa_gives_the_same_bits_and_another_pmpi_tool_still_sees_its_calls(self):
        deck = "-i", MOVING, "parthenon/time/nlim=3"
        recording = self.record("a", STOA, *deck, ranks=2, env=preload("transport", "spy"))
        self.assertEqual(self.last.hash, self.execute(*deck).hash)
        seen = [json.loads(Path(f"spy.{rank}.json").read_text()) for rank in range(2)]
        self.assertEqual(recording.calls()["Start"], sum(rank["Start"] for rank in seen))

    def test_each_of_fortrans_bindings_is_recorded(self):
        compiler = MPICC.replace("mpicc", "mpif90")
        if not shutil.which(compiler) or not shutil.which("gfortran"):
            self.skipTest("needs a Fortran compiler")
        for use in ("use mpi", "use mpi_f08"):
            Path("ring.f90").write_text(FORTRAN.format(use=use))
            subprocess.run([compiler, "ring.f90", "-o", "ring"], check=True)
            counts = self.record("a", "./ring", ranks=2).counts()
            self.assertEqual(counts, {"0 send 1 72": 1, "0 Allreduce": 1})

    def test_bad_usage_names_its_cause_and_a_programs_status_is_kept(self):
        Path("file").touch()
        options = {"program": RECORD, "folder": self.folder}
        for words, cause in (
            ([], "usage"),
            (["-o", "a"], "usage"),
            (["-o", "file", "true"], "cannot write in file"),
            (["./absent"], "cannot run ./absent"),
        ):
            self.assertIn(cause, self.execute(*words, **options, expect=2).stderr)
        self.execute("sh", "-c", "exit 7", **options, expect=7)
        self.assertIn("dynamically linked", self.perf("traffic", "traffic", expect=2))


class Traffic(RecordTest):
    def test_one_is_described_and_two_are_compared(self):
        self.record("a", TALKER, HOSTILE, env={"UCX_NOTE": HOSTILE, "UCX_TOKEN": "secret"})
        output = self.perf("traffic", "a")
        self.assertRegex(output, r"\n0 -> 2 +10 +995 ")
        self.assertRegex(output, r"\nMPI_Allgatherv +3 +1 +4 to 12\n")
        page = Page("a/traffic.html")
        self.assertTrue(page.is_inert())
        self.assertIn(HOSTILE, page.text)
        self.assertNotIn(b"secret", Path("a/0.traffic").read_bytes())
        self.assertEqual(json.loads(self.perf("traffic", "a", "--json"))["counts"]["0 Bcast"], 1)
        self.record("b", TALKER)
        self.assertIn("SAME", self.perf("traffic", "a", "b"))
        self.record("b", TALKER, "more")
        output = self.perf("traffic", "a", "b", expect=1)
        self.assertRegex(output, r"\n2 -> 2 +4 +0 +50\n")
        self.assertIn("DIFFERENT: in the messages of 3 pairs of ranks, and in MPI_Barrier", output)

    def test_a_missing_damaged_partial_or_mixed_recording_is_named(self):
        self.record("a", TALKER)
        self.record("one", TALKER, "threads", ranks=1)
        self.assertIn("3 ranks and one has 1", self.perf("traffic", "a", "one", expect=4))
        self.assertIn("does not exist", self.perf("traffic", "absent", expect=2))
        self.assertIn("give the folder", self.perf("traffic", "a/1.traffic", expect=2))
        path = Path("a/1.traffic")
        whole = path.read_bytes()
        flipped = HEADER.size + HEADER.unpack_from(whole)[8] + 57
        fields = list(HEADER.unpack_from(whole))
        fields[3] -= 10**12  # an earlier start, and the checksum to match
        fields[-1] = (fields[-1] + 10**12 + 2**63) % 2**64 - 2**63
        for data, cause in (
            (b"", "1.traffic is cut short"),
            (whole[:1000], "1.traffic is cut short"),
            (whole[:flipped] + b"\1" + whole[flipped + 1 :], "1.traffic is damaged"),
            (b"hello\n" * 99, "not from stoa-record"),
            (whole.replace(b"record 1", b"record 2"), "newer"),
            (Path("one/0.traffic").read_bytes(), "mixes two runs"),
            (struct.pack(HEADER.format, *fields) + whole[HEADER.size :], "mixes two runs"),
        ):
            path.write_bytes(data)
            self.assertIn(cause, self.perf("traffic", "a", expect=2))
        path.unlink()
        self.assertIn("2 of 3 ranks, and lacks 1.traffic", self.perf("traffic", "a", expect=2))


if __name__ == "__main__":
    unittest.main()
