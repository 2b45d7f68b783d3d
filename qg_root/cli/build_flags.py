"""`qg-root config`: where the C++ library is, for builds and macros."""

import shlex
import subprocess
import sys
from importlib.resources import files

import qg_root
from qg_root.native import has_root, prefix, require_root
from qg_root.schema.errors import UserError


def _root_config(flag: str) -> str:
    try:
        return subprocess.check_output(["root-config", flag], text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        raise UserError(
            "root-config is not on the PATH; set up ROOT, or get it with "
            "`conda install -c conda-forge root_base`"
        ) from None


def build_flag(name: str) -> str:
    include, lib = prefix() / "include", prefix() / "lib"
    match name:
        case "cflags" if not has_root():
            return f"-I{include} -std=c++17"
        case "libs" if not has_root():
            return f"-L{lib} -Wl,-rpath,{lib} -lqg_core"
        case "cflags":
            return f"-I{include} {_root_config('--cflags')}"
        case "libs":
            own = f"-L{lib} -Wl,-rpath,{lib} -lqg_root -lqg_core"
            return f"{own} {_root_config('--libs')} -lRooFitCore -lRooFit"
        case "env":
            loader = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
            paths = {"ROOT_INCLUDE_PATH": include, loader: lib}
            return "export " + " ".join(
                f'{key}={shlex.quote(str(path))}"${{{key}:+:${key}}}"'
                for key, path in paths.items()
            )
        case "macros":
            require_root("each macro")
        case "schemas":
            return str(files("qg_root.schema") / "json")
        case "version":
            return str(qg_root.__version__)
    folders = {"prefix": prefix(), "incdir": include, "libdir": lib}
    return str(folders.get(name, prefix() / "share" / "qg_root" / "macros"))
