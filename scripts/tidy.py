"""tidy.py BUILD [PATH...] runs clang-tidy on a Ninja build's files, or on those under the paths.

A file that has passed is skipped until it, a header that it includes, its flags or the checks
change. Most of the time goes on the headers, so several files of a target are checked as one.
"""

import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import subprocess
import sys

TIDY = "clang-tidy-19"
FILES_AT_ONCE = 12
ROOT = pathlib.Path.cwd()
BUILD = ROOT / sys.argv[1]
PASSED = (
    pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "backstep-tidy"
)


def output_of(*command: str | pathlib.Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(path: str) -> str:
    # The forwarding headers name the checkout, and a stamp should serve any.
    return hashlib.sha256((BUILD / path).read_bytes().replace(bytes(ROOT), b"")).hexdigest()


def dependencies_by_object() -> dict[str, list[str]]:
    blocks = (
        block.splitlines() for block in output_of("ninja", "-C", BUILD, "-t", "deps").split("\n\n")
    )
    return {
        lines[0].split(":")[0]: [line.strip() for line in lines[1:]] for lines in blocks if lines
    }


def object_of(entry: dict[str, str]) -> str:
    return entry["command"].split(" -o ")[1].split()[0]


def checks_of(source: str) -> str:
    configs = (
        folder / ".clang-tidy"
        for folder in pathlib.Path(source).parents
        if folder.is_relative_to(ROOT)
    )
    return "".join(config.read_text() for config in configs if config.exists())


def stamp_of(entry: dict[str, str], dependencies: list[str], version: str) -> pathlib.Path:
    facts = [
        version + checks_of(entry["file"]),
        entry["command"].replace(str(ROOT), ""),
        *map(digest_of, dependencies),
    ]
    return PASSED / hashlib.sha256("\n".join(facts).encode()).hexdigest()


def batches_of(entries: list[dict[str, str]]) -> list[list[str]]:
    alike: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        flags = entry["command"].split(" -o ")[0]
        alike.setdefault((flags, checks_of(entry["file"])), []).append(entry["file"])
    batches = [
        sources[first : first + FILES_AT_ONCE]
        for sources in alike.values()
        for first in range(0, len(sources), FILES_AT_ONCE)
    ]
    return sorted(batches, key=len, reverse=True)


def passes(sources: list[str], stamps: dict[str, pathlib.Path]) -> bool:
    *others, last = sources
    flags = ["-Wno-unknown-warning-option", *(f"-include{source}" for source in others)]
    command = [TIDY, "-p", str(BUILD), "--quiet", *(f"--extra-arg={flag}" for flag in flags), last]
    if others:
        command.append("--checks=-bugprone-suspicious-include")
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == 0:
        for source in sources:
            stamps[source].touch()
        return True
    if others:
        # Their names may only clash with each other's.
        failed = [source for source in sources if not passes([source], stamps)]
        return not failed
    print(result.stdout, result.stderr, flush=True)
    return False


def main() -> None:
    PASSED.mkdir(parents=True, exist_ok=True)
    dependencies = dependencies_by_object()
    version = output_of(TIDY, "--version")
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    wanted = tuple(str(ROOT / path) for path in sys.argv[2:] or ["."])
    for path in wanted:
        if not any(entry["file"].startswith(path) for entry in entries):
            sys.exit(f"{BUILD} compiles nothing at {path}; a header is checked through its sources")
    stamps = {
        entry["file"]: stamp_of(entry, dependencies[object_of(entry)], version)
        for entry in entries
        if entry["file"].startswith(wanted)
    }
    latest = {entry["file"]: entry for entry in entries}
    due = [latest[source] for source, stamp in stamps.items() if not stamp.exists()]
    print(
        f"clang-tidy: {len(due)} of {len(stamps)} files have changed since they last passed",
        flush=True,
    )
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(functools.partial(passes, stamps=stamps), batches_of(due)))
    sys.exit(0 if all(outcomes) else 1)


main()
