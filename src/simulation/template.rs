//! A scenario as templates, and as the world that it starts from.

use std::time::Duration;

use fastrand::Rng;
use ngplan_sim::{Action, Deployment, LaunchTemplateSeed, PageSizes, Switches, Timing, World};
use serde_json::json;

use super::scenario::{CLUSTER, NEW_MINOR, OLD_MINOR, STACK, Scenario, Side, one_in, one_of, shared_template};

const FUNCTION: &str = "ngplan";

impl Scenario {
    pub fn template(&self, side: Side) -> String {
        self.template_with(side, self.command.is_custom_resource())
    }

    fn template_with(&self, side: Side, has_custom_resources: bool) -> String {
        let upgraded = side == Side::After && self.upgrades_control_plane && self.command.takes_stack_route();
        let cluster = json!({"Name": CLUSTER, "Version": if upgraded { NEW_MINOR } else { OLD_MINOR }});
        let mut resources = json!({"Cluster": {"Type": "AWS::EKS::Cluster", "Properties": cluster}});
        for group in &self.groups {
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
            properties["ClusterName"] = json!({"Ref": "Cluster"});
            properties["NodegroupName"] = json!(group.name);
            properties["NodeRole"] = json!("arn:aws:iam::111122223333:role/nodes");
            properties["Subnets"] = json!(["subnet-1"]);
            resources[&group.name] = json!({"Type": "AWS::EKS::Nodegroup", "Properties": properties});
            if let Some(data) = &group.launch_template {
                resources[format!("{}Template", group.name)] =
                    json!({"Type": "AWS::EC2::LaunchTemplate", "Properties": {"LaunchTemplateData": data.of(side)}});
            }
        }
        json!({"Resources": resources}).to_string()
    }

    /// The user's own deployment.
    pub fn deployment(&self, side: Side) -> Deployment {
        self.deployment_of(&self.template(side), side)
    }

    fn deployment_of(&self, template: &str, side: Side) -> Deployment {
        let tags = self.stack_tags.of(side).iter().map(|(key, value)| json!({"Key": key, "Value": value}));
        let deployment = Deployment::new(STACK, template).with("Tags", tags.collect());
        if self.disable_rollback { deployment.disable_rollback() } else { deployment }
    }

    pub fn world(&self, rng: &mut Rng) -> World {
        let mut world = World::new(Switches::from_seed(rng.u64(..)));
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
        world.add_launch_template(LaunchTemplateSeed::new("plain").id(shared_template(false)).versions(3));
        let images = ["ami-1", "ami-2", "ami-3"];
        world.add_launch_template(LaunchTemplateSeed::new("custom").id(shared_template(true)).custom_amis(&images));
        // A short timeout makes a roll take several legs.
        world.add_function(FUNCTION, Duration::from_secs(one_of(rng, [20, 40, 900])));
        world.deploy(&self.deployment_of(&self.template_with(Side::Before, false), Side::Before)).assert_succeeded();
        for group in &self.groups {
            world.autoscale(CLUSTER, &group.name, group.size);
            if one_in(rng, 3) {
                add_undeclared_values(&mut world, &group.name);
            }
        }
        world.settle();
        // No stale read reaches back into the setting up.
        world.advance_to(world.now() + Duration::from_secs(600));
        if self.upgrades_control_plane && !self.command.takes_stack_route() {
            world.start_cluster_upgrade(CLUSTER, NEW_MINOR).expect("the cluster is idle");
            world.settle();
        }
        world.clear_log();
        world
    }
}

/// What some other tool has put on a nodegroup, and has to stay there.
fn add_undeclared_values(world: &mut World, name: &str) {
    let tags = json!({"resourceArn": world.nodegroup(CLUSTER, name).arn, "tags": {"foreign": "x"}});
    world.call_as_someone_else(Action::TagResource, tags).expect("the nodegroup is idle");
    let config = json!({
        "labels": {"addOrUpdateLabels": {"foreign": "x"}},
        "taints": {"addOrUpdateTaints": [{"key": "foreign", "effect": "NO_SCHEDULE"}]},
    });
    world.start_update_as_someone_else(Action::UpdateNodegroupConfig, CLUSTER, name, config).expect("it is idle");
}
