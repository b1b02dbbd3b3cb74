#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
Run the kernels' tests on an emulated x86-64 processor.

    tools/test_x86_64.sh FOLDER [PYTEST ARGUMENT ...]

FOLDER keeps an x86-64 Python, its packages and the compiled kernels between runs; nothing is installed elsewhere.
Paths of tests are relative to the project, and replace the default selection.
It needs apt, pip and qemu-user-static 7.2 or later, but neither root nor binfmt.

    X86_CPU      the processor, from `qemu-x86_64-static -cpu help`. Default: Haswell, which has AVX2 and FMA
    X86_SOURCES  an apt .list or .sources file to use, if the host's own sources have no amd64 packages
END
}

KERNEL_TESTS="tests/jit/test_language.py tests/jit/test_cache.py tests/jit/test_safety.py tests/geometry tests/lights"
KERNEL_TESTS+=" tests/shading tests/sampling tests/test_examples.py tests/test_extending.py"
KERNEL_TESTS+=" tests/brdf_library/test_every_brdf.py tests/brdf_library/test_typed_formulas.py"
# Less the features that qemu lacks, of which it would warn in every process.
HASWELL="Haswell-noTSX,-pcid,-x2apic,-tsc-deadline,-invpcid"

unpack_python() {
    local apt="$folder/apt"
    rm -rf "$apt" "$root" "$installed"
    mkdir -p "$apt/lists/partial" "$apt/archives/partial" "$apt/empty" "$root"
    touch "$apt/status"
    # A state of its own, in which nothing is installed yet, so that apt fetches every dependency.
    cat >"$apt/config" <<END
APT::Architecture "amd64";
#clear APT::Architectures;
APT::Architectures { "amd64"; };
APT::Sandbox::User "$(id -un)";
Dir::State "$apt";
Dir::State::status "$apt/status";
Dir::Cache "$apt";
#clear APT::Update;
#clear DPkg;
END
    local options=(-qq -c "$apt/config")
    if [[ -n ${X86_SOURCES:-} ]]; then
        options+=(-o "Dir::Etc::SourceList=$(realpath "$X86_SOURCES")" -o "Dir::Etc::SourceParts=$apt/empty")
    fi
    apt-get "${options[@]}" update --error-on=any
    apt-get "${options[@]}" install --download-only --no-install-recommends python3 libstdc++6
    for package in "$apt"/archives/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    rm -rf "$apt"
    touch "$unpacked"
}

# Python takes this script for `sys.executable`, so the processes that tests start are emulated too.
write_launcher() {
    local loader
    loader=$(find "$root" -type f -name ld-linux-x86-64.so.2 -print -quit)
    local libraries="$root/lib/x86_64-linux-gnu:$root/usr/lib/x86_64-linux-gnu"
    local command=("$qemu" -cpu "${X86_CPU:-$HASWELL}" "$loader" --library-path "$libraries")
    command+=(--argv0 "$python" "$root/usr/bin/python3")
    printf '#!%s\nexec %s"$@"\n' "$BASH" "$(printf '%q ' "${command[@]}")" >"$python"
    chmod +x "$python"
}

list_requirements() {
    "$python" - "$project/pyproject.toml" <<'END'
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    project = tomllib.load(file)["project"]
print(*project["dependencies"], *project["optional-dependencies"]["test"], sep="\n")
END
}

install_wheels() {
    local version glibc_minor
    version=$("$python" -c 'import platform; print(platform.python_version())')
    glibc_minor=$("$python" -c 'import platform; print(platform.libc_ver()[1].split(".")[1])')
    local platforms=(--platform manylinux2014_x86_64)
    for minor in $(seq "$glibc_minor" -1 17); do
        platforms+=(--platform "manylinux_2_${minor}_x86_64")
    done
    local target="$root/usr/local/lib/python${version%.*}/dist-packages"
    rm -rf "$target" "$installed"
    python3 -m pip install --quiet --only-binary :all: --python-version "$version" "${platforms[@]}" \
        --target "$target" --requirement "$wanted"
    cp "$wanted" "$installed"
}

case ${1:-} in
    -h | --help) usage; exit 0 ;;
    "" | -*) usage >&2; exit 2 ;;
esac
if ! qemu=$(command -v qemu-x86_64-static || command -v qemu-x86_64); then
    echo "There is no qemu-x86_64-static; install the package qemu-user-static." >&2
    exit 2
fi

project=$(realpath "$(dirname "$0")/..")
folder=$(realpath --canonicalize-missing "$1")/raytracer-x86_64
shift
root="$folder/root"
python="$root/usr/bin/emulated-python"
unpacked="$folder/unpacked"
wanted="$folder/wanted.txt"
installed="$folder/installed.txt"
unset PYTHONHOME

[[ -e $unpacked ]] || unpack_python
write_launcher
list_requirements >"$wanted"
cmp --silent "$wanted" "$installed" || install_wheels

cd "$project"
export PYTHONPATH="$project"
export RAYTRACER_CACHE="$folder/kernels"
# Under qemu 7.2, numpy's own AVX2 loops sort wrongly and crash. Our kernels still use AVX2.
export NPY_DISABLE_CPU_FEATURES="X86_V3"
"$python" -c 'import platform, llvmlite.binding as llvm; print("Testing on", platform.machine(), llvm.get_host_cpu_name())'
# That test runs many others again, with a second compile of the renderer.
exec "$python" -m pytest -o "testpaths=$KERNEL_TESTS" -k "not tests_pass_in_debug_mode" "$@"
