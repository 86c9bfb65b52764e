#!/usr/bin/env python3
"""Rewrites src/model/template/create_only.txt from AWS's resource schemas, which cfn-lint ships.

    python3 -m venv /tmp/venv && /tmp/venv/bin/pip install --upgrade cfn-lint
    /tmp/venv/bin/python scripts/create_only.py
"""

import json
from collections import defaultdict
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

TABLE = Path(__file__).resolve().parent.parent / "src/model/template/create_only.txt"

HEADER = """\
# What replaces a resource of each type. scripts/create_only.py generates this file: do not edit it.
# Source: AWS's CloudFormation resource schemas of {date}, as cfn-lint {version} ships them.
# cfn-lint is copyright Amazon.com, Inc. or its affiliates, under the MIT No Attribution licence.
#
# A line is a type and its create-only properties. `*` is any item of a list, and `?` marks a property whose change
# replaces the resource only sometimes.
"""

# A custom resource's own code decides whether it is replaced, whatever the schema says.
LEFT_OUT = {"AWS::CloudFormation::CustomResource"}


def schemas_by_type(folder: Path) -> dict[str, list[Schema]]:
    """Every variant that some region has of each type's schema."""
    files: dict[str, set[str]] = defaultdict(set)
    for region in (folder / "providers").glob("*.json"):
        # SAM's types become other resources before CloudFormation sees them.
        if region.stem == "sam":
            continue
        for type_name, file in json.loads(region.read_bytes()).items():
            files[type_name].add(file)
    return {
        type_name: [json.loads((folder / "resources" / f"{name}.json").read_bytes()) for name in names]
        for type_name, names in files.items()
        if type_name not in LEFT_OUT
    }


def paths(schema: Schema, key: str) -> set[str]:
    """The pointers under `key`, with `/properties/A/B` as `A.B`."""
    return {pointer.removeprefix("/properties/").replace("/", ".") for pointer in schema.get(key, [])}


def may_replace(schema: Schema) -> set[str]:
    found = paths(schema, "createOnlyProperties") | paths(schema, "conditionalCreateOnlyProperties")
    # A type with no update handler has no way to change any property in place.
    if "handlers" in schema and "update" not in schema["handlers"]:
        found |= set(schema["properties"]) - paths(schema, "readOnlyProperties")
    return found


def is_inside(path: str, others: set[str]) -> bool:
    return any(path.startswith(other + ".") for other in others)


def line(type_name: str, variants: list[Schema]) -> str:
    # ngplan may not know the region, so a property is certain to replace only if it does so in all of them.
    always = set.intersection(*(paths(schema, "createOnlyProperties") for schema in variants))
    sometimes = set.union(*(may_replace(schema) for schema in variants)) - always
    words = [type_name]
    words += sorted(path for path in always if not is_inside(path, always))
    words += sorted("?" + path for path in sometimes if not is_inside(path, always | sometimes))
    return " ".join(words) + "\n"


def main() -> None:
    package = distribution("cfn-lint")
    folder = Path(str(package.locate_file("cfnlint/data/schemas")))
    date = json.loads((folder / "version.json").read_bytes())["schema_date"][:10]
    lines = [line(type_name, variants) for type_name, variants in sorted(schemas_by_type(folder).items())]
    TABLE.write_text(HEADER.format(date=date, version=package.version) + "".join(lines), newline="\n")
    print(f"{TABLE}: {len(lines)} types")


if __name__ == "__main__":
    main()
