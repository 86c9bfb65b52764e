//! What old nodes need has to outlive them.

use super::*;
use crate::stack::{assert_writes_nothing, rolls};

/// A nodegroup with a role, a policy, a launch template and a security group of its own, each under an id with `suffix`.
pub(super) fn with_own_things(suffix: &str, ami: &str) -> String {
    format!(
        "Parameters:
  Type{suffix}: {{Type: String, Default: m7i.large}}
Conditions:
  Wanted{suffix}: !Equals [a, a]
Resources:
  Role{suffix}: {{Type: AWS::IAM::Role, Properties: {{AssumeRolePolicyDocument: {{}}}}}}
  Policy{suffix}: {{Type: AWS::IAM::Policy, Properties: {{PolicyName: p, Roles: [!Ref Role{suffix}]}}}}
  Group{suffix}: {{Type: AWS::EC2::SecurityGroup, Properties: {{GroupDescription: nodes}}}}
  Rule{suffix}: {{Type: AWS::EC2::SecurityGroupIngress, Properties: {{GroupId: !Ref Group{suffix}, IpProtocol: '-1'}}}}
  Topic{suffix}: {{Type: AWS::SNS::Topic}}
  Template{suffix}:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {{InstanceType: !Ref Type{suffix}, SecurityGroupIds: [!Ref Group{suffix}]}}
  Workers:
    Type: AWS::EKS::Nodegroup
    Condition: Wanted{suffix}
    DependsOn: [Policy{suffix}, Topic{suffix}]
    Properties:
      ClusterName: prod
      NodeRole: !GetAtt Role{suffix}.Arn
      Subnets: [subnet-0a1b2c3d]
      AmiType: {ami}
      ScalingConfig: {{MinSize: 2, MaxSize: 9}}
      LaunchTemplate: {{Id: !Ref Template{suffix}, Version: !GetAtt Template{suffix}.LatestVersionNumber}}
"
    )
}

fn old() -> String {
    with_own_things("", "AL2_x86_64")
}

pub(super) fn kept(run: &Run) -> Vec<String> {
    let plan = run.json();
    let keeps = plan["deployments"][0]["bridge"]["keeps"].as_array().unwrap();
    keeps.iter().map(|kept| kept["logical_id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn what_the_edit_removes_is_kept_until_the_nodes_are_empty() {
    let replaced = with_own_things("2", "AL2023_x86_64_STANDARD");
    for (new, also) in [(under_new_id(&replaced), &["Workers"][..]), (replaced, &[])] {
        let (sim, workspace) = running(&old());
        let run = drain(&workspace, "apply", &new, "").exits(0);
        assert_eq!(kept(&run), [&["Group", "Policy", "Role", "Rule", "Template"], also].concat());
        assert_replaced(&sim, &new);
        assert_eq!(rolls(&sim), [0, 0]);
    }
}

#[test]
fn a_kept_nodegroup_does_not_roll_with_its_launch_template() {
    let (sim, workspace) = running(&old());
    let new = under_new_id(&old()).edit("m7i.large", "m6i.large");
    drain(&workspace, "apply", &new, "--parameter Type=m6i.large --tag team=web").exits(0);
    assert_replaced(&sim, &new);
    assert_eq!(rolls(&sim), [0, 0]);
}

#[test]
fn a_condition_that_turns_false_is_a_removal() {
    let spare = "Spare: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: prod, NodeRole: !GetAtt Role.Arn, \
                 Subnets: [subnet-0a1b2c3d], InstanceTypes: [m7i.large], ScalingConfig: {MinSize: 1, MaxSize: 5}}}";
    let new = old().edit("[a, a]", "[a, b]").with_resource(spare);
    let (sim, workspace) = running(&old());
    assert_eq!(kept(&drain(&workspace, "apply", &new, "").exits(0)), ["Workers"]);
    assert_replaced(&sim, &new);
    assert_eq!(standing(&sim)[0].1, AUTOSCALED);
}

#[test]
fn what_cannot_be_kept_blocks_with_the_edits_to_make() {
    let replaced = with_own_things("", "AL2023_x86_64_STANDARD");
    let second_role = "Role2: {Type: AWS::IAM::Role, Properties: {AssumeRolePolicyDocument: {}}}";
    for (new, why) in [
        (replaced.edit("{AssumeRole", "{RoleName: other, AssumeRole"), "Role has to stay"),
        (replaced.edit("GroupDescription: nodes", "GroupDescription: other"), "Group has to stay"),
        (replaced.edit("!Ref Role]", "!Ref Role2]").with_resource(second_role), "takes it away from the old nodes"),
    ] {
        let (sim, workspace) = running(&old());
        let run = assert_writes_nothing(&sim, || drain(&workspace, "apply", &new, "").exits(3));
        run.finds("error cannot-hold").stdout_has(why).stdout_has("make two edits");
    }
}

#[test]
fn another_cluster_blocks_for_good() {
    let (sim, workspace) = running(AL2);
    sim.world().add_cluster("other", "1.32");
    let flags = "--parameter ClusterName=other --allow drain-blocked";
    let run = assert_writes_nothing(&sim, || drain(&workspace, "apply", AL2, flags).exits(3));
    run.finds("error drain-blocked").stdout_has("its cluster may change or go").never_says("--allow CODE");
}

#[test]
fn an_imported_name_or_arn_blocks() {
    for value in ["!Ref Workers", "!GetAtt Workers.Arn", "!GetAtt Workers.NodegroupName"] {
        let exported =
            |template: &str| format!("{template}Outputs:\n  Name: {{Value: {value}, Export: {{Name: workers}}}}\n");
        let (sim, workspace) = running(&exported(AL2));
        let importer = "Resources: {Topic: {Type: AWS::SNS::Topic, Properties: {DisplayName: !ImportValue workers}}}";
        sim.deploy(&Deployment::new("Alarms", importer)).assert_succeeded();
        assert_writes_nothing(&sim, || drain(&workspace, "apply", &exported(AL2023), "").exits(3))
            .finds("error export-in-use");
    }
}

fn parent(children: &[(&str, &str)]) -> String {
    let child = |(id, file): &(&str, &str)| {
        let url = format!("https://templates.s3.eu-west-1.amazonaws.com/{file}");
        format!("  {id}: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: '{url}'}}}}\n")
    };
    format!("Resources:\n{}", children.iter().map(child).collect::<String>())
}

#[test]
fn each_edit_goes_through_in_a_nested_stack() {
    let new_child = with_own_things("2", "AL2023_x86_64_STANDARD");
    for (old_child, id, child) in [
        (AL2.to_owned(), "Pool", AL2023.to_owned()),
        (old(), "Pool", new_child.clone()),
        (old(), "Pool", under_new_id(&new_child)),
        (old(), "Pool2", new_child),
        (AL2.to_owned(), "Pool2", AL2023.to_owned()),
    ] {
        let (sim, workspace) = started(Switches::default(), &nodes(&parent(&[("Pool", "old.yaml")])), |world| {
            world.add_object("templates", "old.yaml", &old_child);
            world.add_object("templates", "new.yaml", &child);
        });
        let new = parent(&[(id, "new.yaml")]);
        drain(&workspace, "apply", &new, "--s3-bucket templates").exits(0);
        assert_replaced(&sim, &new);
        assert_eq!(sim.world().child_stack("Nodes", id).template(), child);
        assert_eq!(standing(&sim).iter().map(|(_, size)| *size).collect::<Vec<_>>(), [AUTOSCALED]);
    }
}

#[test]
fn a_role_that_a_parent_passes_down_is_kept_in_the_parent() {
    let with_role = |id: &str| {
        let role = format!("{id}: {{Type: AWS::IAM::Role, Properties: {{AssumeRolePolicyDocument: {{}}}}}}");
        let parameters = format!("{{Parameters: {{NodeRole: !GetAtt {id}.Arn}}, TemplateURL");
        parent(&[("Pool", "pool.yaml")]).edit("{TemplateURL", &parameters).with_resource(&role)
    };
    for (child, is_respelt) in [(unnamed(AL2), false), (under_new_id(&unnamed(AL2)), true)] {
        let (sim, workspace) = started(Switches::default(), &nodes(&with_role("Role")), |world| {
            world.add_object("templates", "pool.yaml", &unnamed(AL2));
            world.add_object("templates", "new.yaml", &child);
        });
        let new = with_role("Role2").edit("pool.yaml", "new.yaml");
        let mut run = drain(&workspace, "apply", &new, "--s3-bucket templates");
        // The kept nodegroup has its role written out, which a change set cannot tell from another role.
        if is_respelt {
            run.exits(5).stderr_has("it may replace Pool/Workers");
            run = drain(&workspace, "apply", &new, "--s3-bucket templates --allow possible-replacement");
        }
        let run = run.exits(0);
        assert_eq!(kept(&run)[0], "Role");
        assert_replaced(&sim, &new);
    }
}

#[test]
fn the_second_move_under_a_fixed_name_needs_rollback_too() {
    let (sim, workspace) = running(AL2);
    let run = assert_writes_nothing(&sim, || drain(&workspace, "apply", &under_new_id(AL2), "--disable-rollback"));
    run.exits(3).finds("error replacement-without-rollback");
}

#[test]
fn an_attachment_that_follows_a_parameter_to_the_new_nodes_blocks() {
    let entry = "{Type: AWS::EKS::AccessEntry, Properties: {ClusterName: prod, PrincipalArn: !Ref NodeRole}}";
    let policy =
        "{Type: AWS::IAM::Policy, Properties: {PolicyName: p, Roles: [!Select [1, !Split [/, !Ref NodeRole]]]}}";
    let rule =
        "{Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupId: sg-1, IpProtocol: tcp, CidrIp: !Ref Range}}";
    let new_role = "--parameter NodeRole=arn:aws:iam::111122223333:role/newer";
    for (attachment, flags, code) in [
        (entry, new_role, 3),
        (policy, new_role, 3),
        (rule, "--parameter Subnets=subnet-0a1b2c3d --parameter Range=10.1.0.0/24", 3),
        (rule, &format!("{new_role} --parameter Range=10.1.0.0/24"), 0),
    ] {
        let template = AL2
            .with_parameter("Range: {Type: String, Default: 10.0.0.0/16}")
            .with_resource(&format!("It: {attachment}"));
        let (_sim, workspace) = running(&template);
        let run = drain(&workspace, "plan", &template, flags).exits(code);
        assert_eq!(run.stdout.contains("takes it away from the old nodes"), code == 3, "{run}");
    }
}

#[test]
fn a_new_name_alone_keeps_what_the_edit_removes() {
    let (_sim, workspace) =
        running(&AL2.with_resource("Route: {Type: AWS::EC2::Route, Properties: {RouteTableId: rtb-1}}"));
    assert_eq!(kept(&drain(&workspace, "plan", &AL2.edit("Name: workers", "Name: newer"), "").exits(0)), ["Route"]);
}

#[test]
fn a_nodegroup_in_a_retained_nested_stack_is_shown_to_stay() {
    let old = parent(&[("Pool", "pool.yaml")]).edit("{Type:", "{DeletionPolicy: Retain, Type:");
    let (_sim, workspace) =
        started(Switches::default(), &nodes(&old), |world| world.add_object("templates", "pool.yaml", &unnamed(AL2)));
    assert_eq!(
        drain(&workspace, "plan", &parent(&[("Pool2", "pool.yaml")]), "").exits(0).json()["drains"][0]["then"],
        "keep"
    );
}
