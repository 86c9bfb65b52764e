"""Usage: holds.py NGPLAN FOLDER... Makes holds in every template with a nodegroup, and checks what is written.

The old side is made up from the template, so that each nodegroup has a combined update. It is planned in both orders,
which hold a version and the labels. With the entries that a hold may edit cut out of both, the held template must have
the bytes of the original, and cfn-lint's decoder must find the held values in it and no other difference.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from common import decode, plan

NODEGROUP = "AWS::EKS::Nodegroup"
Keys = tuple[str, ...]


def compose(text: str) -> yaml.Node:
    return yaml.compose(text, Loader=yaml.CSafeLoader)


def as_json(node: yaml.Node) -> Any:
    """Unlike the decoder, this keeps the text of `1.30`, and takes repeated and odd keys."""
    if isinstance(node, yaml.MappingNode):
        value: Any = {str(as_json(key)): as_json(entry) for key, entry in node.value}
    elif isinstance(node, yaml.SequenceNode):
        value = [as_json(item) for item in node.value]
    elif node.tag.endswith((":bool", ":int", ":null")):
        value = yaml.safe_load(node.value)
    else:
        value = node.value
    if not node.tag.startswith("!"):
        return value
    name = node.tag[1:]
    return {name if name in ("Ref", "Condition") else f"Fn::{name}": value}


def old_side(template: dict[str, Any]) -> dict[str, Any]:
    for resource in template["Resources"].values():
        if resource.get("Type") != NODEGROUP:
            continue
        properties = resource["Properties"]
        properties["Labels"] = {"text": "yes", "flag": True, "number": 7}
        if "Version" in properties.get("LaunchTemplate", {}):
            properties["LaunchTemplate"]["Version"] = "77"
        else:
            properties["ReleaseVersion"] = "1.20.0-20200101"
    return template


def end_of(node: yaml.Node) -> int:
    """PyYAML ends a block collection at the next token, which is past any comments."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return node.end_mark.index
    last = node.value[-1]
    return end_of(last[1] if isinstance(node, yaml.MappingNode) else last)


def spans(node: yaml.Node, keys: Keys) -> Iterator[tuple[int, int]]:
    for key, value in node.value if isinstance(node, yaml.MappingNode) else []:
        if key.value == keys[0] and len(keys) == 1:
            yield key.start_mark.index, end_of(value)
        elif key.value == keys[0]:
            yield from spans(value, keys[1:])


def without(text: str, entries: list[Keys]) -> str:
    root = compose(text)
    for start, end in sorted((span for keys in entries for span in spans(root, keys)), reverse=True):
        before, after = text[:start], text[start + len(text[start:end].rstrip()) :]
        rest_of_line = re.match(r",?[ \t]*(#.*)?(\r?\n|\Z)", after)
        if rest_of_line and before.rstrip(" \t")[-1:] in ("", "\n"):
            text = before.rstrip(" \t") + after[rest_of_line.end() :]
        else:
            text = before + re.sub(r"\A, ?", "", after)
    # Cutting out a map's last entry leaves the comma before it.
    return re.sub(r", ?(?=\s*\})", "", text)


def take(tree: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        tree = tree.get(key, {})
    return tree.pop(keys[-1], None)


def listed(depends_on: Any) -> set[str]:
    return {depends_on} if isinstance(depends_on, str) else set(depends_on or [])


def check(text: str, held_text: str, holds: list[dict[str, Any]], old: dict[str, Any]) -> None:
    held_entries = [("Resources", it["logical_id"], "Properties", *it["property"].split(".")) for it in holds]
    orderings = sorted({("Resources", it["logical_id"], "DependsOn") for it in holds})
    marker = ("Metadata", "ngplan") if "Metadata" in old else ("Metadata",)
    edited = [*held_entries, *orderings, marker]
    assert without(held_text, edited) == without(text, edited), "a byte outside the edits has changed"

    written, held = decode(text), decode(held_text)
    if written is None:
        # The decoder refuses some templates that CloudFormation takes.
        written, held = as_json(compose(text)), as_json(compose(held_text))
    for keys in held_entries:
        take(written, keys)
        values = [json.dumps(take(tree, keys), sort_keys=True) for tree in (held, json.loads(json.dumps(old)))]
        assert values[0] == values[1], f"{keys} is held at {values[0]}, not at {values[1]}"
    for keys in orderings:
        assert listed(take(written, keys)) <= listed(take(held, keys)), f"{keys} has lost an item"
    assert take(held, marker), "there is no marker"
    assert json.dumps(held) == json.dumps(written), "the decoder sees another difference"


def hold(ngplan: str, text: str, order: str) -> int:
    """Returns the number of holds that were checked."""
    old = old_side(as_json(compose(text)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "new").write_bytes(text.encode())
        (folder / "old").write_text(json.dumps(old))
        arguments = ["new", "--from", "old", "--order", order, "--write-templates", "."]
        made = plan(ngplan, folder, *arguments)
        blockers = {finding["code"] for finding in made["findings"] if finding["severity"] == "error"}
        if blockers:
            made = plan(ngplan, folder, *arguments, *(f"--allow={code}" for code in blockers))
        for number, deployment in enumerate(made["deployments"], 1):
            if deployment["holds"]:
                [file] = folder.glob(f"{number}-new.*")
                check(text, file.read_bytes().decode(), deployment["holds"], old)
        return sum(len(deployment["holds"]) for deployment in made["deployments"])


def hold_in_both_orders(ngplan: str, text: str) -> int:
    return hold(ngplan, text, "config-first") + hold(ngplan, text, "version-first")


def unconditional(text: str) -> str:
    """For a template whose default parameters leave it without a nodegroup."""
    return without(text, [("Resources", name, "Condition") for name in as_json(compose(text))["Resources"]])


def templates(folders: list[str]) -> Iterator[tuple[Path, str]]:
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*")):
        if path.suffix not in (".json", ".yaml", ".yml", ".template") or not path.is_file():
            continue
        text = path.read_bytes().decode("utf-8-sig")
        tree = as_json(compose(text)) if NODEGROUP in text else None
        resources = tree.get("Resources") if isinstance(tree, dict) else None
        if isinstance(resources, dict) and any(it.get("Type") == NODEGROUP for it in resources.values()):
            yield path, text


def main(ngplan: str, folders: list[str]) -> int:
    files = holds = failures = 0
    for path, text in templates(folders):
        files += 1
        try:
            count = hold_in_both_orders(ngplan, text) or hold_in_both_orders(ngplan, unconditional(text))
            assert count, "nothing was held"
        except (AssertionError, RuntimeError) as error:
            failures += 1
            print(f"{path}: {error}")
            continue
        holds += count
    print(f"holds: {holds} in {files} templates, {failures} failed")
    return int(failures > 0 or not holds)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
