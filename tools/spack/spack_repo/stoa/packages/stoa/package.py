"""For Spack 1.0 or newer. Untried: Spack has never run it. See docs/install.md."""

from pathlib import Path

from spack.package import EnvironmentModifications, conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.meson import MesonPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage


class Stoa(MesonPackage, CudaPackage, ROCmPackage):  # type: ignore[misc]
    """A block-structured AMR mini-app that stands in for Parthenon codes, and times the
    rebuilding of their meshes."""

    git = Path(__file__).resolve().parents[6].as_uri()  # the clone that holds this recipe

    version("main", branch="main")

    variant("hdf5", default=True, description="Field output, restart and replay")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("cxx", type="build", when="+rocm")
    depends_on("meson@0.61:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("libinih")
    depends_on("mpi")
    depends_on("hdf5@1.10.3: +mpi", when="+hdf5")
    depends_on("python@3.10:", type="run")

    conflicts("+cuda", when="+rocm", msg="a build has one back end")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPU, as in cuda_arch=80")
    conflicts("amdgpu_target=none", when="+rocm", msg="name the GPU, as in amdgpu_target=gfx90a")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        env.set("CC", self.spec["mpi"].mpicc)

    def meson_args(self) -> list[str]:
        spec = self.spec
        device, gpus = "cpu", []
        if spec.satisfies("+cuda"):
            device, gpus = "cuda", [f"sm_{arch}" for arch in spec.variants["cuda_arch"].value]
        elif spec.satisfies("+rocm"):
            device, gpus = "hip", list(spec.variants["amdgpu_target"].value)
        return [
            f"-Ddevice={device}",
            f"-Dgpu_arch={','.join(gpus)}",
            f"-Dhdf5={'enabled' if spec.satisfies('+hdf5') else 'disabled'}",
            "-Dmpi=compiler",
            "-Dnative=false",  # Spack's compiler wrapper sets the target
        ]
