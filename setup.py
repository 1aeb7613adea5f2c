"""Builds cython_core/ into msensemble/_core. Metadata is in pyproject.toml."""

import os
import sysconfig

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SCALAR_KERNELS = [
    "cells",
    "digestion",
    "envelopes",
    "fasta",
    "indexing",
    "lookup",
    "matching",
    "sequences",
]

# maps.pyx is compiled once for each instruction set; _core/maps.py chooses at run time.
INSTRUCTION_SETS = {"portable": {"msvc": [], "unix": []}}
if sysconfig.get_platform().endswith(("x86_64", "amd64")):
    INSTRUCTION_SETS["avx2"] = {"msvc": ["/arch:AVX2"], "unix": ["-mavx2", "-mfma"]}
    INSTRUCTION_SETS["avx512"] = {"msvc": ["/arch:AVX512"], "unix": ["-mavx512f", "-mfma"]}

# Multiply-adds are fused only where the source says so; else compilers would round differently.
COMMON_FLAGS = {
    "msvc": ["/O2", "/fp:precise"],
    "unix": ["-O3", "-g0", "-ffp-contract=off", "-fno-wrapv", "-funroll-loops"],
}

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}


class BuildKernels(build_ext):
    """Adds the flags that the compiler in use understands."""

    def build_extension(self, extension: Extension) -> None:
        dialect = "msvc" if self.compiler.compiler_type == "msvc" else "unix"
        variant = INSTRUCTION_SETS.get(extension.name.rpartition("_")[2], {})
        extension.extra_compile_args = COMMON_FLAGS[dialect] + variant.get(dialect, [])
        super().build_extension(extension)


def kernel(module: str, source: str, package: str = "msensemble._core") -> Extension:
    (extension,) = cythonize(
        Extension(f"{package}.{module}", [f"cython_core/{source}.pyx"]),
        build_dir=f"build/{module}",
        include_path=["cython_core"],
        compiler_directives=DIRECTIVES,
    )
    return extension


setup(
    ext_modules=[kernel(name, name) for name in SCALAR_KERNELS]
    + [kernel("_profiles", "profiles", "msensemble_plugins")]  # the built-in picker's own
    + [kernel(f"maps_{name}", "maps") for name in INSTRUCTION_SETS],
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
