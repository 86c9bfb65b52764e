use ngplan_sim::Action::*;
use ngplan_sim::*;
use serde_json::{Value, json};

use crate::stacks::deployed;
use crate::wire::send;

const STAGING: &str = "cdk-q-assets-111122223333-eu-west-1";

fn role(purpose: &str) -> String {
    format!("arn:aws:iam::111122223333:role/cdk-q-{purpose}-role-111122223333-eu-west-1")
}

fn is_denied(world: &mut World, purpose: &str, action: Action, input: Value) -> bool {
    let caller = Caller { role: Some(role(purpose)), ..Caller::default() };
    let answer = world.call(world.now(), &caller, action, input);
    answer.is_err_and(|error| error.message.contains("not authorized") || error.message.contains("Access Denied"))
}

#[test]
fn the_deploy_role_gains_permissions_with_the_bootstrap_version() {
    for (action, since) in
        [(ContinueUpdateRollback, 23), (DescribeEvents, 30), (ListChangeSets, 32), (ListStackResources, 32)]
    {
        let (mut world, input) = (deployed(Switches::default()), json!({"StackName": "Nodes"}));
        assert!(is_denied(&mut world, "deploy", action, input.clone()), "{action}");
        world.set_bootstrap_version(since - 1);
        assert!(is_denied(&mut world, "deploy", action, input.clone()), "{action}");
        world.set_bootstrap_version(since);
        assert!(!is_denied(&mut world, "deploy", action, input), "{action}");
    }
}

#[test]
fn each_role_does_only_its_own_job() {
    let mut world = deployed(Switches::default());
    world.set_bootstrap_version(34);
    world.set_secure_ssm_parameter("/secret", "value");
    let staged = json!({"Bucket": STAGING, "Key": "a"});
    let in_bucket = |bucket: &str| json!({"TemplateURL": format!("https://s3.amazonaws.com/{bucket}/a")});
    for (action, input, allowed) in [
        (DescribeCluster, json!({"name": "prod"}), &["lookup"][..]),
        (UpdateNodegroupConfig, json!({}), &[]),
        (GetResource, json!({}), &["lookup"]),
        (DescribeStacks, json!({}), &["deploy", "lookup"]),
        (CreateChangeSet, json!({"RoleARN": role("cfn-exec")}), &["deploy"]),
        (CreateChangeSet, json!({"RoleARN": role("other")}), &[]),
        (CreateChangeSet, in_bucket(STAGING), &["deploy"]),
        (CreateChangeSet, in_bucket("other"), &[]),
        (GetObject, staged.clone(), &["deploy", "file-publishing"]),
        (HeadObject, staged.clone(), &["deploy", "lookup", "file-publishing"]),
        (GetBucketEncryption, staged.clone(), &["lookup", "file-publishing"]),
        (ListObjectsV2, staged.clone(), &["deploy", "lookup", "file-publishing"]),
        (PutObject, staged, &["file-publishing"]),
        (GetObject, json!({"Bucket": "other", "Key": "a"}), &["lookup"]),
        (PutObject, json!({"Bucket": "other", "Key": "a"}), &[]),
        (GetParameters, json!({"Names": ["/cdk-bootstrap/q/version"]}), &["deploy", "lookup"]),
        (GetParameter, json!({"Name": "/secret"}), &["lookup"]),
        (GetParameter, json!({"Name": "/secret", "WithDecryption": true}), &[]),
        (AssumeRole, json!({}), &[]),
        (GetCallerIdentity, json!({}), &["deploy", "lookup", "file-publishing"]),
    ] {
        for purpose in ["deploy", "lookup", "file-publishing"] {
            let denied = is_denied(&mut world, purpose, action, input.clone());
            assert_eq!(denied, !allowed.contains(&purpose), "{purpose} {action} {input}");
        }
    }
}

fn assumes(sim: &Sim, options: &str) -> bool {
    let form = format!("Action=AssumeRole&RoleSessionName=test&RoleArn={}&{options}", role("deploy"));
    send(sim, "any", "sts", "POST /", &form).starts_with("HTTP/1.1 200")
}

#[test]
fn trust_depends_on_the_bootstrap_version() {
    let (sim, tagged) = (Sim::start(World::default()), "Tags.member.1.Key=team&Tags.member.1.Value=a");
    assert!(!assumes(&sim, tagged) && assumes(&sim, "ExternalId=id"));
    sim.world().set_bootstrap_version(29);
    assert!(assumes(&sim, tagged) && !assumes(&sim, "ExternalId=id"));
    assert!(!assumes(&sim, "SourceIdentity=me") && !assumes(&sim, "DurationSeconds=3601"));
}

#[test]
fn a_required_tag_is_checked_and_the_options_are_logged() {
    let sim = Sim::start(World::default());
    sim.world().require_session_tag("deploy-role", "team", "a");
    assert!(!assumes(&sim, "") && !assumes(&sim, "Tags.member.1.Key=team&Tags.member.1.Value=b"));
    let options = "Tags.member.1.Key=team&Tags.member.1.Value=a&TransitiveTagKeys.member.1=team&DurationSeconds=900\
                   &ExternalId=id&SourceIdentity=me&Policy=%7B%7D&PolicyArns.member.1.arn=policy";
    assert!(assumes(&sim, options));
    let expected = json!({
        "RoleArn": role("deploy"),
        "RoleSessionName": "test",
        "Tags": [{"Key": "team", "Value": "a"}],
        "TransitiveTagKeys": ["team"],
        "DurationSeconds": 900,
        "ExternalId": "id",
        "SourceIdentity": "me",
        "Policy": "{}",
        "PolicyArns": [{"arn": "policy"}],
    });
    assert_eq!(sim.world().log()[2].input, expected);
}
