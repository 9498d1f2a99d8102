"""Every transport and preset through a network stack: TCP, on the loopback interface."""

import json
import unittest
from pathlib import Path

from harness import BUILD, StoaTest, build_info, comm_choices, preload
from spying import PULSE

TCP = {
    "OMPI_MCA_btl": "tcp,self",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_osc": "^sm,ucx",  # Debian also excludes pt2pt, which Open MPI 4 needs here
    "MPIR_CVAR_NOLOCAL": "1",
    "UCX_TLS": "tcp,self",
    "UCX_NET_DEVICES": "lo",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
} | preload("transport", "linger")


def loopback_bytes():
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


class Tcp(StoaTest):
    def test_every_transport_and_preset_gives_the_hash_of_one_rank(self):
        wanted = self.stoa(PULSE).hash
        keys = [f"transport={name}" for name in comm_choices()["transport"]]
        for key in (*keys, "preset=legacy", "preset=parthenon"):
            with self.subTest(key):
                before = loopback_bytes()
                run = self.stoa(PULSE, f"stoa/comm/{key}", ranks=2, env=TCP)
                self.assertEqual(run.hash, wanted)
                sent = run.report["counters"]["bytes_sent"]
                # Some are to the rank itself.
                self.assertGreater(loopback_bytes() - before, sent / 2)

    def test_the_probe_finishes_whether_or_not_a_window_can_be_made(self):
        flags = "--study sizes --memory host --layout contiguous --max 2 --iterations 1 --gets 2"
        env = TCP | {"OMPI_MCA_osc": "rdma"}
        run = self.execute(*flags.split(), program=BUILD / "stoa-probe", ranks=2, env=env)
        results = json.loads(run.only("stoa-probe.json").read_text())
        patterns = {row["pattern"] for row in results["sizes"] + results["refused"]}
        self.assertEqual((results["status"], len(patterns)), ("completed", 5), build_info()["MPI"])


if __name__ == "__main__":
    unittest.main()
