from pathlib import Path

from spack.package import conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class TallyHpc(CMakePackage, CudaPackage):
    """Fused reductions for AMR and particle codes, chosen at run time, on CPUs and GPUs."""

    # The repository that holds this recipe.
    git = Path(__file__).resolve().parents[4].as_uri()

    version("main", branch="main")

    variant("shared", default=True, description="Build shared libraries")
    variant("mpi", default=True, description="Build libtally_mpi")
    variant("fortran", default=False, description="Build the Fortran modules")
    variant("offload", default=False, description="Build the offload modules, with LLVM")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("hwloc@2:")
    depends_on("sleef@3.5:")
    depends_on("mpi@3:", when="+mpi")
    depends_on("llvm@19:22 +clang +lld +offload +libomptarget", when="+offload")
    depends_on("llvm +cuda targets=nvptx", when="+cuda")
    # LLVM's runtime reads the images of CUDA 13 only from 21.1.2 on.
    depends_on("cuda@12", when="+cuda")

    conflicts("+cuda", when="~offload", msg="GPU code needs +offload")
    conflicts("cuda_arch=none", when="+cuda", msg="name the GPUs, as in cuda_arch=90")
    conflicts("%gcc@:11", when="+fortran", msg="the Fortran modules need gfortran 12")
    for other in ("darwin", "freebsd", "windows"):
        conflicts(f"platform={other}", msg="Tally runs on Linux")

    def cmake_args(self) -> "list[str]":
        spec = self.spec
        arguments = [
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("TALLY_MPI", "mpi"),
            self.define_from_variant("TALLY_FORTRAN", "fortran"),
            self.define_from_variant("TALLY_OFFLOAD", "offload"),
            self.define("TALLY_PYTHON", False),
            self.define("TALLY_TESTS", False),
            self.define("TALLY_PROGRAMS", False),
        ]
        if spec.satisfies("+offload"):
            arguments.append(self.define("TALLY_CLANG", spec["llvm"].prefix.bin.clang))
            archs = spec.variants["cuda_arch"].value if spec.satisfies("+cuda") else ()
            arguments.append(self.define("TALLY_GPU_ARCHS", [f"sm_{a}" for a in archs] or "none"))
        if spec.satisfies("+cuda"):
            arguments.append(self.define("TALLY_CUDA_PATH", spec["cuda"].prefix))
        return arguments
