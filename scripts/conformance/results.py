"""What the experiments showed."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

Value = bool | int | str


@dataclass
class Results:
    # Names and values are those of tests/sim/src/switches.rs.
    switches: dict[str, Value] = field(default_factory=dict)
    # Answers for which the simulator has no switch.
    facts: dict[str, Value] = field(default_factory=dict)
    # Why an experiment did not reach its end, by its name.
    inconclusive: dict[str, str] = field(default_factory=dict)

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    def as_text(self) -> str:
        lines = section("The simulator's switches, as shown", self.switches)
        lines += section("Other answers", self.facts)
        lines += section("Inconclusive", self.inconclusive)
        return "\n".join(lines)


def section(heading: str, answers: Mapping[str, Value]) -> list[str]:
    if not answers:
        return []
    return ["", f"{heading}:", *(f"  {name}={spelt(value)}" for name, value in answers.items())]


def spelt(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)
