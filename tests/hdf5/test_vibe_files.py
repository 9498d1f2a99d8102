"""The files of the burgers package, and restarts with frozen ghosts."""

import unittest
import xml.etree.ElementTree as ET

from harness import REFERENCES, overrides
from hdf5_case import BLAST, Hdf5Test, cycles, needs_h5py, np

FLAT = REFERENCES / "vibe" / "amr_2d.in"
SAVING = overrides("parthenon/output1", file_type="rst", dn=7)


class VibeFiles(Hdf5Test):
    def test_a_restart_gives_the_same_bits_with_either_kind_of_ghosts(self):
        hashes = set()
        for ghosts, integrator in (("frozen", "rk1"), ("frozen", "rk3"), ("fresh", "rk3")):
            with self.subTest(ghosts=ghosts, integrator=integrator):
                kind = [
                    f"stoa/physics/coarse_ghosts={ghosts}",
                    f"parthenon/time/integrator={integrator}",
                ]
                whole = self.stoa(FLAT, *kind, *SAVING, cycles(16), ranks=2)
                for number, ranks in ((1, 1), (2, 3)):
                    resumed = self.restart(whole.only(f"*.0000{number}.rhdf"), ranks=ranks)
                    self.assertEqual(resumed.hash, whole.hash)
                hashes.add(whole.hash)
        self.assertEqual(len(hashes), 3)

    def test_euler_can_freeze_its_ghosts_and_restart(self):
        frozen = self.stoa(BLAST, "stoa/physics/coarse_ghosts=frozen")
        self.assertNotEqual(frozen.hash, self.stoa(BLAST).hash)
        self.assertEqual(self.restart(frozen.only("*.00001.rhdf")).hash, frozen.hash)

    def test_writing_ghosts_does_not_renew_frozen_ones(self):
        fields = overrides(
            "parthenon/output1", file_type="hdf5", dn=3, variables="U", ghost_zones="on"
        )
        self.assertEqual(
            self.stoa(FLAT, cycles(10), *fields).hash, self.stoa(FLAT, cycles(10)).hash
        )

    @needs_h5py
    def test_edited_frozen_ghosts_are_refused(self):
        def edit(file):
            file["StoaFrozenGhosts"][...] *= 1 + 1e-15

        path = self.stoa(FLAT, *SAVING, cycles(1)).only("*.final.rhdf")
        self.assert_refused(["-r", self.rewritten(path, edit)], "StoaFrozenGhosts is damaged")

    def test_a_restart_cannot_change_the_package(self):
        path = self.stoa(BLAST, cycles(1)).only("*.final.rhdf")
        change = ["stoa/physics/package=burgers", "refinement/type=unset", "burgers/recon=linear"]
        change += ["parthenon/time/integrator=rk2", "burgers/num_scalars=2"]
        self.assertIn(
            "cannot change on restart", self.execute("-r", path, *change, expect=2).stderr
        )

    @needs_h5py
    def test_fields_have_vibes_names_and_shapes(self):
        fields = overrides("parthenon/output1", file_type="hdf5", dt=1e3, variables="U,derived")
        run = self.stoa(FLAT, cycles(2), *fields, ranks=2)
        file = self.open(run.only("*.final.phdf"))
        u, info = file["U"][...], file["Info"].attrs
        self.assertEqual(u.shape[1:], (7, 1, 8, 8))
        wanted = 0.5 * u[:, 3] * (u[:, :3] ** 2).sum(axis=1)
        self.assertEqual(file["derived"].shape, wanted.shape)
        np.testing.assert_allclose(file["derived"], wanted, rtol=1e-14)
        self.assertEqual(list(info["ComponentNames"]), [*(f"U_{v}" for v in range(7)), "derived"])
        self.assertEqual(list(info["NumComponents"]), [7, 1])
        names = ("cfl", "num_scalars", "mesh_volume")
        self.assertEqual([file["Params"].attrs[f"burgers_package/{n}"] for n in names], [0.8, 4, 1])

        for attribute in ET.parse(run.only("*.final.phdf.xdmf")).iter("Attribute"):
            slab, link = attribute[0]
            shape = file[link.text.split(":")[1]].shape
            self.assertEqual(link.get("Dimensions").split(), [str(n) for n in shape])
            self.assertEqual(len(slab.text.split()), 3 * len(shape))


if __name__ == "__main__":
    unittest.main()
