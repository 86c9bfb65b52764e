//! A scenario as templates, and as the world that it starts from.

use std::time::Duration;

use fastrand::Rng;
use ngplan_sim::{Action, Deployment, LaunchTemplateSeed, PageSizes, Switches, Timing, World};
use serde_json::json;

use super::app::{Layout, Stack};
use super::dice::{one_in, one_of};
use super::group::{NEW_MINOR, OLD_MINOR, shared_template};
use super::scenario::Scenario;
use super::sides::Side;
use crate::planning::next::direct::MOST_UPDATES_READ_AHEAD;

const FUNCTION: &str = "ngplan";
const CLUSTER_EXPORT: &str = "cluster-name";

impl Scenario {
    pub fn template(&self, stack: &Stack, side: Side) -> String {
        self.template_with(stack, side, self.command.is_custom_resource())
    }

    fn template_with(&self, stack: &Stack, side: Side, has_custom_resources: bool) -> String {
        let mut resources = json!({});
        let cluster_name = if stack.imports_cluster {
            json!({"Fn::ImportValue": CLUSTER_EXPORT})
        } else {
            let upgraded = side == Side::After && stack.upgrades_control_plane && self.command.takes_stack_route();
            let cluster = json!({"Name": stack.cluster, "Version": if upgraded { NEW_MINOR } else { OLD_MINOR }});
            resources["Cluster"] = json!({"Type": "AWS::EKS::Cluster", "Properties": cluster});
            json!({"Ref": "Cluster"})
        };
        for group in &stack.groups {
            let mut properties = group.properties.of(side).clone();
            if has_custom_resources {
                properties["ServiceToken"] =
                    json!(format!("arn:aws:lambda:eu-west-1:111122223333:function:{FUNCTION}"));
                properties["ClusterName"] = json!({"Fn::GetAtt": [group.name, "ClusterName"]});
                properties["NodegroupName"] = json!({"Fn::GetAtt": [group.name, "NodegroupName"]});
                properties["Order"] = json!(self.order);
                resources[format!("{}Update", group.name)] =
                    json!({"Type": "Custom::NodegroupUpdate", "Properties": properties});
            }
            if self.command.is_custom_resource() {
                // The native resource is frozen at its deployed values.
                properties = group.properties.before.clone();
                if let Some(template) = properties.get_mut("LaunchTemplate") {
                    template["Version"] = json!("1");
                }
            }
            properties["ClusterName"] = cluster_name.clone();
            properties["NodegroupName"] = json!(group.name);
            properties["NodeRole"] = json!("arn:aws:iam::111122223333:role/nodes");
            properties["Subnets"] = json!(["subnet-1"]);
            resources[&group.name] = json!({"Type": "AWS::EKS::Nodegroup", "Properties": properties});
            if let Some(data) = &group.launch_template {
                resources[format!("{}Template", group.name)] =
                    json!({"Type": "AWS::EC2::LaunchTemplate", "Properties": {"LaunchTemplateData": data.of(side)}});
            }
        }
        let mut template = json!({"Resources": resources});
        if self.layout == Layout::SharedCluster && !stack.imports_cluster {
            template["Outputs"] = json!({"ClusterName": {"Value": cluster_name, "Export": {"Name": CLUSTER_EXPORT}}});
        }
        template.to_string()
    }

    /// The user's own deployment.
    pub fn deployment(&self, stack: &Stack, side: Side) -> Deployment {
        self.deployment_of(stack, &self.template(stack, side), side)
    }

    fn deployment_of(&self, stack: &Stack, template: &str, side: Side) -> Deployment {
        let tags = self.stack_tags.of(side).iter().map(|(key, value)| json!({"Key": key, "Value": value}));
        let mut deployment = Deployment::new(stack.name, template).with("Tags", tags.collect());
        deployment.environment = Some(stack.environment.clone());
        if self.disable_rollback { deployment.disable_rollback() } else { deployment }
    }

    pub fn world(&self, switches: Switches, rng: &mut Rng) -> World {
        let mut world = World::new(switches);
        // Shorter than AWS takes, which spares idle polls, but with a roll still longer than any read lags.
        let mut between = |least: u64, most: u64| Duration::from_millis(rng.u64(least..=most));
        world.timing = Timing {
            roll: between(10_000, 20_000),
            roll_per_batch: between(0, 2000),
            config_update: between(200, 4000),
            cluster_update: between(5000, 20_000),
            change_set: between(100, 1000),
            resource: between(10, 1000),
            invocation_retry: between(1000, 20_000),
            ..Timing::realistic()
        };
        if one_in(rng, 10) {
            world.page_sizes = PageSizes::all(2);
        }
        add_shared_templates(&mut world);
        if self.layout == Layout::TwoRegions {
            world.within(&self.stacks[1].environment, add_shared_templates);
        }
        // A short timeout makes a roll take several legs.
        world.add_function(FUNCTION, Duration::from_secs(one_of(rng, [20, 40, 900])));
        for stack in &self.stacks {
            world.within(&stack.environment, |world| self.set_up(stack, world, rng));
        }
        if self.has_long_past {
            add_long_past(&mut world, &self.stacks[0]);
        }
        // No stale read reaches back into the setting up.
        world.advance_to(world.now() + Duration::from_secs(600));
        for stack in &self.stacks {
            if stack.upgrades_control_plane && !stack.imports_cluster && !self.command.takes_stack_route() {
                let upgrade = |world: &mut World| world.start_cluster_upgrade(stack.cluster, NEW_MINOR);
                world.within(&stack.environment, upgrade).expect("the cluster is idle");
                world.settle();
            }
        }
        world.clear_log();
        world
    }

    fn set_up(&self, stack: &Stack, world: &mut World, rng: &mut Rng) {
        let template = self.template_with(stack, Side::Before, false);
        world.deploy(&self.deployment_of(stack, &template, Side::Before)).assert_succeeded();
        for group in &stack.groups {
            world.autoscale(stack.cluster, &group.name, group.size);
            if one_in(rng, 3) {
                add_undeclared_values(world, stack.cluster, &group.name);
            }
        }
        world.settle();
    }
}

fn add_shared_templates(world: &mut World) {
    world.add_launch_template(LaunchTemplateSeed::new("plain").id(shared_template(false)).versions(3));
    let images = ["ami-1", "ami-2", "ami-3"];
    world.add_launch_template(LaunchTemplateSeed::new("custom").id(shared_template(true)).custom_amis(&images));
}

/// What some other tool has put on a nodegroup, and has to stay there.
fn add_undeclared_values(world: &mut World, cluster: &str, name: &str) {
    let tags = json!({"resourceArn": world.nodegroup(cluster, name).arn, "tags": {"foreign": "x"}});
    world.call_as_someone_else(Action::TagResource, tags).expect("the nodegroup is idle");
    let config = json!({
        "labels": {"addOrUpdateLabels": {"foreign": "x"}},
        "taints": {"addOrUpdateTaints": [{"key": "foreign", "effect": "NO_SCHEDULE"}]},
    });
    world.start_update_as_someone_else(Action::UpdateNodegroupConfig, cluster, name, config).expect("it is idle");
}

/// Adds a label and removes it again, so that the nodegroup ends as it began.
fn add_long_past(world: &mut World, stack: &Stack) {
    let edits = [json!({"addOrUpdateLabels": {"past": "a"}}), json!({"removeLabels": ["past"]})];
    for edit in edits.iter().cycle().take(MOST_UPDATES_READ_AHEAD + 2) {
        let (name, body) = (&stack.groups[0].name, json!({"labels": edit}));
        world
            .start_update_as_someone_else(Action::UpdateNodegroupConfig, stack.cluster, name, body)
            .expect("it is idle");
        world.settle();
    }
}
