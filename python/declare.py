"""Writes the public headers as ctypes declarations, the package's module `_c`.

    declare.py OUTPUT COMPILER [FLAG...]

The preprocessor gives the declarations. A program that is compiled from their names prints the
constants and the size of each struct, so the compiler has the last word on both.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HEADERS = sorted((Path(__file__).resolve().parent.parent / "libfmt/include/sceneblob").glob("*.h"))
INCLUDES = "".join(f"#include <sceneblob/{header.name}>\n" for header in HEADERS)
OURS = re.compile(r"sceneblob/\w+\.h$|CL/cl\.h$")
SCALARS = {"void": "None", "char": "c_char", "int": "c_int", "float": "c_float",
           "double": "c_double", "size_t": "c_size_t", "intptr_t": "c_ssize_t",
           "cl_int": "c_int32", "cl_uint": "c_uint32", "cl_ulong": "c_uint64",
           **{f"{sign}int{bits}_t": f"c_{sign}int{bits}" for sign in ("", "u")
              for bits in (8, 16, 32, 64)}}
PROBE = r"""
#include <stdio.h>
static void whole(const char *name, long long value) { printf("%s = %lld\n", name, value); }
static void wide(const char *name, unsigned long long value) { printf("%s = %llu\n", name, value); }
static void real(const char *name, double value) { printf("%s = float('%.17g')\n", name, value); }
#define SHOW(name) _Generic(name, float: real, double: real, unsigned long: wide, \
                            unsigned long long: wide, default: whole)(#name, name);
#define SHOW_VERSION puts("VERSION = '" SCB_VERSION "'");
#define SIZE(name) printf("assert sizeof(%s) == %zu\n", #name, sizeof(name));
"""


def preprocess(compiler: list[str]) -> tuple[str, list[str]]:
    """The code of our headers, and the names of their macros that are numbers."""
    text = subprocess.run([*compiler, "-E", "-dD", "-x", "c", "-"], input=INCLUDES, text=True,
                          stdout=subprocess.PIPE, check=True).stdout
    code, macros, is_ours = [], [], False
    for line in text.splitlines():
        if place := re.match(r'# \d+ "(.*)"', line):
            is_ours = bool(OURS.search(place[1]))
        elif is_ours and (macro := re.match(r"#define ((?:SCB|CL)_\w+) +(?:[-(\d]|SCB_|U?INT)",
                                            line)):
            macros.append(macro[1])
        elif is_ours and not line.startswith("#"):
            code.append(line)
    noise = r"__attribute__ *\(\((?:[^()]|\([^()]*\))*\)\)|\b(?:extern|const)\b"
    return " ".join(re.sub(noise, " ", " ".join(code)).split()), macros


class Declarations:
    def __init__(self, code: str) -> None:
        self.types = dict(SCALARS)
        self.constants: list[str] = []
        self.structs: list[str] = []
        self.lines: list[str] = []
        self.functions: list[str] = []
        for statement in re.findall(r"\s*((?:[^;{]|\{[^}]*\})+);", code):
            self.read(statement)

    def variable(self, text: str, is_parameter: bool = False) -> tuple[str, str]:
        """The name and the ctypes type of a member or a parameter."""
        match = re.fullmatch(r" ?(?:struct )?(unsigned char|\w+)([ *]*)(\w*) ?((?:\[[^]]+\])*) ?",
                             text)
        if not match:
            sys.exit(f"declare.py cannot read the declaration '{text}'")
        base, stars, name, sizes = match[1], match[2].count("*"), match[3], match[4]
        kind = ("c_char_p" if (base, stars) == ("char", 1) else "c_void_p" if stars
                else self.types[base])
        for size in reversed(re.findall(r"\[([^]]+)\]", sizes)):
            kind += " * ({})".format(re.sub(r"(?<=\d)U\b", "", size))
        return name, "c_void_p" if is_parameter and sizes else kind

    def parameters(self, text: str) -> str:
        # OpenCL spells its callbacks out.
        text = re.sub(r"\w+ ?\( ?\* ?\w+ ?\) ?\([^()]*\)", "void *callback", text)
        kinds = [self.variable(part, True)[1] for part in text.split(",") if part.strip() != "void"]
        return "".join(f"{kind}, " for kind in kinds)

    def read(self, statement: str) -> None:
        if match := re.fullmatch(r"enum \{(.*)\}", statement):
            self.constants += re.findall(r"(?:^|,) ?(\w+)", match[1])
        elif match := re.fullmatch(r"typedef struct (?:\w+ )?\{(.*); \} ?(\w+)", statement):
            members = [self.variable(member) for member in match[1].split(";")]
            fields = ", ".join(f"({name!r}, {kind})" for name, kind in members)
            self.lines.append(f"class {match[2]}(Struct):\n    __slots__ = ()\n"
                              f"    _fields_ = [{fields}]")
            self.types[match[2]] = match[2]
            self.structs.append(match[2])
        elif match := re.fullmatch(r"typedef (\w+) (\w+)\((.*)\)", statement):
            self.lines.append(f"{match[2]} = CFUNCTYPE({self.types[match[1]]}, "
                              f"{self.parameters(match[3])})")
        elif re.match(r"typedef char scb_layout_|(typedef )?struct \w+( \w+)?$|.*\bcl_image_desc\b",
                      statement):
            pass  # A layout check, an opaque type, or OpenCL's images.
        elif statement.startswith("typedef "):
            name, self.types[name] = self.variable(statement.removeprefix("typedef "))
        elif match := re.fullmatch(r"([^(]+)\((.*)\) ?", statement):
            self.read_function(match[1], match[2])
        else:
            sys.exit(f"declare.py cannot read the declaration '{statement}'")

    def read_function(self, head: str, parameters: str) -> None:
        name, result = self.variable(head)
        if result == "c_void_p" and head.split()[0] in self.structs:
            result = f"POINTER({head.split()[0]})"
        can_fail = bool(re.search(r"scb_error \*\w+$", parameters))
        self.functions.append(
            f"    {name!r}: lambda: ({result}, ({self.parameters(parameters)}), {can_fail}),")


def ask_compiler(compiler: list[str], constants: list[str], structs: list[str]) -> list[str]:
    calls = [*(f"SHOW({name})" for name in constants), *(f"SIZE({name})" for name in structs)]
    source = INCLUDES + PROBE + "int main(void) {\nSHOW_VERSION\n" + "\n".join(calls) + "\n}\n"
    with tempfile.TemporaryDirectory(dir=Path(sys.argv[1]).parent) as folder:
        subprocess.run([*compiler, "-w", "-x", "c", "-", "-o", f"{folder}/probe"], input=source,
                       text=True, check=True)
        return subprocess.check_output([f"{folder}/probe"], text=True).splitlines()


def main(output: str, *compiler: str) -> None:
    code, macros = preprocess(list(compiler))
    # Its one struct with a union, which the package does not use.
    found = Declarations(re.sub(r"typedef struct _cl_image_desc .*? cl_image_desc;", "", code))
    answers = ask_compiler(list(compiler), macros + found.constants, found.structs)
    constants, checks = answers[:-len(found.structs)], answers[-len(found.structs):]
    Path(output).write_text("\n".join([
        '"""Made from the headers by declare.py."""', "from ctypes import *",
        "class Struct(Structure):\n    __slots__ = ()",
        *constants, *found.lines, *checks,
        "# The result, the parameters, and whether the last of them is a scb_error.",
        "FUNCTIONS = {", *found.functions, "}", ""]))


if __name__ == "__main__":
    main(*sys.argv[1:])
