//! Two cloud assemblies in the shape that the CDK gives a fleet of nodegroups, each with its own launch template.
//!
//! Of every four nodegroups, one gets new user data and a label, one user data, one a label, and one nothing.

use std::path::{Path, PathBuf};

use ngplan_sim::Environment;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};

use crate::Result;

pub const NODEGROUPS: usize = 200;
pub const CLUSTER: &str = "fleet";
pub const BOOTSTRAP_PARAMETER: &str = "/cdk-bootstrap/hnb659fds/version";

pub struct Pair {
    pub before: PathBuf,
    pub after: PathBuf,
}

pub fn generate(scratch: &Path, stacks: usize, nodegroups: usize) -> Result<Pair> {
    let folder = scratch.join(format!("{stacks}x{nodegroups}"));
    let pair = Pair { before: folder.join("before"), after: folder.join("after") };
    write_assembly(&pair.before, stacks, nodegroups, false)?;
    write_assembly(&pair.after, stacks, nodegroups, true)?;
    Ok(pair)
}

/// A plan that is quick but wrong does not count.
pub fn check_plan(json: &str, nodegroups: usize) -> Result<()> {
    let plan: Value = serde_json::from_str(json)?;
    for wanted in ["combined", "version", "config", "none"] {
        let planned = plan["nodegroups"].as_array().into_iter().flatten();
        let found = planned.filter(|nodegroup| nodegroup["classification"] == wanted).count();
        if found != nodegroups / 4 {
            return Err(format!("the plan classifies {found} of {nodegroups} nodegroups as {wanted}").into());
        }
    }
    Ok(())
}

fn write_assembly(folder: &Path, stacks: usize, nodegroups: usize, is_new: bool) -> Result<()> {
    let Environment { account, region } = Environment::default();
    let role = |name: &str| format!("arn:${{AWS::Partition}}:iam::{account}:role/cdk-hnb659fds-{name}-role");
    let bucket = format!("cdk-hnb659fds-assets-{account}-{region}");
    let mut artifacts = Map::new();
    std::fs::create_dir_all(folder)?;
    for stack in (0..stacks).map(|number| format!("Fleet{number}")) {
        let (file, assets, key) =
            (format!("{stack}.template.json"), format!("{stack}.assets"), format!("{stack}-{is_new}.json"));
        write_json(&folder.join(&file), &template(&stack, nodegroups, is_new))?;
        let to = json!({ "bucketName": bucket, "objectKey": key, "assumeRoleArn": role("file-publishing") });
        let listing = json!({ "files": { &key: { "source": { "path": file }, "destinations": { "only": to } } } });
        write_json(&folder.join(format!("{assets}.json")), &listing)?;
        let artifact = json!({
            "type": "aws:cloudformation:stack",
            "environment": format!("aws://{account}/{region}"),
            "dependencies": [assets],
            "properties": {
                "templateFile": file,
                "assumeRoleArn": role("deploy"),
                "cloudFormationExecutionRoleArn": role("cfn-exec"),
                "lookupRole": { "arn": role("lookup") },
                "stackTemplateAssetObjectUrl": format!("s3://{bucket}/{key}"),
            },
        });
        let listing = json!({ "type": "cdk:asset-manifest", "properties": { "file": format!("{assets}.json") } });
        artifacts.extend([(stack, artifact), (assets, listing)]);
    }
    write_json(&folder.join("manifest.json"), &json!({ "artifacts": artifacts }))
}

/// The CDK indents by one space.
fn write_json(path: &Path, json: &Value) -> Result<()> {
    let mut text = Vec::new();
    json.serialize(&mut Serializer::with_formatter(&mut text, PrettyFormatter::with_indent(b" ")))?;
    Ok(std::fs::write(path, text)?)
}

fn template(stack: &str, nodegroups: usize, is_new: bool) -> Value {
    let mut resources = Map::new();
    let mut add = |id: &str, type_name: &str, properties: Value| {
        let metadata = json!({ "aws:cdk:path": format!("{stack}/{id}") });
        resources.insert(id.into(), json!({ "Type": type_name, "Properties": properties, "Metadata": metadata }));
    };
    let trust =
        json!({ "Action": "sts:AssumeRole", "Effect": "Allow", "Principal": { "Service": "ec2.amazonaws.com" } });
    add("NodeRole", "AWS::IAM::Role", json!({ "AssumeRolePolicyDocument": { "Statement": [trust] } }));
    for index in 0..nodegroups {
        let (pool, template) = (format!("{index:03}"), format!("Template{index:03}"));
        let revision = if is_new && index % 4 < 2 { 2 } else { 1 };
        let user_data = format!(
            "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"PART\"\n\n--PART\n\
             Content-Type: text/x-shellscript\n\n#!/bin/bash\necho {revision} > /etc/node-revision\n--PART--"
        );
        let data = json!({ "InstanceType": "m6i.large", "UserData": { "Fn::Base64": user_data } });
        add(&template, "AWS::EC2::LaunchTemplate", json!({ "LaunchTemplateData": data }));
        let nodegroup = json!({
            "ClusterName": CLUSTER,
            "Labels": { "pool": pool, "rollout": if is_new && index % 2 == 0 { "green" } else { "blue" } },
            "LaunchTemplate": { "Id": { "Ref": template }, "Version": { "Fn::GetAtt": [template, "LatestVersionNumber"] } },
            "NodeRole": { "Fn::GetAtt": ["NodeRole", "Arn"] },
            "ScalingConfig": { "DesiredSize": 2, "MaxSize": 4, "MinSize": 1 },
            "Subnets": ["subnet-0123456789abcdef0", "subnet-0fedcba9876543210"],
        });
        add(&format!("Pool{pool}"), "AWS::EKS::Nodegroup", nodegroup);
    }
    let bootstrap = json!({ "Type": "AWS::SSM::Parameter::Value<String>", "Default": BOOTSTRAP_PARAMETER });
    json!({ "Resources": resources, "Parameters": { "BootstrapVersion": bootstrap } })
}
