"""Build hook: ship the migrations inside the wheel, as graphstore/_migrations."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ShipMigrations(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install finds the folder beside the package; a copy would shadow it.
        if version != "editable":
            build_data["force_include"]["migrations"] = "graphstore/_migrations"
