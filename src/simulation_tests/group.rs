//! A random, valid change to one nodegroup.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::command::Command;
use super::dice::{one_in, one_of};
use super::sides::{Side, Sides};

pub const OLD_MINOR: &str = "1.32";
pub const NEW_MINOR: &str = "1.33";

#[derive(Clone, Debug)]
pub struct Group {
    /// Its logical id too.
    pub name: String,
    /// The updatable properties, in CloudFormation's shape.
    pub properties: Sides<Json>,
    /// The data of a launch template in the stack, whose latest version the nodegroup follows.
    pub launch_template: Option<Sides<Json>>,
    /// The live size at the start, which the change does not cut into unasked.
    pub size: i64,
}

impl Group {
    pub fn random(name: String, command: Command, upgrades_control_plane: bool, rng: &mut Rng) -> Self {
        let mut group =
            Self { name, properties: Sides { before: json!({}), after: json!({}) }, launch_template: None, size: 0 };
        let (stays, custom_ami) = (one_in(rng, 8), one_in(rng, 5));
        let mut draw = |key: &str, value: &dyn Fn(&mut Rng) -> Json| {
            let changes = !stays && one_in(rng, 3);
            group.declare(key, Sides::draw(changes, || value(rng)));
        };
        draw("Labels", &|rng| json!(some_of(rng, ["tier", "team", "zone"])));
        draw("Tags", &|rng| json!(some_of(rng, ["owner", "build", "release"])));
        draw("Taints", &taints);
        draw("UpdateConfig", &update_config);
        draw("NodeRepairConfig", &node_repair_config);
        draw("ForceUpdateEnabled", &|rng| one_of(rng, [Json::Null, Json::Null, json!(false), json!(true)]));
        if !custom_ami {
            draw("WarmPoolConfig", &warm_pool_config);
        }
        let resizes = !stays && one_in(rng, 2);
        group.draw_sizes(resizes, command, rng);
        group.draw_software(stays, custom_ami, command, upgrades_control_plane, rng);
        group
    }

    fn declare(&mut self, key: &str, Sides { before, after }: Sides<Json>) {
        for (properties, value) in [(&mut self.properties.before, before), (&mut self.properties.after, after)] {
            if ![Json::Null, json!({}), json!([])].contains(&value) {
                properties[key] = value;
            }
        }
    }

    fn draw_sizes(&mut self, changes: bool, command: Command, rng: &mut Rng) {
        let (size, declares_size) = (rng.i64(2..=6), rng.bool());
        let around = |size: i64, rng: &mut Rng| {
            let mut sizes = json!({"MinSize": rng.i64(0..=size), "MaxSize": size.max(3) + rng.i64(0..=5)});
            if declares_size {
                sizes["DesiredSize"] = size.into();
            }
            sizes
        };
        // A direct call lifts the live size to a new minimum, which CloudFormation does not.
        let lift = if command.takes_stack_route() { 0 } else { rng.i64(0..=3) };
        let lowered = if command == Command::CustomCreate { size } else { size - 1 };
        let next = if declares_size { one_of(rng, [size, size, lowered, size + 2, size + 6]) } else { size + lift };
        let before = around(size, rng);
        let after = if changes { around(next, rng) } else { before.clone() };
        self.size = size;
        self.declare("ScalingConfig", Sides { before, after });
    }

    fn draw_software(
        &mut self,
        stays: bool,
        custom_ami: bool,
        command: Command,
        upgrades_control_plane: bool,
        rng: &mut Rng,
    ) {
        if custom_ami || !one_in(rng, 3) {
            let next = if stays || one_in(rng, 3) { 1 } else { rng.u32(2..=3) };
            // Only a deployment makes a launch template version. Else the change is between those that exist.
            if command.deploys() && !one_in(rng, 4) {
                let id = format!("{}Template", self.name);
                let latest = json!({"Id": {"Ref": id}, "Version": {"Fn::GetAtt": [id, "LatestVersionNumber"]}});
                self.declare("LaunchTemplate", Sides { before: latest.clone(), after: latest });
                let data = |revision| launch_template_data(revision, custom_ami);
                self.launch_template = Some(Sides { before: data(1), after: data(next) });
            } else {
                let numbered =
                    |version: u32| json!({"Id": shared_template(custom_ami), "Version": version.to_string()});
                self.declare("LaunchTemplate", Sides { before: numbered(1), after: numbered(next) });
            }
        }
        if custom_ami {
            return;
        }
        let pins_minor = rng.bool();
        let minor = if pins_minor && !stays && upgrades_control_plane { NEW_MINOR } else { OLD_MINOR };
        if pins_minor {
            self.declare("Version", Sides { before: json!(OLD_MINOR), after: json!(minor) });
        }
        if rng.bool() {
            let release = |minor: &str, patch: u32| json!(format!("{minor}.{patch}-2025060{patch}"));
            let patch = if stays { 1 } else { rng.u32(1..=2) };
            self.declare("ReleaseVersion", Sides { before: release(OLD_MINOR, 1), after: release(minor, patch) });
        }
    }

    pub fn keep_versions_and_sizes(&mut self) {
        for key in ["Version", "ReleaseVersion", "LaunchTemplate", "ScalingConfig"] {
            if let Some(value) = self.properties.before.get(key) {
                self.properties.after[key] = value.clone();
            }
        }
    }

    pub fn declared_size(&self, side: Side) -> Option<i64> {
        self.properties.of(side)["ScalingConfig"]["DesiredSize"].as_i64()
    }
}

/// The id of a launch template outside the stack, with three versions.
pub fn shared_template(custom_ami: bool) -> &'static str {
    if custom_ami { "lt-0aaaaaaaaaaaaaaaa" } else { "lt-0bbbbbbbbbbbbbbbb" }
}

fn launch_template_data(revision: u32, custom_ami: bool) -> Json {
    let tags = json!([{"ResourceType": "instance", "Tags": [{"Key": "build", "Value": revision.to_string()}]}]);
    match revision {
        _ if custom_ami => json!({"ImageId": format!("ami-{revision}")}),
        3 => json!({"InstanceType": "m7i.large"}),
        _ => json!({"TagSpecifications": tags}),
    }
}

pub fn some_of<const N: usize>(rng: &mut Rng, keys: [&str; N]) -> BTreeMap<String, String> {
    let entry = |key: &str| Some((key.into(), one_of(rng, [None, Some("a"), Some("b")])?.into()));
    keys.into_iter().filter_map(entry).collect()
}

fn taints(rng: &mut Rng) -> Json {
    let chosen = some_of(rng, ["gpu", "spot"]);
    let taint = |(key, value): (String, String)| {
        let mut taint = json!({"Key": key, "Effect": one_of(rng, ["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"])});
        if !one_in(rng, 4) {
            taint["Value"] = value.into();
        }
        taint
    };
    chosen.into_iter().map(taint).collect()
}

fn update_config(rng: &mut Rng) -> Json {
    let count = rng.u32(1..=3);
    let minimal = json!({"MaxUnavailable": count, "UpdateStrategy": "MINIMAL"});
    one_of(rng, [Json::Null, json!({"MaxUnavailable": count}), json!({"MaxUnavailablePercentage": 50}), minimal])
}

fn node_repair_config(rng: &mut Rng) -> Json {
    let rule = json!({
        "NodeMonitoringCondition": "AcceleratedHardwareReady",
        "NodeUnhealthyReason": "NvidiaXID13Error",
        "MinRepairWaitTimeMins": rng.u32(10..=11),
        "RepairAction": "Reboot",
    });
    let blocks = [
        Json::Null,
        Json::Null,
        json!({"Enabled": rng.bool()}),
        json!({"Enabled": true, "MaxUnhealthyNodeThresholdCount": 2}),
        json!({"Enabled": true, "MaxUnhealthyNodeThresholdPercentage": 20, "NodeRepairConfigOverrides": [rule]}),
    ];
    one_of(rng, blocks)
}

fn warm_pool_config(rng: &mut Rng) -> Json {
    let running = json!({"Enabled": true, "MinSize": rng.u32(1..=2), "PoolState": "RUNNING", "ReuseOnScaleIn": true});
    let plain = json!({"Enabled": rng.bool()});
    one_of(rng, [Json::Null, Json::Null, plain, running])
}
