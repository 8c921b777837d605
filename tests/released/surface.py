"""What a program can be written against, as plain values.

surface.json is this file's output for the release, commit 801e0c0. Never regenerate it from later code.
"""

import ast
import dataclasses
import inspect
import json
import pkgutil
import re
from functools import cache
from importlib import import_module
from pathlib import Path

import jupytext
import typer

import blmlib

ROOT = Path(blmlib.__file__).parent.parent


def parameters(function):
    """`name` or `name=default`, with `*` before those that are given by keyword."""
    signature = inspect.signature(function)
    listed = []
    for each in signature.parameters.values():
        if each.kind == each.KEYWORD_ONLY and not any(name.startswith("*") for name in listed):
            listed.append("*")
        text = str(each.replace(annotation=each.empty))
        listed.append(re.sub(r" at 0x\w+", "", text))
    return listed


@cache
def set_on_self(cls):
    targets = [node for node in ast.walk(ast.parse(inspect.getsource(cls))) if isinstance(node, ast.Attribute)]
    return {node.attr for node in targets if isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"}


def members(cls):
    """The parameters of the constructor and of each public method, and None for every other public attribute."""
    names = set(getattr(cls, "model_fields", ()))
    if dataclasses.is_dataclass(cls):
        names |= {field.name for field in dataclasses.fields(cls)}
    for base in cls.__mro__:
        if base.__module__.startswith("blmlib"):
            names |= set(vars(base)) | set_on_self(base)
    found = {}
    for name in sorted(name for name in names if not name.startswith(("_", "model_config", "model_post"))):
        member = getattr(cls, name, None)
        found[name] = parameters(member) if inspect.isfunction(member) or inspect.ismethod(member) else None
    if not hasattr(cls, "model_fields") and (inspect.isfunction(cls.__init__) or issubclass(cls, tuple)):
        found["()"] = parameters(cls)
    return found


def describe(value):
    if inspect.isclass(value) and value.__module__.startswith("blmlib"):
        return members(value)
    return parameters(value) if inspect.isfunction(inspect.unwrap(value)) else None


def defined_in(module):
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            stored = (each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
            yield from (each.id for each in stored if hasattr(module, each.id))


def library():
    found = {f"blmlib:{name}": describe(getattr(blmlib, name)) for name in blmlib.__all__}
    for _, path, _ in pkgutil.walk_packages(blmlib.__path__, "blmlib."):
        module = import_module(path)
        public = (name for name in defined_in(module) if not name.startswith("_"))
        found |= {f"{path}:{name}": describe(getattr(module, name)) for name in public}
    return found


def commands(group=None, prefix="blmlib"):
    """Each command's arguments and flags, with their defaults."""
    group, found = group or typer.main.get_command(import_module("blmlib.cli").app), {}
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            found |= commands(command, f"{prefix} {name}")
        else:
            found[f"{prefix} {name}"] = {each.opts[0]: str(each.default) for each in command.params}
    return found


def notebooks():
    """Each notebook's config class, parameters and imports from blmlib."""
    found = {}
    for path in sorted(ROOT.glob("notebooks/*.py")):
        content = jupytext.read(path)
        cells = [cell.source for cell in content.cells if "parameters" in cell.metadata.get("tags", [])]
        assignments = ast.parse("\n".join(cells)).body
        imports = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)]
        found[path.stem] = {
            "config": content.metadata.get("blmlib", {}).get("config"),
            "parameters": {each.targets[0].id: ast.literal_eval(each.value) for each in assignments},
            "imports": [ast.unparse(node) for node in imports if node.module.startswith("blmlib")],
        }
    return found


def data_sets():
    blm, clutrr = import_module("blmlib.blm.datasets"), import_module("blmlib.clutrr.datasets")
    return [*blm.known_names(), *clutrr.downloads()]


def api_page():
    return re.findall(r"\.\. auto\w+:: ([\w.]+)", (ROOT / "book/api.md").read_text("utf-8"))


if __name__ == "__main__":
    parts = {"library": library(), "commands": commands(), "notebooks": notebooks()}
    parts["names"] = {"data sets": data_sets(), "API page": api_page()}
    sections = [
        f'"{title}": {{\n' + ",\n".join(f' "{name}": {json.dumps(value)}' for name, value in part.items()) + "\n}"
        for title, part in parts.items()
    ]
    print("{\n" + ",\n".join(sections) + "\n}")
