"""A table of named components, built in or added by a plugin."""

import pkgutil
from dataclasses import dataclass, field
from importlib import import_module

from twinexp.errors import InputError, format_suggestion


@dataclass
class Registry[Entry]:
    """The entries that modules register on import. Those under `packages` are built in.

    Built-in modules are imported on the first lookup, so adding one needs no other edit.
    """

    kind: str
    packages: tuple[str, ...]
    entries: dict[str, Entry] = field(default_factory=dict)
    _built_in_names: set[str] = field(default_factory=set)
    _is_loaded: bool = False

    def add_entry(self, name: str, entry: Entry, module_name: str) -> None:
        """Register `entry`, which the module `module_name` defines. A plugin cannot replace a built-in."""
        if module_name.startswith(tuple(f"{package}." for package in self.packages)):
            self._built_in_names.add(name)
        elif name in self.list_names() and name in self._built_in_names:
            raise InputError(f"'{name}' is a built-in {self.kind}. Give yours another name.")
        self.entries[name] = entry

    def list_names(self) -> list[str]:
        """Return every registered name, sorted."""
        if not self._is_loaded:
            for package in self.packages:
                for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
                    import_module(module.name)
            self._is_loaded = True
        return sorted(self.entries)

    def get_entry(self, name: str) -> Entry:
        """Return the entry called `name`, or raise InputError with the nearest valid name."""
        if name not in self.list_names():
            raise InputError(f"Unknown {self.kind} '{name}'. {format_suggestion(name, self.list_names())}")
        return self.entries[name]
