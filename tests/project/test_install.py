"""Uses an installed sceneblob from outside the checkout, as a user's project would.

It installs the current build, unless SCB_PREFIX names an installation.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import BUILD, MODULES, ROOT, run

CC = shlex.split(os.environ.get("CC", "cc"))
PYRAMID = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nv 0 0 1\nf 1 2 4\nf 2 3 4\nf 3 1 4\nf 1 3 2\n"


def make(*arguments):
    # The caller's own make passes its variables on, so the build folder is up to date.
    run("make", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments)


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if "SCB_PREFIX" in os.environ:
        return Path(os.environ["SCB_PREFIX"])
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    make("install", f"PREFIX={folder}")
    return folder


@pytest.fixture
def project(prefix, tmp_path):
    """A folder with a sample's source and a scene that the installed command converted."""
    shutil.copy(ROOT / "samples/depth.c", tmp_path)
    shutil.copy(ROOT / "tests/programs/import_files.c", tmp_path)
    (tmp_path / "pyramid.obj").write_text(PYRAMID)
    run(prefix / "bin/sceneblob", "convert", "pyramid.obj", "-o", "scene.sblob", cwd=tmp_path)
    return tmp_path


def pkg_config(prefix, *arguments, package="sceneblob"):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return shlex.split(run("pkg-config", *arguments, package, env=environment).stdout)


def assert_draws_pyramid(program, project):
    rows = run(program, "scene.sblob", cwd=project).stdout.splitlines()
    widths = [len(row.strip()) for row in rows]
    assert widths == sorted(widths) and widths[0] < 5 and widths[-1] > 60


def assert_imports(program, prefix, project, **options):
    """The file is one that needs a module, if the installation has that."""
    (project / "one.raw").write_text("0 0 0 1 0 0 0 1 0\n")
    has_assimp = (prefix / "lib" / MODULES.name / "assimp-helper").exists()
    source = "one.raw" if has_assimp else "pyramid.obj"
    (project / "link").unlink(missing_ok=True)
    (project / "link").symlink_to(prefix / "bin/sceneblob")
    run(project / "link", "convert", source, "-o", "a.sblob", cwd=project)
    run(program, "defaults", "b.sblob", source, cwd=project, **options)
    assert (project / "a.sblob").read_bytes() == (project / "b.sblob").read_bytes()


def test_modules_are_found_after_a_move(prefix, project):
    run(*CC, "import_files.c", "-o", "program",
        *pkg_config(prefix, "--cflags", "--libs", package="sceneblob-io"), cwd=project)
    moved = project / "moved"
    for name in "bin/sceneblob", "lib/libsceneblob*.so*", "lib/sceneblob-*":
        (moved / name).parent.mkdir(parents=True, exist_ok=True)
        run("cp", "-a", *prefix.glob(name), (moved / name).parent)
    environment = {"LD_LIBRARY_PATH": "moved/lib"}
    assert_imports(project / "program", moved, project, env=environment)
    shutil.rmtree(moved / "lib" / MODULES.name, ignore_errors=True)
    assert "libassimp-dev" in run(project / "program", "defaults", "b.sblob", "one.raw",
                                  cwd=project, env=environment, status=1).stdout


def test_importers_link_statically(prefix, project):
    flags = pkg_config(prefix, "--static", "--cflags", "--libs", package="sceneblob-io")
    run(*CC, "import_files.c", "-o", "program",
        *[re.sub("^-l(sceneblob.*)", r"-l:lib\1.a", flag) for flag in flags], cwd=project)
    assert bytes(prefix / "lib") + b"\0" in (project / "program").read_bytes()
    assert_imports(project / "program", prefix, project)


def test_sample_builds_through_pkg_config(prefix, project):
    run(*CC, "depth.c", "-o", "depth", *pkg_config(prefix, "--cflags", "--libs"),
        f"-Wl,-rpath,{prefix}/lib", cwd=project)
    assert "[libsceneblob.so.1]" in run("readelf", "-d", project / "depth").stdout
    assert_draws_pyramid(project / "depth", project)


def test_sample_links_statically(prefix, project):
    flags = pkg_config(prefix, "--static", "--cflags", "--libs")
    flags[flags.index("-lsceneblob")] = "-l:libsceneblob.a"
    run(*CC, "depth.c", "-o", "depth", *flags, cwd=project)
    assert_draws_pyramid(project / "depth", project)


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
def test_sample_builds_through_cmake(prefix, project):
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(depth C)
        find_package(sceneblob 1.0 REQUIRED)
        file(SIZE "${sceneblob_KERNEL_DIR}/sceneblob.cl" size)
        foreach(library sceneblob static)
            add_executable(with_${library} depth.c)
            target_link_libraries(with_${library} sceneblob::${library})
        endforeach()
        foreach(library io io_static)
            add_executable(with_${library} import_files.c)
            target_link_libraries(with_${library} sceneblob::${library})
        endforeach()
    """)
    run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
    run("cmake", "--build", "out", cwd=project)
    assert_draws_pyramid(project / "out/with_sceneblob", project)
    assert_draws_pyramid(project / "out/with_static", project)
    assert_imports(project / "out/with_io", prefix, project)
    assert_imports(project / "out/with_io_static", prefix, project)


def defined_names(library):
    listing = run("nm", "-D" if library.suffix == ".so" else "-g", "--defined-only", "-j", library)
    return {name for name in listing.stdout.split() if not name.endswith(".o:")}


def test_shared_libraries_export_the_headers_functions_and_no_more(prefix):
    core, io = (defined_names(prefix / f"lib/libsceneblob{end}.so") for end in ("", "-io"))
    headers = "".join(path.read_text() for path in (prefix / "include/sceneblob").iterdir())
    assert core | io == set(re.findall(r"^SCB_API [^(;]*?\b(scb_\w+)\(", headers, re.MULTILINE))
    assert "scb_import" in io and not core & io
    needed = run("readelf", "-d", prefix / "lib/libsceneblob.so").stdout
    assert not re.search("png|jpeg|jansson|assimp|draco|stdc", needed)
    needed = run("readelf", "-d", prefix / "lib/libsceneblob-io.so").stdout
    assert not re.search("jansson|assimp|draco|meshopt|stdc", needed)


def test_static_libraries_define_only_prefixed_names(prefix):
    core, io = (defined_names(prefix / f"lib/libsceneblob{end}.a") for end in ("", "-io"))
    assert [name for name in core if not name.startswith("scb_")] == []
    assert io == defined_names(prefix / "lib/libsceneblob-io.so") | {"scb_library_folder"}


def test_private_records_are_not_installed_as_headers(prefix):
    private = {path.name for path in (ROOT / "kernels/records").iterdir()}
    public = {path.name for path in (ROOT / "libfmt/include/sceneblob").iterdir()}
    assert not (private - public) & set(files_under(prefix / "include/sceneblob"))


@pytest.mark.parametrize("language, standard", [("c", "c11"), ("c++", "c++11")])
def test_each_header_compiles_alone(prefix, language, standard):
    run(*CC, "-x", language, f"-std={standard}", "-fsyntax-only", "-Wall", "-Wextra", "-Werror",
        "-pedantic", *pkg_config(prefix, "--cflags"),
        *(prefix / "include/sceneblob").iterdir())


def test_kernel_files_are_installed(prefix):
    folder = Path(" ".join(pkg_config(prefix, "--variable=kerneldir")))
    assert files_under(folder) == files_under(ROOT / "kernels")


def test_manual_page_has_every_option(prefix):
    command = prefix / "bin/sceneblob"
    page = (prefix / "share/man/man1/sceneblob.1").read_text().replace("\\-", "-")
    sections = dict(section.split("\n", 1) for section in page.split("\n.SS ")[1:])
    assert {"convert", "dump", "validate", "trace", "render", "export", "devices"} <= set(sections)
    for name, text in sections.items():
        options = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", run(command, name, "--help").stdout, re.M)
        assert options == re.findall(r"^\.TP\n\.B (?:-\w, )?(--[\w-]+)", text, re.M)


@pytest.mark.skipif("SCB_PREFIX" in os.environ, reason="needs the build")
def test_staged_install_and_uninstall(tmp_path):
    places = [f"DESTDIR={tmp_path}", "PREFIX=/opt/scb", "LIBDIR=/opt/scb/lib64"]
    (tmp_path / "opt/scb/bin").mkdir(parents=True)
    (tmp_path / "opt/scb/bin/other").touch()
    make("install", *places)
    settings = (tmp_path / "opt/scb/lib64/pkgconfig/sceneblob.pc").read_text()
    assert "libdir=/opt/scb/lib64\n" in settings and str(tmp_path) not in settings
    make("uninstall", *places)
    assert files_under(tmp_path) == ["opt/scb/bin/other"]
