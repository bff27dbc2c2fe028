"""The C extension. native/core and native/binding are links, which a source archive resolves."""

from glob import glob

from setuptools import Extension, setup


def native_files(suffix: str) -> list[str]:
    return sorted(glob(f"native/**/*.{suffix}", recursive=True))


setup(
    ext_modules=[
        Extension(
            "pg_bloomfilter._native",
            sources=native_files("c"),
            depends=native_files("h"),
            include_dirs=["native"],
            libraries=["m"],
            # A fused multiply-add would size some filters differently from the server.
            extra_compile_args=["-std=gnu11", "-O2", "-ffp-contract=off", "-fvisibility=hidden"],
        )
    ]
)
