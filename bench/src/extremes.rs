//! Templates that nobody would write, on which any quadratic work in a plan would take many seconds.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::Result;
use crate::fleet::Pair;
use crate::measure::{Cost, costs_with_exit, output_with_exit};
use crate::offline::plan;

const PROPERTIES: usize = 20_000;
const RESOURCES: usize = 500;
const BLOCKED: i32 = 3;

struct Case {
    name: &'static str,
    before: Value,
    after: Value,
    exit: i32,
    /// A plan that is quick but does not say this does not count.
    says: &'static str,
}

pub fn measure(ngplan: &Path, scratch: &Path) -> Result<()> {
    let (old, new) = ("1.33.3-20250821", "1.33.5-20251029");
    let cases = [
        Case {
            name: "20,000 unknown properties that stay",
            before: unknown_properties(old, "a"),
            after: unknown_properties(new, "a"),
            exit: 0,
            says: "version update",
        },
        Case {
            name: "20,000 unknown properties that change",
            before: unknown_properties(old, "a"),
            after: unknown_properties(new, "b"),
            exit: 0,
            says: "combined update",
        },
        Case {
            name: "500 resources that all depend on each other",
            before: tangle("a"),
            after: tangle("b"),
            exit: BLOCKED,
            says: "resource-cycle",
        },
    ];
    let pair = Pair { before: scratch.join("before.json"), after: scratch.join("after.json") };
    println!("| Input | {} |\n|---|---|---|---|---|", Cost::COLUMNS);
    for Case { name, before, after, exit, says } in cases {
        std::fs::write(&pair.before, before.to_string())?;
        std::fs::write(&pair.after, after.to_string())?;
        if !output_with_exit(&mut plan(ngplan, &pair), exit)?.contains(says) {
            return Err(format!("the plan of {name} does not say `{says}`").into());
        }
        let [cost] = costs_with_exit(7, [(plan(ngplan, &pair), 1)], exit)?;
        println!("| {name} | {cost} |");
    }
    Ok(())
}

fn unknown_properties(release: &str, value: &str) -> Value {
    let mut properties = json!({ "ClusterName": "c", "NodeRole": "r", "Subnets": ["s"], "ReleaseVersion": release });
    for number in 0..PROPERTIES {
        properties[format!("P{number}")] = value.into();
    }
    json!({ "Resources": { "Workers": { "Type": "AWS::EKS::Nodegroup", "Properties": properties } } })
}

fn tangle(display_name: &str) -> Value {
    let ids: Vec<String> = (0..RESOURCES).map(|number| format!("R{number}")).collect();
    let mut resources = Map::new();
    for id in &ids {
        let others: Vec<&String> = ids.iter().filter(|other| *other != id).collect();
        let properties = json!({ "DisplayName": display_name });
        resources
            .insert(id.clone(), json!({ "Type": "AWS::SNS::Topic", "DependsOn": others, "Properties": properties }));
    }
    json!({ "Resources": resources })
}
