use ngplan_sim::*;
use serde_json::{Map, Value};

use crate::change_sets::changes;

const TEMPLATE: &str = "
Resources:
  Role: {Type: AWS::IAM::Role}
  Workers:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: prod
      NodeRole: !GetAtt Role.Arn
      Subnets: [a, b]
      DiskSize: 20
      Labels: {spot: yes, tier: web}
";

fn edited(old: &str, new: &str) -> Deployment {
    assert!(TEMPLATE.contains(old));
    Deployment::new("Stack", &TEMPLATE.replace(old, new))
}

fn deployed(switches: Switches) -> World {
    let mut world = World::new(switches);
    world.add_cluster("prod", "1.33");
    world.deploy(&Deployment::new("Stack", TEMPLATE)).assert_succeeded();
    world
}

fn plain_view(switches: Switches, deployment: &Deployment) -> Map<String, Value> {
    let mut world = deployed(switches);
    let id = world.create_change_set("edit", deployment).unwrap();
    changes(&mut world, &id, false)
}

#[test]
fn a_respelling_is_a_modification_under_any_switches() {
    for (old, new, property, replacement) in [
        ("!GetAtt Role.Arn", "!GetAtt [Role, Arn]", "NodeRole", "True"),
        ("20", "'20'", "DiskSize", "True"),
        ("yes", "'true'", "Labels", "False"),
    ] {
        for seed in 0..16 {
            let change = &plain_view(Switches::from_seed(seed), &edited(old, new))["Workers"];
            assert_eq!(change["Replacement"], replacement, "{new}");
            assert_eq!(change["Details"][0]["Target"]["Name"], property);
            assert_eq!(change["Details"][0]["Evaluation"], "Static");
        }
    }
}

#[test]
fn layout_is_no_respelling() {
    for (old, new) in [
        ("!GetAtt Role.Arn", "{'Fn::GetAtt': Role.Arn} # the long form"),
        ("[a, b]", "\n        - \"a\"\n        - 'b'"),
        ("20", "!!int '20'"),
        ("{spot: yes, tier: web}", "{tier: web, spot: true}"),
    ] {
        assert_eq!(plain_view(Switches::default(), &edited(old, new)), Map::new(), "{new}");
    }
}

#[test]
fn another_expression_with_the_same_value_may_be_listed() {
    for (plain_view_lists_text_changes, replacement) in [(true, Some("True")), (false, None)] {
        let switches = Switches { plain_view_lists_text_changes, ..Switches::default() };
        let listed = plain_view(switches, &edited("prod", "!Sub prod"));
        assert_eq!(listed.get("Workers").and_then(|change| change["Replacement"].as_str()), replacement);
    }
}

#[test]
fn the_view_with_values_may_list_a_respelling_and_executing_it_replaces_nothing() {
    for values_view_lists_respellings in [true, false] {
        let mut world = deployed(Switches { values_view_lists_respellings, ..Switches::default() });
        let before = world.stack("Stack").resources["Workers"].physical_id.clone();
        let respelt = edited("!GetAtt Role.Arn", "!GetAtt [Role, Arn]");
        let id = world.create_change_set("edit", &respelt).unwrap();
        assert_eq!(changes(&mut world, &id, true).contains_key("Workers"), values_view_lists_respellings);
        let result = world.deploy(&respelt);
        assert!(result.executed && result.succeeded());
        assert_eq!(world.stack("Stack").resources["Workers"].physical_id, before);
    }
}
