"""Loads the kit. Python imports this module before the app, because rcf puts its folder first in PYTHONPATH."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def load_kit() -> None:
    import rcf_link

    if rcf_link.settings["loadOnly"]:
        rcf_link.note("loaded")
        os._exit(0)

    import rcf_body
    import rcf_guard

    rcf_guard.install()
    rcf_body.install()
    sys.path.append(rcf_link.settings["kit"])
    importlib.import_module("rcf_stack")


def load_hidden_sitecustomize() -> None:
    others = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


try:
    load_kit()
except BaseException as error:
    # Python would print the error and run the app without the kit.
    os.write(2, f"rcf: the kit did not load: {error!r}\n".encode())
    os._exit(70)
load_hidden_sitecustomize()
