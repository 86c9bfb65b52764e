//! template.yaml against what the function does.

use std::collections::BTreeSet;

use ngplan_sim::{Action, Service};
use serde_json::json;

use crate::support::{Account, Template};

/// What EKS requires of its caller, and Lambda of its role.
const NEEDED_BY_AWS: [&str; 7] = [
    "ec2:CreateTags",
    "ec2:DescribeLaunchTemplateVersions",
    "ec2:RunInstances",
    "iam:GetRole",
    "iam:PassRole",
    "logs:CreateLogStream",
    "logs:PutLogEvents",
];

fn permission(action: Action) -> String {
    match action.service() {
        Service::Lambda => format!("lambda:{action}Function"),
        service => format!("{service}:{action}"),
    }
}

#[test]
fn the_role_allows_the_calls_that_are_made_and_no_others() {
    let account = Account::with_function_timeout(4).starting_from(&Template::release(1));
    account.start_a_held_roll(&Template::release(2).with(json!({"Tags": {"other": "tag"}})));
    account.wait_for_leg(2);
    account.sim.world().release_rolls();
    account.wait_for_the_stack();

    let calls: Vec<_> = account.sim.world().requests().map(|it| it.action).collect();
    let signed = calls.into_iter().filter(|action| *action != Action::PutResponse);
    let needed: BTreeSet<String> = signed.map(permission).chain(NEEDED_BY_AWS.map(Into::into)).collect();

    let (_, policy) = include_str!("../../../template.yaml").split_once("PolicyName:").unwrap();
    let allowing = policy.split("- Sid:").filter(|statement| statement.contains("Effect: Allow"));
    let actions = allowing.map(|it| it.split_once("Action:").unwrap().1.split_once("Resource:").unwrap().0);
    let words = actions.flat_map(|actions| actions.split('#').next().unwrap().split_whitespace());
    assert_eq!(words.filter(|word| *word != "-").map(String::from).collect::<BTreeSet<_>>(), needed);
}
