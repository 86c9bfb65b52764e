//! The flags of `aws cloudformation deploy` and `cdk deploy`, pasted after ngplan's commands.

use insta::{allow_duplicates, assert_snapshot};
use ngplan_sim::{Action, Assembly, Encryption, Sim, Switches, World};
use serde_json::{Value, json};

use crate::apps::copy;
use crate::stack::{assert_arrived, assert_writes_nothing, ngplan, rolls};
use crate::support::Workspace;
use crate::templates::{AFTER, BEFORE, Edit, compare, deployed, in_every_mode, nodes};

const TOPIC: &str = "arn:aws:sns:eu-west-1:111122223333:events";
const SECRET: &str = "Token: {Type: String, NoEcho: true}";

/// The release and a label come from parameters.
fn parameterized() -> String {
    let template = BEFORE.edit("7.40.0", "!Ref Release").set("Labels: {tier: !Ref Tier}");
    template
        .with_parameter("Release: {Type: String, Default: one}")
        .with_parameter("Tier: {Type: String, Default: web}")
}

fn tags_of(sim: &Sim, stack: &str) -> Value {
    json!(sim.world().stack(stack).tags())
}

fn inputs_of(sim: &Sim, action: Action) -> Vec<Value> {
    sim.world().writes().into_iter().filter(|write| write.action == action).map(|write| write.input).collect()
}

fn encryption_headers(upload: &Value) -> Value {
    json!([upload["ServerSideEncryption"], upload["SSEKMSKeyId"]])
}

fn deploy_before_and_publish_after(sim: &Sim, workspace: &Workspace) -> Assembly {
    let [before, after] = ["before", "after"].map(|side| Assembly::read(workspace.path(side)));
    sim.world().publish_assets(&before);
    sim.world().publish_assets(&after);
    sim.world().deploy_assembly(&before).assert_succeeded();
    after
}

#[test]
fn a_pasted_command_prepares_the_same_deployment() {
    in_every_mode(|switches| {
        let template = parameterized();
        let (sim, workspace) = deployed(switches, &nodes(&template).tag("team", "a").tag("old", "x"));
        let flags = format!(
            "--template-file t.yaml --stack-name Nodes --parameter-overrides Release=two=2 Tier=api Other=1 \
             --tags team=b 'cost centre=7' --capabilities CAPABILITY_IAM CAPABILITY_NAMED_IAM --force-upload \
             --notification-arns {TOPIC} --no-disable-rollback --fail-on-empty-changeset --no-cli-pager --output json \
             --color off --cli-read-timeout 0"
        );
        workspace.write("t.yaml", &template).run(&format!("prepare {flags} --yes")).exits(0).never_says("tag-kept");
        assert_eq!(tags_of(&sim, "Nodes"), json!({"team": "b", "cost centre": "7"}));
        assert_eq!(sim.world().stack("Nodes").notification_arns(), [TOPIC]);
        assert_writes_nothing(&sim, || workspace.run(&format!("prepare {flags} --yes")).exits(0));
        let own = nodes(&template).parameter("Release", "two=2").parameter("Tier", "api");
        sim.deploy(&own.tag("team", "b").tag("cost centre", "7")).assert_succeeded();
        assert_eq!(rolls(&sim), [1]);
    });
}

#[test]
fn every_form_of_parameters_gives_the_same_plan() {
    let (_sim, workspace) = deployed(Switches::default(), &nodes(&parameterized()));
    let stacks = |flags: &str| ngplan(&workspace, "plan", &parameterized(), flags).exits(0).json()["stacks"].clone();
    let expected = stacks("--parameter Release=two");
    assert_ne!(stacks(""), expected);
    for document in [
        r#"["Release=one", "Release=two", "not declared=1"]"#,
        r#"[{"ParameterKey": "Release", "ParameterValue": "two"}]"#,
        r#"{"Parameters": {"Release": "two", "Other": "1"}, "Tags": {"unread": "by the AWS CLI"}}"#,
    ] {
        workspace.write("p.json", document);
        assert_eq!(stacks("--parameter-overrides file://p.json"), expected, "{document}");
        assert_eq!(stacks(&format!("--parameter-overrides '{document}'")), expected, "{document}");
    }
    for flags in [
        "--parameter-overrides Tier=api --parameter-overrides Release=two",
        "--parameter-overrides Release=two Nodes:Tier=api",
        "--parameters Release=three --parameters Nodes:Release=two",
    ] {
        assert_eq!(stacks(flags), expected, "{flags}");
    }
    let plan = |flags: &str| ngplan(&workspace, "plan", &parameterized(), flags);
    assert_snapshot!(plan("--parameter-overrides file://p.json --parameter Release=x").transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: parameter Release is in the file of --parameter-overrides and in a flag
      help: give it once, or name the file with --parameters-file, which flags overrule
    ");
    workspace.write("p.json", "Release=hunter2");
    assert_snapshot!(plan("--parameter-overrides file://p.json").never_says("hunter2").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: p.json:1: not JSON
      help: --parameter-overrides takes JSON, as in the AWS CLI; --parameters-file reads other forms
    ");
}

#[test]
fn only_the_whole_set_flags_remove_a_tag_that_is_left_out() {
    for (flags, expected) in [
        ("--tag a=2", json!({"a": "2", "b": "1"})),
        ("--tags a=2", json!({"a": "2"})),
        ("--tags a=2 -t c=3", json!({"a": "2", "c": "3"})),
        ("--tags", json!({})),
        ("--tags file://tags.json", json!({"d": "4"})),
        ("--parameters-file c.json", json!({"a": "1", "b": "1", "e": "5"})),
        ("--parameters-file c.json --exact-tags --tag a=2", json!({"a": "2", "e": "5"})),
        ("--parameters-file c.json --tags a=2", json!({"a": "2"})),
    ] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE).tag("a", "1").tag("b", "1"));
        workspace.write("tags.json", r#"["d=4"]"#).write("c.json", r#"{"Tags": {"e": "5"}}"#);
        ngplan(&workspace, "apply", BEFORE, flags).exits(0);
        assert_eq!(tags_of(&sim, "Nodes"), expected, "{flags}");
    }
}

#[test]
fn a_tag_that_a_cdk_app_drops_goes_before_the_roll() {
    let sim = Sim::start(World::new(Switches::default()));
    let workspace = Workspace::against(&sim);
    copy(&workspace, "tag-bump", &|name, text| {
        if name != "before/manifest.json" {
            return text;
        }
        let mut manifest: Value = serde_json::from_str(&text).unwrap();
        manifest["artifacts"]["Platform"]["properties"]["tags"]["dropped"] = json!("x");
        manifest.to_string()
    });
    let after = deploy_before_and_publish_after(&sim, &workspace);
    assert_snapshot!(workspace.run("plan after").transcript());
    let stacks = |flags: &str| workspace.run(&format!("plan after --format json {flags}")).json()["stacks"].clone();
    assert_eq!(stacks("--tags"), stacks("--exact-tags"));
    assert_ne!(stacks("--tags a=1"), stacks("--exact-tags --tag a=1"));
    workspace.run("prepare after --exact-tags --yes").exits(0).never_says("stack-tag-kept");
    sim.world().deploy_assembly(&after).assert_succeeded();
    assert_eq!(rolls(&sim), [1]);
}

#[test]
fn a_flag_that_cannot_apply_is_refused_by_name_and_nothing_is_written() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    let mut cases = Vec::new();
    for flags in [
        "--no-execute-changeset",
        "--endpoint-url http://127.0.0.1:9",
        "--ca-bundle ca.pem",
        "--no-verify-ssl",
        "--no-sign-request",
    ] {
        let prepare = assert_writes_nothing(&sim, || ngplan(&workspace, "prepare", AFTER, flags));
        let apply = assert_writes_nothing(&sim, || ngplan(&workspace, "apply", AFTER, flags));
        assert_eq!(prepare.transcript(), apply.transcript());
        cases.push(apply.transcript());
    }
    assert_snapshot!(cases.join("\n"));
    ngplan(&workspace, "plan", AFTER, "--no-execute-changeset").exits(0);
    let run = ngplan(&workspace, "apply", AFTER, "--route direct --fail-on-empty-changeset");
    assert_snapshot!(run.transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: --fail-on-empty-changeset is about deployments, and the direct route has none
      help: leave the flag out, or take the stack route
    ");
    assert_snapshot!(workspace.run("apply --stack-name Nodes --change-set-name c --tags a=1").transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: --tags needs a template, and the source has none
      help: leave the flag out, or give the template instead
    ");
}

#[test]
fn topics_stay_unless_the_flag_lists_none() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE).with("NotificationARNs", json!([TOPIC])));
    ngplan(&workspace, "prepare", AFTER, "").exits(0);
    assert_eq!(sim.world().stack("Nodes").notification_arns(), [TOPIC]);
    ngplan(&workspace, "apply", AFTER, "--notification-arns").exits(0);
    assert_eq!(sim.world().stack("Nodes").notification_arns(), [""; 0]);
}

#[test]
fn only_apply_fails_on_an_empty_change_set_and_only_when_asked() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    ngplan(&workspace, "prepare", BEFORE, "--fail-on-empty-changeset").exits(0);
    assert_snapshot!(ngplan(&workspace, "apply", BEFORE, "--fail-on-empty-changeset").final_error(), @"
    exit 1
    --- end of stderr
    error: there are no changes to deploy
      help: to accept that, leave out --fail-on-empty-changeset
    ");
    ngplan(&workspace, "apply", BEFORE, "--fail-on-empty-changeset --no-fail-on-empty-changeset").exits(0);
    // A new topic alone is something to deploy, whatever CloudFormation then makes of it.
    ngplan(&workspace, "apply", BEFORE, &format!("--notification-arns {TOPIC}")).exits(0);
    assert!(inputs_of(&sim, Action::CreateChangeSet).last().unwrap().to_string().contains(TOPIC));
}

#[test]
fn a_list_never_swallows_the_template_in_silence() {
    let workspace = Workspace::offline();
    let mut cases = Vec::new();
    for list in
        ["--parameter-overrides A=1", "--tags a=1", "--capabilities CAPABILITY_IAM", "--notification-arns arn:a"]
    {
        cases.push(workspace.write("t.yaml", AFTER).run(&format!("plan {list} t.yaml --first-deploy")).transcript());
    }
    assert_snapshot!(cases.join("\n"));
    workspace.run("plan --parameters ClusterName=a t.yaml --first-deploy").exits(0);
    assert_snapshot!(workspace.run("plan t.yaml --template-file t.yaml --first-deploy").transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: the argument '[NEW]' cannot be used with '--template-file <FILE>'

    Usage: ngplan plan --first-deploy <NEW|--template-file <FILE>>

    For more information, try '--help'.
    ");
}

#[test]
fn no_usage_error_repeats_a_value() {
    let workspace = Workspace::offline();
    workspace.write("t.yaml", AFTER);
    for line in [
        "plan t.yaml --stack-name S --parameter A=1 Token=hunter2",
        "plan t.yaml --stack-name S --parameter Token hunter2",
        "plan t.yaml --stack-name S --parameter Token= -- -hunter2",
        "plan t.yaml --stack-name S --paramter Token=hunter2",
        "plan t.yaml --stack-name S --paramter=Token=hunter2",
        "plan t.yaml --stack-name S '--parameter Token hunter2'",
        "plan t.yaml --stack-name S --parameter-overrides Token=a hunter2",
        "plan t.yaml --stack-name S --parameter-overrides '[\"Token=hunter2\"'",
        "plan t.yaml --stack-name S --parameter-overrides '{\"Token\": \"hunter2\"}'",
        "plan t.yaml --stack-name S --capabilities CAPABILITY_IAM Token=hunter2",
        "plan t.yaml --stack-name S --capabilities CAPABILITY_IAM hunter2",
        "plan t.yaml --stack-name S --notification-arns Token=hunter2",
        "plan t.yaml --stack-name S --timeout Token=hunter2",
        "apply t.yaml --stack-name S --yes=hunter2",
        "plan Token=hunter2 --stack-name S",
        "Token=hunter2 plan",
        "plan --stack-name S --parameter Token hunter2",
        "apply --stack-name S --parameters Token hunter2",
    ] {
        workspace.run(line).exits(2).never_says("hunter2");
    }
    // These are missing files, as far as anyone can tell.
    for line in [
        "plan --stack-name S --parameter Token=correct hunter2",
        "plan --first-deploy --parameters Token=correct a/hunter2.x",
        "plan --from t.yaml --from-parameter Token=correct hunter2",
        "prepare --stack-name S --parameter Token=correct hunter2",
    ] {
        workspace.run(line).exits(1).never_says("hunter2");
    }
    assert_snapshot!(workspace.run("plan t.yaml --stack-name S Token=hunter2").transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: unexpected argument '<argument 5>' found

      tip: the argument is not shown, since it may be a secret. Check that each value has its flag and its quotes, and put the template before any flag that takes a list

    Usage: ngplan plan [OPTIONS] [NEW]

    For more information, try '--help'.
    ");
    assert_snapshot!(workspace.run("plan --stack-name S --parameter Token=correct hunter2").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: argument 6 is in the place of the template, and is no file or folder
      help: correct the path, or quote a parameter's value that has spaces
    ");
    assert_snapshot!(workspace.run("plan missing.yaml --first-deploy --parameter A=1").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: missing.yaml: cannot be read: No such file or directory (os error 2)
      help: check the path
    ");
    assert_snapshot!(workspace.run("plan missing --first-deploy").transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: missing: cannot be read: No such file or directory (os error 2)
      help: check the path
    ");
    assert_snapshot!(workspace.run("plan t.yaml --paramter A=1").transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: unexpected argument '--paramter' found

      tip: a similar argument exists: '--parameter'

    Usage: ngplan plan --parameter <KEY=VALUE> <NEW>

    For more information, try '--help'.
    ");
    assert_snapshot!(workspace.run("plan t.yaml --format jsno").transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: invalid value 'jsno' for '--format <FORMAT>'
      [possible values: text, json, markdown]

      tip: a similar value exists: 'json'

    For more information, try '--help'.
    ");
}

#[test]
fn a_required_parameter_without_a_value_is_found_when_planning() {
    let (sim, workspace) =
        deployed(Switches::default(), &nodes(&BEFORE.with_parameter(SECRET)).parameter("Token", "x"));
    let new = AFTER.with_parameter(SECRET).with_parameter("Owner: {Type: String}");
    for command in ["plan", "prepare", "apply"] {
        let run = assert_writes_nothing(&sim, || ngplan(&workspace, command, &new, "")).never_says("Token");
        allow_duplicates!(assert_snapshot!(run.transcript(), @"
        exit 1
        --- stdout
        --- stderr
        error: stack Nodes (111122223333, eu-west-1) has parameters with no value, no default and no deployed value
          t.yaml:4: Owner
          help: give each with --parameter KEY=VALUE or --parameter-overrides
        "));
    }
    compare(BEFORE, &new, "").exits(0);
    ngplan(&workspace, "apply", &new, "--parameter-overrides Owner=").exits(0);
    assert_arrived(&sim, &new);
}

#[test]
fn the_direct_route_needs_no_parameter_that_no_nodegroup_uses() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    let new = BEFORE.set("Labels: {a: b}").with_parameter("Owner: {Type: String}");
    ngplan(&workspace, "apply", &new, "--route direct").exits(0);
    assert_eq!(sim.world().accepted_writes(), [Action::UpdateNodegroupConfig]);
}

#[test]
fn a_saved_plan_carries_the_flags_and_no_secret() {
    let template = parameterized().with_parameter(SECRET);
    let (sim, workspace) = deployed(Switches::default(), &nodes(&template).parameter("Token", "x").tag("old", "x"));
    let save = |overrides: &str| {
        let flags = format!("--out plan.json --parameter-overrides {overrides} --tags a=1 --notification-arns {TOPIC}");
        ngplan(&workspace, "plan", &template, &flags).exits(0).never_says("hunter2");
        let saved: Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
        // This is the field that every ngplan reads, and null makes each of them ask for the value.
        assert_eq!(saved["source"]["parameters"], json!({"Release": "two", "Token": null}));
    };
    save("Release=two Token=hunter2 Undeclared=hunter2");
    assert_snapshot!(workspace.run("apply --plan plan.json --yes").transcript(), @"
    exit 2
    --- stdout
    --- stderr
    error: the plan does not keep the value of parameter Token
      help: give it again with --parameter Token=VALUE
    ");
    workspace.write("p.json", r#"["Release=two", "Token=hunter2", "Undeclared=hunter2"]"#);
    save("file://p.json");
    workspace.run("apply --plan plan.json --tags a=2 --yes").exits(5);
    workspace.write("p.json", r#"["Release=three", "Token=hunter2"]"#).run("apply --plan plan.json --yes").exits(5);
    workspace.write("p.json", r#"["Release=two", "Token=hunter2"]"#).run("apply --plan plan.json --yes").exits(0);
    assert_eq!(tags_of(&sim, "Nodes"), json!({"a": "1"}));
    assert_eq!(sim.world().stack("Nodes").notification_arns(), [TOPIC]);
    assert!(inputs_of(&sim, Action::CreateChangeSet).last().unwrap().to_string().contains("hunter2"));
}

#[test]
fn uploads_have_the_prefix_and_the_encryption_of_the_aws_cli() {
    let large = format!("{AFTER}Metadata: {{Padding: {}}}\n", "x".repeat(52_000));
    for (flags, folder, headers) in [
        ("", "ngplan/", json!(["AES256", null])),
        ("--s3-prefix '' --kms-key-id ''", "ngplan/", json!(["AES256", null])),
        ("--s3-prefix ci/nodes/ --kms-key-id alias/ci", "ci/nodes/ngplan/", json!(["aws:kms", "alias/ci"])),
    ] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
        sim.world().add_bucket("artifacts");
        ngplan(&workspace, "prepare", &large, &format!("--s3-bucket artifacts {flags}")).exits(0);
        let upload = &inputs_of(&sim, Action::PutObject)[0];
        assert!(upload["Key"].as_str().unwrap().starts_with(folder), "{}", upload["Key"]);
        assert_eq!(encryption_headers(upload), headers);
    }
}

#[test]
fn an_upload_to_a_cdk_bucket_names_the_buckets_own_key() {
    let sim = Sim::start(World::new(Switches::default()));
    let workspace = Workspace::against(&sim);
    copy(&workspace, "tag-bump", &|name, text| {
        if name != "after/Platform.template.json" {
            return text;
        }
        let mut template: Value = serde_json::from_str(&text).unwrap();
        template["Metadata"]["Padding"] = json!("x".repeat(52_000));
        template.to_string()
    });
    deploy_before_and_publish_after(&sim, &workspace);
    let assets: Value = serde_json::from_str(&workspace.read("after/Platform.assets.json")).unwrap();
    let first = |map: &Value| map.as_object().unwrap().values().next().unwrap().clone();
    let home = sim.world().home().clone();
    let bucket = first(&first(&assets["files"])["destinations"])["bucketName"].as_str().unwrap().to_owned();
    let bucket = bucket.replace("${AWS::AccountId}", &home.account).replace("${AWS::Region}", &home.region);
    sim.world().set_bucket_encryption(&bucket, Encryption::Kms { key_id: Some("staging".into()) });
    workspace.run("prepare after --exact-tags --yes").exits(0);
    assert_eq!(encryption_headers(&inputs_of(&sim, Action::PutObject)[0]), json!(["aws:kms", "staging"]));
}

#[test]
fn the_next_step_asks_for_the_same_flags() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    let region = sim.world().home().region.clone();
    workspace.write("t.yaml", AFTER);
    // An override that no template declares may be another's secret.
    let cases = [
        ("--tags", "--tags "),
        ("--exact-tags", "--exact-tags "),
        ("--parameter-overrides A=1", ""),
        ("--s3-bucket b", "--s3-bucket b "),
        ("--parameters ClusterName=prod", "--parameters 'ClusterName=prod' "),
    ];
    for (flags, repeated) in cases {
        let run = workspace.run(&format!("plan --template-file t.yaml --stack-name Nodes --region {region} {flags}"));
        let command = format!("ngplan prepare t.yaml --stack-name Nodes {repeated}--region {region}");
        run.exits(0).stdout_has(&format!("Next: run `{command}`, then deploy as usual.\n"));
    }
}

#[test]
fn a_roll_of_over_an_hour_that_is_left_to_the_user_names_apply() {
    const CODE: &str = "roll-outlasts-wait";
    let sized = |template: &str, size: u32| {
        template.edit("DesiredSize: 3", &format!("DesiredSize: {size}")).edit("MaxSize: 12", "MaxSize: 20")
    };
    let (_sim, workspace) = deployed(Switches::default(), &nodes(&sized(BEFORE, 9)));
    let new = sized(AFTER, 9);
    assert_snapshot!(ngplan(&workspace, "plan", &new, "").findings_and_error(), @"
    exit 0
    --- findings in stdout
    warning[tag-only-roll]: every node of Workers is replaced only to change a tag
      help: keep tags that change often out of the launch template's TagSpecifications
    warning[roll-outlasts-wait]: your own deployment rolls the 9 nodes of Workers in about 65 minutes, and the AWS CLI and SAM report a failure after 60
      help: deploy with `ngplan apply`, which waits to the end, or raise MaxUnavailable
    ");
    ngplan(&workspace, "plan", &new.set("UpdateConfig: {MaxUnavailable: 2}"), "").exits(0).never_says(CODE);
    // Here the roll comes first, so `prepare` is the one that waits for it.
    ngplan(&workspace, "plan", &new, "--order version-first").exits(0).never_says(CODE);
    ngplan(&workspace, "prepare", &new, "").exits(0).stdout_has(CODE);
    ngplan(&workspace, "apply", &new, "").exits(0).never_says(CODE);
    compare(&sized(BEFORE, 9), &new, "").stdout_has(CODE);
    compare(&sized(BEFORE, 8), &sized(AFTER, 8), "").never_says(CODE);
}

#[test]
fn rolls_that_depends_on_puts_in_a_row_are_added_up() {
    const CODE: &str = "roll-outlasts-wait";
    // Each of the three takes 25 minutes.
    let plan = |first: &str, second: &str| {
        let mut old = BEFORE
            .set("UpdateConfig: {MaxUnavailable: 3}")
            .with_resource("Queue: {Type: AWS::SQS::Queue, DependsOn: First}");
        for (id, depends_on) in [("First", first), ("Second", second)] {
            old = old
                .with_nodegroup(id, "ScalingConfig: {MinSize: 5, MaxSize: 5}, UpdateConfig: {MaxUnavailable: 5}")
                .edit(&format!("{id}: {{"), &format!("{id}: {{DependsOn: [{depends_on}], "));
        }
        compare(&old, &old.with_new_launch_template_data(), "")
    };
    for second in ["First", "Queue", "Workers, First"] {
        allow_duplicates!(assert_snapshot!(plan("Workers", second).findings_and_error(), @"
        exit 0
        --- findings in stdout
        warning[roll-outlasts-wait]: your own deployment rolls the 5 nodes of Second in about 25 minutes, after 50 minutes of rolls that DependsOn puts before it, and the AWS CLI and SAM report a failure after 60
          help: deploy with `ngplan apply`, which waits to the end, or raise MaxUnavailable
        "));
    }
    plan("Workers", "Workers").exits(0).never_says(CODE);
    plan("", "Workers, First").exits(0).never_says(CODE);
    plan("Second", "First").exits(3).finds("error resource-cycle");
}
