//! A deployment before a drain must not cut the old nodes off from what their pods use.

use super::kept::{kept, with_own_things};
use super::*;
use crate::templates::compare;

const BLOCKED: &[&str] = &["error cannot-hold"];
const WARNED: &[&str] = &["warning early-removal"];
const FINE: &[&str] = &[];

const SECOND_ROLE: &str = "Role2: {Type: AWS::IAM::Role, Properties: {AssumeRolePolicyDocument: {}}}";
const SECOND_GROUP: &str = "Group2: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: nodes}}";

fn old() -> String {
    with_own_things("", "AL2_x86_64").with_resource(SECOND_ROLE).with_resource(SECOND_GROUP)
}

/// The successor has `Role2` and `Group2`. `Role` and `Group` stay in the template.
fn moved() -> String {
    old().edit("NodeRole: !GetAtt Role.Arn", "NodeRole: !GetAtt Role2.Arn").edit("[!Ref Group]", "[!Ref Group2]")
}

fn database(rules: &str) -> String {
    format!(
        "It: {{Type: AWS::EC2::SecurityGroup, Properties: {{GroupDescription: db, SecurityGroupIngress: [{rules}]}}}}"
    )
}

fn rule_for(group: &str, port: u16) -> String {
    format!("{{IpProtocol: tcp, FromPort: {port}, SourceSecurityGroupId: !Ref {group}}}")
}

fn bucket_policy(statements: &str) -> String {
    format!(
        "It: {{Type: AWS::S3::BucketPolicy, Properties: {{Bucket: b, PolicyDocument: {{Statement: [{statements}]}}}}}}"
    )
}

fn allow(principal: &str, action: &str) -> String {
    format!("{{Effect: Allow, Action: '{action}', Principal: {{AWS: [{principal}]}}}}")
}

#[track_caller]
fn assert_has(run: &Run, expected: &[&str]) {
    let mut findings = run.findings();
    findings.retain(|finding| !finding.starts_with("note "));
    assert_eq!(findings, expected, "{run}");
}

/// The plan is made offline and live, since a deployed resource's name is a text and no longer a reference.
#[track_caller]
fn assert_finds(old: &str, new: &str, expected: &[&str]) {
    let (_sim, workspace) = running(old);
    assert_has(&compare(old, new, "--drain"), expected);
    assert_has(&drain(&workspace, "plan", new, ""), expected);
}

#[track_caller]
fn assert_edit_finds(before: &str, after: &str, expected: &[&str]) {
    assert_finds(&old().with_resource(before), &moved().with_resource(after), expected);
}

#[test]
fn a_rule_inside_another_security_group_may_not_follow_the_new_nodes_early() {
    let (to_old, to_new) = (rule_for("Group", 1), rule_for("Group2", 1));
    let other_port = rule_for("Group", 2);
    assert_edit_finds(&database(&to_old), &database(&to_new), BLOCKED);
    assert_edit_finds(
        &database(&format!("{to_old}, {other_port}")),
        &database(&format!("{to_new}, {other_port}")),
        BLOCKED,
    );
    assert_edit_finds(&database(&to_old), &database(&other_port), WARNED);
    assert_edit_finds(&database(&to_old), &database(&format!("{to_old}, {to_new}")), FINE);
    let described = |text: &str| database(&to_old.edit("{", &format!("{{Description: {text}, ")));
    assert_edit_finds(&described("pods"), &described("nodes"), FINE);
}

#[test]
fn neither_may_a_statement_of_a_resources_policy() {
    let reading = |principal: &str| bucket_policy(&allow(principal, "s3:GetObject"));
    let by_name = |role: &str| format!("!Sub 'arn:aws:iam::111122223333:role/${{{role}}}'");
    assert_edit_finds(&reading("!GetAtt Role.Arn"), &reading("!GetAtt Role2.Arn"), BLOCKED);
    assert_edit_finds(&reading(&by_name("Role")), &reading(&by_name("Role2")), BLOCKED);
    let by_session = |role: &str| format!("!Sub 'arn:aws:sts::111122223333:assumed-role/${{{role}}}/*'");
    assert_edit_finds(&reading(&by_session("Role")), &reading(&by_session("Role2")), BLOCKED);
    assert_edit_finds(&reading("!GetAtt Role.Arn"), &reading("!GetAtt Role.Arn, !GetAtt Role2.Arn"), FINE);
    assert_edit_finds(&reading("!GetAtt Role.Arn"), &bucket_policy(&allow("!GetAtt Role.Arn", "s3:*")), WARNED);
}

#[test]
fn a_policy_may_be_written_as_one_string() {
    let reading = |roles: &[&str]| {
        let arns: Vec<String> = roles.iter().map(|role| format!(r#""${{{role}.Arn}}""#)).collect();
        let policy =
            format!(r#"{{"Statement": [{{"Effect": "Allow", "Principal": {{"AWS": [{}]}}}}]}}"#, arns.join(", "));
        format!("It: {{Type: AWS::S3::BucketPolicy, Properties: {{Bucket: b, PolicyDocument: !Sub '{policy}'}}}}")
    };
    assert_edit_finds(&reading(&["Role"]), &reading(&["Role2"]), BLOCKED);
    assert_edit_finds(&reading(&["Role"]), &reading(&["Role", "Role2"]), WARNED);
    assert_edit_finds(&reading(&["Role2"]), &reading(&[]), FINE);
}

#[test]
fn a_statement_that_is_narrowed_and_loses_no_value_is_a_warning() {
    let open = allow("!GetAtt Role.Arn", "s3:GetObject");
    let only_from = |endpoints: &str| {
        open.edit("Effect:", &format!("Condition: {{StringEquals: {{'aws:SourceVpce': [{endpoints}]}}}}, Effect:"))
    };
    let all_but = |actions: &str| open.edit("Action: 's3:GetObject'", &format!("NotAction: [{actions}]"));
    for (before, after, expected) in [
        (open.clone(), only_from("a"), WARNED),
        (only_from("a"), only_from("a, b"), FINE),
        (open.clone(), all_but("'s3:GetObject'"), WARNED),
        (all_but("a"), all_but("a, b"), WARNED),
        (open.clone(), open.edit("{AWS:", "{Service: s3.amazonaws.com, AWS:"), FINE),
    ] {
        assert_edit_finds(&bucket_policy(&before), &bucket_policy(&after), expected);
    }
}

#[test]
fn so_is_a_denial_that_may_reach_the_old_nodes() {
    let all_but = |roles: &str| {
        bucket_policy(&format!(
            "{{Effect: Deny, Principal: '*', Condition: {{ArnNotLike: {{'aws:PrincipalArn': [{roles}]}}}}}}"
        ))
    };
    let (old_role, new_role) = ("!GetAtt Role.Arn", "!GetAtt Role2.Arn");
    assert_edit_finds(&all_but(old_role), &all_but(new_role), WARNED);
    assert_edit_finds(&all_but(old_role), &all_but(&format!("{old_role}, {new_role}")), FINE);
    assert_edit_finds(&all_but(old_role), &bucket_policy(""), FINE);
    let not_principal = format!("{{Effect: Deny, NotPrincipal: {{AWS: {new_role}}}}}");
    assert_edit_finds(&bucket_policy(""), &bucket_policy(&not_principal), WARNED);
    let same_role = old().edit("AL2_x86_64", "AL2023_x86_64_STANDARD");
    assert_finds(&old().with_resource(&bucket_policy("")), &same_role.with_resource(&all_but("admin")), FINE);
    let denying = |role: &str| bucket_policy(&allow(role, "s3:*").edit("Allow", "Deny"));
    assert_edit_finds(&bucket_policy(""), &denying(old_role), WARNED);
    assert_edit_finds(&bucket_policy(""), &denying("admin"), FINE);
}

#[test]
fn a_denial_has_to_spare_each_old_role() {
    let with = |template: String, role: &str, spared: &str| {
        template
            .with_resource(&SECOND_ROLE.edit("Role2", "Role3"))
            .with_resource(&nodegroup("Batch", role, "subnet-0a1b2c3d"))
            .with_resource(&bucket_policy(&format!("{{Effect: Deny, NotPrincipal: {{AWS: [{spared}]}}}}")))
    };
    let both = "!GetAtt Role.Arn, !GetAtt Role3.Arn";
    let before = with(old(), "Role3", both);
    assert_finds(&before, &with(moved(), "Role2", "!GetAtt Role.Arn, !GetAtt Role2.Arn"), WARNED);
    assert_finds(&before, &with(moved(), "Role2", &format!("{both}, !GetAtt Role2.Arn")), FINE);
}

#[test]
fn a_denial_that_is_not_about_who_asks_is_no_alarm() {
    let unencrypted =
        "{Effect: Deny, Principal: '*', Condition: {StringNotEquals: {'s3:x-amz-server-side-encryption': AES256}}}";
    assert_edit_finds(&bucket_policy(""), &bucket_policy(unencrypted), FINE);
    let policy_of = |role: &str, statements: &str| {
        format!(
            "It: {{Type: AWS::IAM::Policy, Properties: {{Roles: [{role}], PolicyDocument: {{Statement: [{statements}]}}}}}}"
        )
    };
    let abroad = "{Effect: Deny, Condition: {StringNotEquals: {'aws:RequestedRegion': eu-west-1}}}";
    for (role, expected) in [("pipeline", FINE), ("!Ref Role2", FINE), ("!Ref Role", WARNED)] {
        assert_edit_finds(&policy_of(role, ""), &policy_of(role, abroad), expected);
    }
}

#[test]
fn the_first_egress_rule_of_their_group_is_a_warning() {
    let start = "  Group: {Type: AWS::EC2::SecurityGroup, Properties: {";
    let rule = "SecurityGroupEgress: [{IpProtocol: tcp, CidrIp: 10.0.0.0/8}], ";
    let with_rule = |template: String| template.edit(start, &format!("{start}{rule}"));
    assert_finds(&old(), &with_rule(moved()), WARNED);
    assert_finds(&old(), &with_rule(old().edit("AL2_x86_64", "AL2023_x86_64_STANDARD")), FINE);
}

/// The template gains a nodegroup that has `Role` and `Group`.
fn with_nodegroup(template: String, logical_id: &str, instance_type: &str) -> String {
    template
        .with_resource("Other: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {SecurityGroupIds: [!Ref Group]}}}")
        .with_resource(&format!(
            "{logical_id}: {{Type: AWS::EKS::Nodegroup, Properties: {{ClusterName: prod, NodeRole: !GetAtt Role.Arn, \
             Subnets: [subnet-0a1b2c3d], InstanceTypes: [{instance_type}], LaunchTemplate: {{Id: !Ref Other, Version: '1'}}}}}}"
        ))
}

#[test]
fn another_nodegroup_in_the_old_group_hides_nothing() {
    let before = with_nodegroup(old(), "System", "m7i.large").with_resource(&database(&rule_for("Group", 1)));
    let after = moved().with_resource(&database(&rule_for("Group2", 1)));
    assert_finds(&before, &with_nodegroup(after.clone(), "System", "m7i.large"), BLOCKED);
    assert_finds(&before, &with_nodegroup(after, "System", "m7i.xlarge"), BLOCKED);
}

#[test]
fn neither_does_one_of_two_successors() {
    let before = old().with_resource(&database(&rule_for("Group", 1)));
    let split = with_nodegroup(moved().edit("Workers:", "Apps:"), "System", "m7i.large");
    assert_finds(&before, &split.with_resource(&database(&rule_for("Group2", 1))), BLOCKED);
}

fn nodegroup(logical_id: &str, role: &str, subnets: &str) -> String {
    format!(
        "{logical_id}: {{Type: AWS::EKS::Nodegroup, Properties: {{ClusterName: prod, NodeRole: !GetAtt {role}.Arn, \
         Subnets: [{subnets}]}}}}"
    )
}

#[test]
fn a_nodegroup_that_only_stays_need_not_have_the_role_of_one_that_is_removed() {
    let with_others = |template: String, readers: &str| {
        template.with_resource(&nodegroup("Gpu", "Role2", "subnet-0a1b2c3d")).with_resource(&bucket_policy(readers))
    };
    let before = with_others(old(), &allow("!GetAtt Role.Arn", "s3:GetObject")).with_resource(&nodegroup(
        "Batch",
        "Role",
        "subnet-0a1b2c3d",
    ));
    assert_finds(&before, &with_others(old().edit("AL2_x86_64", "AL2023_x86_64_STANDARD"), ""), FINE);
}

#[test]
fn nodegroups_may_share_out_their_subnets() {
    let with = |first: &str, second: &str, range: &str| {
        let rule =
            format!("It: {{Type: AWS::EC2::SecurityGroupIngress, Properties: {{GroupId: sg-1, CidrIp: {range}}}}}");
        old()
            .with_resource(&nodegroup("A", "Role", first))
            .with_resource(&nodegroup("B", "Role", second))
            .with_resource(&rule)
    };
    let before = with("subnet-a, subnet-b", "subnet-a, subnet-b", "10.0.0.0/24");
    assert_finds(&before, &with("subnet-a", "subnet-b", "10.1.0.0/24"), FINE);
    assert_finds(&before, &with("subnet-a", "subnet-a", "10.1.0.0/24"), BLOCKED);
}

#[test]
fn a_group_that_the_nodes_only_admit_is_not_theirs() {
    let admitting = |template: String, group: &str, peer: &str| {
        let start = format!("  {group}: {{Type: AWS::EC2::SecurityGroup, Properties: {{");
        template.edit(&start, &format!("{start}SecurityGroupIngress: [{}], ", rule_for(peer, 1)))
    };
    let before = old().with_resource(&database(&rule_for("Group", 1)));
    let after = admitting(moved(), "Group2", "Group").with_resource(&database(&rule_for("Group2", 1)));
    assert_finds(&before, &after, BLOCKED);

    let bastion = |rules: &str| database(rules).edit("It:", "Bastion:");
    let before = admitting(old(), "Group", "Bastion").with_resource(&bastion("{IpProtocol: tcp, CidrIp: 10.9.9.9/32}"));
    assert_finds(&before, &admitting(moved(), "Group", "Bastion").with_resource(&bastion("")), FINE);
}

#[test]
fn nodes_with_no_group_of_their_own_have_their_clusters() {
    let with = |template: String, group: &str| {
        let rule = format!("{{IpProtocol: tcp, SourceSecurityGroupId: {group}}}");
        template
            .edit("ClusterName: prod", "ClusterName: !Ref Cluster")
            .with_resource("Cluster: {Type: AWS::EKS::Cluster, Properties: {Name: own}}")
            .with_resource(&database(&rule))
    };
    let before = with(old().edit(", SecurityGroupIds: [!Ref Group]", ""), "!GetAtt Cluster.ClusterSecurityGroupId");
    assert_has(&compare(&before, &with(moved(), "!Ref Group2"), "--drain"), BLOCKED);
}

#[test]
fn a_mention_that_gives_the_nodes_nothing_is_no_alarm() {
    let passing = |role: &str| {
        format!(
            "It: {{Type: AWS::IAM::Policy, Properties: {{PolicyName: karpenter, Roles: [controller], PolicyDocument: \
             {{Statement: [{{Effect: Allow, Action: 'iam:PassRole', Resource: !GetAtt {role}.Arn}}]}}}}}}"
        )
    };
    assert_edit_finds(&passing("Role"), &passing("Role2"), FINE);
    let as_string = |role: &str| {
        let policy =
            format!(r#"{{"Resource": "${{{role}.Arn}}", "Condition": {{"Null": {{"aws:PrincipalTag/a": false}}}}}}"#);
        format!("It: {{Type: AWS::IAM::Policy, Properties: {{Roles: [controller], PolicyDocument: !Sub '{policy}'}}}}")
    };
    assert_edit_finds(&as_string("Role"), &as_string("Role2"), FINE);
    let topic = |group: &str| format!("It: {{Type: AWS::SNS::Topic, Properties: {{DisplayName: !Ref {group}}}}}");
    assert_edit_finds(&topic("Group"), &topic("Group2"), FINE);
}

#[test]
fn a_role_that_only_the_old_nodes_have_may_gain_a_policy_and_not_lose_one() {
    let with = |template: String, policies: &str| {
        let role = "  Role: {Type: AWS::IAM::Role, Properties: {";
        template.edit(role, &format!("{role}ManagedPolicyArns: [{policies}], "))
    };
    let before = with(old(), "cni, worker");
    assert_finds(&before, &with(moved(), "worker"), BLOCKED);
    assert_finds(&before, &with(moved(), "cni2, worker"), WARNED);
    assert_finds(&before, &with(moved(), "cni, ssm, worker"), FINE);
    let imported = with(old(), "!ImportValue cni, worker");
    assert_has(&compare(&imported, &with(moved(), "worker"), "--drain"), BLOCKED);
    // The new nodes have this role too, so the user means the pods to do without that policy.
    assert_finds(&before, &with(old().edit("AL2_x86_64", "AL2023_x86_64_STANDARD"), "worker"), FINE);
}

#[test]
fn a_range_that_changes_with_the_subnets_is_a_warning() {
    let in_group = |range: &str| database(&format!("{{IpProtocol: tcp, CidrIp: {range}}}"));
    let in_acl = |range: &str| {
        format!("It: {{Type: AWS::EC2::NetworkAclEntry, Properties: {{NetworkAclId: acl-1, CidrBlock: {range}}}}}")
    };
    let elsewhere = old().edit("subnet-0a1b2c3d", "subnet-4e5f6a7b");
    for (before, after) in
        [(in_group("10.0.0.0/24"), in_group("10.1.0.0/24")), (in_acl("10.0.0.0/24"), in_acl("10.1.0.0/24"))]
    {
        assert_finds(&old().with_resource(&before), &elsewhere.with_resource(&after), WARNED);
        assert_edit_finds(&before, &after, FINE);
    }
}

#[test]
fn a_mount_target_may_not_leave_the_old_subnet_early() {
    let template = old().with_resource("It: {Type: AWS::EFS::MountTarget, Properties: {SubnetId: subnet-0a1b2c3d}}");
    assert_finds(&template, &template.replace("subnet-0a1b2c3d", "subnet-4e5f6a7b"), BLOCKED);
}

#[test]
fn a_removed_resource_that_lets_the_old_nodes_in_is_kept() {
    let before = old().with_resource(&bucket_policy(&allow("!GetAtt Role.Arn", "s3:GetObject")));
    assert_eq!(kept(&compare(&before, &moved(), "--drain").exits(0)), ["It"]);

    let member =
        |group: &str| format!("Db: {{Type: AWS::RDS::DBInstance, Properties: {{VPCSecurityGroups: [!Ref {group}]}}}}");
    let before = old().with_resource(&database(&rule_for("Group", 1))).with_resource(&member("It"));
    let swapped =
        moved().with_resource(&database(&rule_for("Group2", 1)).edit("It:", "It2:")).with_resource(&member("It2"));
    assert_finds(&before, &swapped, WARNED);
}

/// The first deployment has retained the old nodegroup, which has left the stack with all its pods.
fn stalled(old: &str, new: &str) -> (Sim, Workspace) {
    let (sim, workspace) = running(old);
    sim.world().hold_nodes_of_next_nodegroup();
    drain(&workspace, "apply", new, "--drain-timeout 2s").exits(1).stderr_has("0 of 3 Ready");
    (sim, workspace)
}

#[test]
fn a_correction_keeps_what_only_a_leftover_still_uses() {
    let (sim, workspace) = stalled(&old(), &moved());
    let is_old = |line: &&str| ["Role:", "Group:", "Rule:", "Policy:"].iter().any(|id| line.trim().starts_with(id));
    let moved = moved().edit("[Policy, Topic]", "[Topic]").edit("AL2_x86_64", "AL2023_x86_64_STANDARD");
    let corrected: String = moved.lines().filter(|line| !is_old(line)).map(|line| format!("{line}\n")).collect();
    let run = drain(&workspace, "apply", &corrected, "").exits(0);
    assert_eq!(kept(&run), ["Group", "Policy", "Role", "Rule"]);
    assert_replaced(&sim, &corrected);
}

#[test]
fn a_correction_may_not_take_a_leftovers_access_away() {
    let reading = |role: &str| bucket_policy(&allow(&format!("!GetAtt {role}.Arn"), "s3:GetObject"));
    let (_sim, workspace) = stalled(&old().with_resource(&reading("Role")), &moved().with_resource(&reading("Role")));
    let corrected = moved().edit("AL2_x86_64", "AL2023_x86_64_STANDARD").with_resource(&reading("Role2"));
    drain(&workspace, "plan", &corrected, "").exits(3).finds("error cannot-hold").stdout_has("It has to stay");
}

#[test]
fn a_correction_may_replace_the_route_of_the_new_subnet() {
    let with_route = |range: &str| {
        let route = format!(
            "It: {{Type: AWS::EC2::Route, Properties: {{RouteTableId: rtb-2, DestinationCidrBlock: {range}}}}}"
        );
        old().edit("subnet-0a1b2c3d", "subnet-4e5f6a7b").with_resource(&route)
    };
    let (_sim, workspace) = stalled(&old(), &with_route("0.0.0.0/8"));
    drain(&workspace, "plan", &with_route("0.0.0.0/0"), "").exits(0).finds("warning early-removal");
}

#[test]
fn a_stack_that_is_not_selected_takes_nothing_away() {
    let rule = |range: &str| {
        format!(
            "Resources: {{It: {{Type: AWS::EC2::SecurityGroupIngress, Properties: {{GroupId: sg-1, CidrIp: {range}}}}}}}"
        )
    };
    let workspace = Workspace::offline();
    workspace.write("old/Nodes.yaml", old()).write("old/Other.yaml", rule("10.0.0.0/24"));
    workspace.write("new/Nodes.yaml", old().edit("subnet-0a1b2c3d", "subnet-4e5f6a7b"));
    workspace.write("new/Other.yaml", rule("10.1.0.0/24"));
    let plan = |flags: &str| workspace.run(&format!("plan new --from old --drain --format json {flags}"));
    assert_has(&plan(""), BLOCKED);
    assert_has(&plan("--stacks Nodes"), FINE);
}
