"""Usage: spellings.py NGPLAN. Checks that ngplan reads each spelling, in each position, as cfn-lint's decoder does.

Each template is planned against the JSON that the decoder makes of it, and must show no change. It is then planned
against the same template with another value, and must show one, which proves that the position is evaluated.

A float keeps its text in ngplan, so that 1.30 is not 1.3. Only floats that Python prints unchanged are listed.
"""

import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import decode, plan

WORDS = ["true", "false", "yes", "no", "on", "off"]
SPELLINGS = [
    *(spell(word) for word in WORDS for spell in (str.lower, str.title, str.upper)),
    *"yEs tRUE y N 'yes' \"On\" 'True' nil NuLL".split(),
    *"0 -0 7 +7 -7 010 08 0o17 0x1F 0X1F 0b101 1_000 _1 12:30 12:60 1:2:3 '010' 123456789012345678901234".split(),
    *"1.5 -0.25 1e3 1.0e3 1.2.3 1.33.5-20251029 2012-10-17 - -- -a . / a:b a#b it's é 東京".split(),
    *["!!str yes", "!!str 010", "!!int '5'", "!!int 0x10", "!!bool 'yes'", "!!float '1.5'", "&anchor on"],
    *["a b", "'it''s'", r'"\x41\u00e9\t\/\_"', "'a, -]'", '"a"#tight\n          ', "a\n          b"],
    *["|\n          a\n\n          b", "|-\n          yes", "|+\n          a\n", ">\n          a\n          b"],
]
NULLS = ["", "~", "null", "Null", "NULL", "!!null ''"]


@dataclass
class Position:
    """`@` stands for the spelling, and `%` for the decoder's reading of it as a JSON string."""

    properties: str
    sections: str = ""
    resources: str = ""


def label(value: str, sections: str = "") -> Position:
    return Position(f"Labels:\n        k: {value}", sections)


POSITIONS = {
    "label": label("@"),
    "label in braces": Position("Labels: {k: @}"),
    "label key": Position("Labels:\n        @: v"),
    "taint": Position("Taints:\n      - Key: k\n        Effect: NO_SCHEDULE\n        Value: @"),
    "tag list": Position("Tags: [{Key: k, Value: @}]"),
    "default": label("!Ref P", "Parameters:\n  P:\n    Type: String\n    Default: @"),
    "list default": label("!Join [+, !Ref P]", "Parameters: {P: {Type: CommaDelimitedList, Default: [a, @]}}"),
    "mapping value": label("!FindInMap [M, a, b]", "Mappings:\n  M:\n    a:\n      b: @"),
    "mapping key": label("!FindInMap [M, %, b, {DefaultValue: d}]", "Mappings: {M: {@: {b: c}}}"),
    "lookup key": label("!FindInMap [M, @, b, {DefaultValue: d}]", "Mappings: {M: {%: {b: c}}}"),
    "lookup default": label("!FindInMap [M, x, b, {DefaultValue: @}]", "Mappings: {M: {a: {b: c}}}"),
    "equals": label("!If [C, a, b]", "Conditions: {C: !Equals [@, %]}"),
    "default in a condition": label(
        "!If [C, a, b]", "Parameters: {P: {Type: String, Default: @}}\nConditions: {C: !Equals [!Ref P, %]}"
    ),
    "branch": label("!If [C, @, b]", "Conditions: {C: !Equals [a, a]}"),
    "join item": label("!Join [-, [a, @]]"),
    "join separator": label("!Join [@, [a, b]]"),
    "select": label("!Select [1, [a, @]]"),
    "split": label("!Select [0, !Split [;, @]]"),
    "sub variable": label("!Sub ['<${V}>', {V: @}]"),
    "after a tag": label("!Sub @"),
    "base64": label("{'Fn::Base64': @}"),
    "json string": label("!ToJsonString {b: @, a: [@]}"),
    "json string key": label("!ToJsonString {@: 1, a: 2}"),
    "loop": Position("Labels: {'Fn::ForEach::L': [I, [@], {k: '<${I}>'}]}"),
    "launch template": Position(
        "LaunchTemplate: {Id: !Ref T, Version: !GetAtt T.LatestVersionNumber}",
        resources="  T:\n    Type: AWS::EC2::LaunchTemplate\n    Properties:\n"
        "      LaunchTemplateData:\n        KeyName: @\n",
    ),
}


def template(position: Position, spelling: str, reading: str) -> str:
    text = (
        f"Transform: AWS::LanguageExtensions\n{position.sections}\nResources:\n{position.resources}"
        f"  N:\n    Type: AWS::EKS::Nodegroup\n    Properties:\n      {position.properties}\n"
    )
    return text.replace("%", json.dumps(reading)).replace("@", spelling)


def reading_of(spelling: str) -> str:
    value = decode(f"k: [{spelling}]\n" if spelling == "-" else f"k: {spelling}\n")["k"]
    value = value[0] if isinstance(value, list) else value
    return value if isinstance(value, str) else json.dumps(value)


def write_cases(folder: Path) -> dict[str, str]:
    """Writes one stack for each case that the decoder takes, and says what each stack's name stands for."""
    pairs = [(name, spelling) for name in POSITIONS for spelling in SPELLINGS]
    pairs += [(name, null) for name in ("label", "taint", "json string") for null in NULLS]
    cases = {}
    for name, spelling in pairs:
        position, reading = POSITIONS[name], reading_of(spelling)
        text = template(position, spelling, reading)
        decoded = decode(text)
        if decoded is None:
            continue
        stack = f"S{len(cases)}"
        cases[stack] = f"{spelling!r} as {name}"
        sides = {"written": text, "decoded": json.dumps(decoded), "other": template(position, "other", reading)}
        for side, content in sides.items():
            (folder / side).mkdir(exist_ok=True)
            (folder / side / f"{stack}.yaml").write_text(content, encoding="utf-8")
    return cases


def unchanged_stacks(ngplan: str, folder: Path, old_side: str) -> set[str]:
    nodegroups = plan(ngplan, folder, "written", "--from", old_side)["nodegroups"]
    return {it["stack"] for it in nodegroups if it["classification"] == "none" and it["certain"]}


def main(ngplan: str) -> int:
    with tempfile.TemporaryDirectory() as name:
        cases = write_cases(Path(name))
        misread = cases.keys() - unchanged_stacks(ngplan, Path(name), "decoded")
        unread = unchanged_stacks(ngplan, Path(name), "other")
    for stack in sorted(misread):
        print(f"{cases[stack]} is not read as the decoder reads it")
    for stack in sorted(unread):
        print(f"{cases[stack]} is not told from another value")
    print(f"spellings: {len(cases)} cases, {len(misread | unread)} failed")
    return int(bool(misread or unread or not cases))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
