//! What stacks and Lambda's queue hold from earlier releases. A fixture is never edited: a new format gets a new one.

use ngplan_sim::{LaunchTemplateSeed, NodegroupSeed};
use serde_json::{Value, json};

use crate::support::Account;

fn stored_event() -> Value {
    serde_json::from_str(include_str!("../fixtures/update-event.json")).unwrap()
}

fn account() -> Account {
    let account = Account::new();
    let id = account.sim.world().add_launch_template(LaunchTemplateSeed::new("workers").versions(3));
    account.sim.world().add_nodegroup(NodegroupSeed::new("prod", "workers").launch_template(&id, 1));
    account
}

#[test]
fn a_stored_resource_is_updated_under_its_id() {
    let account = account();
    let request = account.ask(stored_event());
    assert_eq!(request.verdict(), Some(Ok(())));
    assert_eq!(request.responses[0].body["PhysicalResourceId"], "ngplan-3f6c1d0a9b7e4c52");
    assert_eq!(request.responses[0].body["Data"]["LaunchTemplateVersion"], "3");
    assert_eq!(account.sim.world().nodegroup("prod", "workers").settings.taints[0].key, "dedicated");
}

#[test]
fn a_continuation_of_format_1_is_followed() {
    let mut event = stored_event();
    event["NgplanContinuation"] = serde_json::from_str(include_str!("../fixtures/continuation-1.json")).unwrap();
    assert_eq!(account().ask(event).responses[0].body["Data"]["LaunchTemplateVersion"], "2");
}

#[test]
fn a_continuation_of_a_later_format_is_answered() {
    let (account, mut event) = (account(), stored_event());
    event["NgplanContinuation"] = json!({"format": 99});
    assert!(account.ask(event).verdict().unwrap().unwrap_err().contains("its format is 99"));
    assert_eq!(account.eks_writes(), []);
}
