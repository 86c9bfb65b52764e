//! The stack route on one stack, under each of the three handler modes.

use std::time::Duration;

use insta::assert_snapshot;
use ngplan_sim::{Action, Effect, Fault, HandlerMode, RollFailure, Sim, StackStatus, Switches};
use serde_json::json;

use crate::support::{Run, Workspace};
use crate::templates::{AFTER, BEFORE, Edit, deployed, in_every_mode, nodes};

const COMBINED: &str = "cannot be combined with other updates";

pub fn ngplan(workspace: &Workspace, command: &str, template: &str, flags: &str) -> Run {
    let yes = if command == "plan" { "" } else { "--yes" };
    workspace.write("t.yaml", template).run(&format!("{command} t.yaml --stack-name Nodes --format json {yes} {flags}"))
}

pub fn rolls(sim: &Sim) -> Vec<usize> {
    sim.world().nodegroups().iter().map(|nodegroup| nodegroup.roll_count()).collect()
}

#[track_caller]
pub fn assert_arrived(sim: &Sim, template: &str) {
    let world = sim.world();
    assert_eq!(world.stack("Nodes").template(), template);
    assert!(world.drift("Nodes").is_empty(), "{:?}", world.drift("Nodes"));
    assert!(world.change_sets("Nodes").iter().all(|change_set| change_set.was_executed()));
}

#[track_caller]
pub fn assert_writes_nothing(sim: &Sim, run: impl FnOnce() -> Run) -> Run {
    sim.world().clear_log();
    let run = run();
    assert_eq!(sim.world().writes().len(), 0, "{run}");
    run
}

#[test]
fn after_prepare_the_users_own_deployment_passes() {
    in_every_mode(|switches| {
        let (sim, workspace) = deployed(switches, &nodes(BEFORE).tag("release", "1"));
        let own = nodes(AFTER).tag("release", "2");
        sim.deploy(&own).assert_failed_with(COMBINED);
        ngplan(&workspace, "prepare", AFTER, "--tag release=2").exits(0).stderr_has("Workers UPDATE_COMPLETE");
        assert_eq!(rolls(&sim), [0]);
        assert!(sim.world().stack("Nodes").template().contains("Workers.LaunchTemplate.Version"));
        assert_writes_nothing(&sim, || ngplan(&workspace, "prepare", AFTER, "--tag release=2").exits(0));
        sim.deploy(&own).assert_succeeded();
        assert_eq!(rolls(&sim), [1]);
        assert_arrived(&sim, AFTER);
    });
}

#[test]
fn apply_ends_with_the_users_template_and_is_not_repeated() {
    in_every_mode(|switches| {
        let (sim, workspace) = deployed(switches, &nodes(BEFORE));
        let new = AFTER.set("Taints: [{Key: k, Effect: NO_EXECUTE}]") + "# a comment\n";
        let run =
            assert_writes_nothing(&sim, || workspace.write("t.yaml", &new).run("apply t.yaml --stack-name Nodes"));
        assert_snapshot!(run.final_error(), @"
        exit 2
        --- end of stderr
        error: this would write to AWS, and there is no terminal to ask on; nothing was written
          help: pass --yes
        ");
        assert_writes_nothing(&sim, || {
            let plan = ngplan(&workspace, "plan", &new, "").exits(0);
            assert_eq!(
                plan.nodegroup("Workers")["roll"],
                json!({"nodes": 3, "at_once": 1, "extra_nodes": 4, "forced": false, "minutes": 35})
            );
            assert_eq!(plan.json()["deployments"][0]["holds"][0]["value"], "1");
            plan
        });
        assert_eq!(ngplan(&workspace, "apply", &new, "").exits(0).deployments().len(), 3);
        assert_arrived(&sim, &new);
        assert_eq!(rolls(&sim), [1]);
        assert_eq!(sim.world().combined_updates_refused(), 0);
        assert_writes_nothing(&sim, || ngplan(&workspace, "apply", &new, "").exits(0));
        assert_writes_nothing(&sim, || {
            ngplan(&workspace, "prepare", &new.set("Labels: {a: b}"), "").exits(0).stderr_has("nothing to prepare")
        });
    });
}

#[test]
fn a_launch_template_left_ahead_makes_a_label_edit_combined() {
    in_every_mode(|switches| {
        let (sim, workspace) = deployed(switches, &nodes(BEFORE));
        sim.deploy(&nodes(AFTER)).assert_failed_with(COMBINED);
        let unchanged = ngplan(&workspace, "plan", BEFORE, "").exits(0).finds("warning launch-template-ahead");
        assert_eq!(unchanged.classification("Workers"), "none");
        let new = BEFORE.set("Labels: {a: b}");
        sim.world().create_change_set("c", &nodes(&new)).unwrap();
        let of_change_set = workspace.run("plan --stack-name Nodes --change-set-name c --format json").exits(0);
        assert!(of_change_set.classification("Workers").starts_with("combined"), "{of_change_set}");
        let applied = ngplan(&workspace, "apply", &new, "").exits(0).finds("warning change-sets-deleted");
        assert_eq!(applied.classification("Workers"), "combined");
        assert_arrived(&sim, &new);
        assert_eq!(rolls(&sim), [1]);
    });
}

#[test]
fn killed_after_any_write_it_finishes_with_one_roll_each_and_never_two_at_once() {
    let old = BEFORE.with_nodegroup("Others", "Labels: {a: a}");
    let new = AFTER.with_nodegroup("Others", "Labels: {a: b}");
    in_every_mode(|switches| {
        // Three deployments, each a change set that is created and executed.
        for write in 1..=6 {
            let (sim, workspace) = deployed(switches.clone(), &nodes(&old));
            sim.world().timing.roll = Duration::from_millis(300);
            let line = "apply t.yaml --stack-name Nodes --max-parallel 1 --yes";
            // The world stays locked until the process is dead, so it never hears the answer.
            let (reached, written) = std::sync::mpsc::channel();
            let (killed, dead) = std::sync::mpsc::channel::<()>();
            sim.world().after_write(write, move |_| {
                reached.send(()).unwrap();
                dead.recv().unwrap();
            });
            let mut first = workspace.write("t.yaml", &new).spawn(line);
            written.recv_timeout(Duration::from_secs(120)).unwrap();
            first.kill().unwrap();
            first.wait().unwrap();
            killed.send(()).unwrap();
            workspace.run(line).exits(0);
            assert_arrived(&sim, &new);
            assert_eq!(rolls(&sim), [1, 1], "killed after write {write}");
            assert_eq!(sim.world().peak_concurrent_rolls(), 1);
        }
    });
}

#[test]
fn two_runs_at_once_roll_once() {
    in_every_mode(|switches| {
        let (sim, workspace) = deployed(switches, &nodes(BEFORE));
        workspace.write("t.yaml", AFTER);
        for child in [(); 2].map(|()| workspace.spawn("apply t.yaml --stack-name Nodes --yes")) {
            Run::of(child).exits(0);
        }
        assert_arrived(&sim, AFTER);
        assert_eq!(rolls(&sim), [1]);
    });
}

#[test]
fn accents_and_secrets_survive_and_are_never_printed() {
    in_every_mode(|switches| {
        let user_data = "{Fn::Base64: !Sub 'echo café déjà ${Token}'}";
        let prepare =
            |template: &str| template.with_user_data(user_data).with_parameter("Token: {Type: String, NoEcho: true}");
        let (sim, workspace) = deployed(switches, &nodes(&prepare(BEFORE)).parameter("Token", "hunter2"));
        let data = || {
            let world = sim.world();
            let used = world.nodegroup("prod", "workers").settings.software.launch_template.clone().unwrap();
            world.launch_template(&used.id).data(used.version)["UserData"].clone()
        };
        let original = data();
        let same = ngplan(&workspace, "plan", &prepare(BEFORE), "").exits(0);
        assert_eq!((same.classification("Workers"), same.deployments()), ("none".into(), vec![]));
        ngplan(&workspace, "apply", &prepare(AFTER), "").exits(0).never_says("hunter2").never_says("echo caf");
        assert_eq!((data(), rolls(&sim)), (original.clone(), vec![1]));
        assert_eq!(sim.world().stack("Nodes").parameters()["Token"], "hunter2");

        let relabelled = prepare(AFTER).set("Labels: {a: b}");
        ngplan(&workspace, "plan", &relabelled, "--parameter Token=swordfish --out plan.json")
            .exits(0)
            .never_says("swordfish");
        assert!(!workspace.read("plan.json").contains("swordfish"));
        assert_snapshot!(workspace.run("apply --plan plan.json --yes").transcript(), @"
        exit 2
        --- stdout
        --- stderr
        error: the plan does not keep the value of parameter Token
          help: give it again with --parameter Token=VALUE
        ");
        workspace.run("apply --plan plan.json --parameter Token=swordfish --yes").exits(0).never_says("swordfish");
        assert_ne!(data(), original);
        assert_eq!(rolls(&sim), [2]);
    });
}

#[test]
fn an_edit_that_only_the_change_set_shows_stops_it_until_the_user_says_so() {
    let with_user_data = |word: &str| BEFORE.with_user_data(&format!("!Base64 'echo {word}'"));
    let (sim, workspace) = deployed(Switches::default(), &nodes(&with_user_data("é")));
    let new = with_user_data("?").set("Labels: {a: b}");
    assert_snapshot!(ngplan(&workspace, "apply", &new, "").final_error(), @"
    exit 5
    --- end of stderr
    error: the change set for Nodes goes beyond the plan, and was not executed
      Workers would change LaunchTemplate.Version, in a combined update
      not done: Nodes, as written
      help: plan again. If a launch template changes in a way that ngplan cannot see, add --expect-roll LOGICAL_ID; to accept a replacement that it did not foresee, --allow possible-replacement
    ");
    assert!(sim.world().change_sets("Nodes").iter().all(|change_set| change_set.was_executed()));
    ngplan(&workspace, "apply", &new, "--expect-roll Workers").exits(0);
    assert_arrived(&sim, &new);
    assert_eq!((rolls(&sim), sim.world().combined_updates_refused()), (vec![1], 0));
}

#[test]
fn resetting_forty_nodes_to_two_is_blocked() {
    in_every_mode(|switches| {
        let old = BEFORE.edit("Size: 3", "Size: 2").edit("MaxSize: 12", "MaxSize: 50");
        let (sim, workspace) = deployed(switches, &nodes(&old));
        sim.world().autoscale("prod", "workers", 40);
        let new = old.edit("MaxSize: 50", "MaxSize: 60");
        for command in ["prepare", "apply"] {
            let run = assert_writes_nothing(&sim, || ngplan(&workspace, command, &new, ""));
            assert_snapshot!(run.findings_and_error(), @"
            exit 3
            --- findings in stdout
            error[scale-in]: Workers would fall from 40 nodes to 2, although DesiredSize is not lowered. Scaling in ignores disruption budgets
              help: set DesiredSize to 40, or remove it so that the autoscaler keeps the size
            --- end of stderr
            error: blocked by scale-in
              help: follow each finding's help, or accept one with --allow CODE
            ");
        }
        ngplan(&workspace, "plan", &old.set("Labels: {a: b}"), "").exits(0).finds("warning desired-size-drift");
        ngplan(&workspace, "apply", &new.edit("        DesiredSize: 2\n", ""), "").exits(0);
        assert_eq!(sim.world().nodegroup("prod", "workers").settings.scaling.desired_size, 40);
    });
}

#[test]
fn a_control_plane_upgrade_is_its_own_deployment_and_comes_first() {
    in_every_mode(|switches| {
        let (sim, workspace) = deployed(switches, &nodes(&BEFORE.with_cluster("1.32", "1.32")));
        let new = AFTER.with_cluster("1.33", "1.33");
        let applied = ngplan(&workspace, "apply", &new, "--verbose").exits(0);
        let version = "Nodes Workers.Version Workers.LaunchTemplate.Version";
        assert_eq!(applied.deployments(), [format!("{version} Workers.Tags"), version.into(), "Nodes".into()]);
        let position = |text: &str| applied.stderr.find(text).unwrap_or_else(|| panic!("{text} in {applied}"));
        assert!(position("Cluster UPDATE_COMPLETE") < position("Nodes UPDATE_COMPLETE"));
        assert!(position("Nodes UPDATE_COMPLETE") < position("Workers UPDATE_IN_PROGRESS"));
        assert_arrived(&sim, &new);
        assert_eq!(
            (rolls(&sim), &*sim.world().nodegroup("own", "workers").settings.software.version.clone()),
            (vec![1], "1.33")
        );
    });
}

#[test]
fn the_stacks_settings_are_carried_over() {
    let rollback = json!({"MonitoringTimeInMinutes": 0, "RollbackTriggers": [{"Arn": "arn:aws:cloudwatch:eu-west-1:111122223333:alarm:a", "Type": "AWS::CloudWatch::Alarm"}]});
    let with_role = |template: &str| template.with_resource("Role: {Type: AWS::IAM::Role}");
    let first = nodes(&with_role(BEFORE))
        .parameter("Subnets", "subnet-1")
        .tag("team", "a")
        .tag("old", "x")
        .role("arn:aws:iam::111122223333:role/deployer");
    let first = first
        .capabilities(&["CAPABILITY_IAM"])
        .with("NotificationARNs", json!(["arn:aws:sns:eu-west-1:111122223333:t"]))
        .with("RollbackConfiguration", rollback);
    let (sim, workspace) = deployed(Switches::default(), &first);
    let settings = || {
        let world = sim.world();
        let stack = world.stack("Nodes");
        json!([
            stack.parameters(),
            stack.role(),
            stack.capabilities(),
            stack.notification_arns(),
            stack.rollback_configuration().map(|it| &it["RollbackTriggers"])
        ])
    };
    let before = settings();
    assert_snapshot!(ngplan(&workspace, "plan", &with_role(AFTER), "--tag team=a").findings_and_error(), @"
    exit 0
    --- findings in stdout
    warning[tag-only-roll]: every node of Workers is replaced only to change a tag
      help: keep tags that change often out of the launch template's TagSpecifications
    warning[stack-tag-kept]: Nodes keeps tags that ngplan was not given: old
      help: if your own deployment removes one, it fails as a combined update; give the whole set with --tags or --exact-tags, or pass --tag KEY=VALUE or --remove-tag KEY
    ");
    ngplan(&workspace, "apply", &with_role(AFTER), "--tag new=y --remove-tag old").exits(0);
    assert_eq!(settings(), before);
    assert_eq!(json!(sim.world().stack("Nodes").tags()), json!({"team": "a", "new": "y"}));
}

#[test]
fn a_large_template_needs_a_bucket_before_anything_is_written() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    // Comments do not reach the held template, so only the last deployment is too large.
    let large = format!("{AFTER}# {}\n", "x".repeat(52_000));
    assert_snapshot!(assert_writes_nothing(&sim, || ngplan(&workspace, "apply", &large, "")).transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: a template of Nodes has 53175 bytes, and over 51,200 it has to go through S3
      help: name a bucket in the stack's region with --s3-bucket
    ");
    sim.world().add_bucket("staging");
    ngplan(&workspace, "apply", &large, "--s3-bucket staging").exits(0);
    assert_arrived(&sim, &large);
}

#[test]
fn a_failed_deployment_is_reported_and_the_next_run_finishes() {
    let mut cases = Vec::new();
    for flags in ["", "--disable-rollback"] {
        let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
        sim.world().fail_next_roll(RollFailure::new("PodEvictionFailure", &["ip-10-0-1-7"]));
        cases.push(ngplan(&workspace, "apply", AFTER, flags).final_error());
        let status = if flags.is_empty() { StackStatus::UpdateRollbackComplete } else { StackStatus::UpdateFailed };
        assert_eq!(sim.world().stack("Nodes").status, status);
        ngplan(&workspace, "apply", AFTER, flags).exits(0);
        assert_arrived(&sim, AFTER);
        assert_eq!(sim.world().nodegroup("prod", "workers").launch_template_version(), Some(2));
    }
    assert_snapshot!(cases.join("\n"), @r#"
    exit 1
    --- end of stderr
    error: the deployment of Nodes ended in UPDATE_ROLLBACK_COMPLETE
      Workers UPDATE_FAILED: Resource handler returned message: "Update failed due to [{ErrorCode: PodEvictionFailure,ErrorMessage: Reached max retries while trying to evict pods from nodes in node group workers,ResourceIds: [ip-10-0-1-7]}]" (RequestToken: [id], HandlerErrorCode: GeneralServiceException)
      update [id] of Workers failed:
        PodEvictionFailure: Reached max retries while trying to evict pods from nodes in node group workers (ip-10-0-1-7)
        every pod on its nodes can be evicted now
        help: relax the pod disruption budgets on those nodes, or force the update
      done: Nodes, holding Workers.LaunchTemplate.Version
      not done: Nodes, as written
      help: remove the cause and run the same command again; `ngplan doctor --stack-name Nodes --region eu-west-1` says more

    exit 1
    --- end of stderr
    error: the deployment of Nodes ended in UPDATE_FAILED
      Workers UPDATE_FAILED: Resource handler returned message: "Update failed due to [{ErrorCode: PodEvictionFailure,ErrorMessage: Reached max retries while trying to evict pods from nodes in node group workers,ResourceIds: [ip-10-0-1-7]}]" (RequestToken: [id], HandlerErrorCode: GeneralServiceException)
      update [id] of Workers failed:
        PodEvictionFailure: Reached max retries while trying to evict pods from nodes in node group workers (ip-10-0-1-7)
        every pod on its nodes can be evicted now
        help: relax the pod disruption budgets on those nodes, or force the update
      done: Nodes, holding Workers.LaunchTemplate.Version
      not done: Nodes, as written
      help: remove the cause and run the same command again; `ngplan doctor --stack-name Nodes --region eu-west-1` says more
    "#);
}

#[test]
fn drift_is_named_where_it_gets_in_the_way() {
    let old = BEFORE.set("ReleaseVersion: 1.33.3-20250821");
    let (sim, workspace) = deployed(Switches { handler_mode: HandlerMode::Live, ..Switches::default() }, &nodes(&old));
    sim.world().autoscale("prod", "workers", 5);
    assert_snapshot!(ngplan(&workspace, "apply", &old.with_new_launch_template_data(), "").final_error(), @r#"
    exit 1
    --- end of stderr
    error: the deployment of Nodes ended in UPDATE_ROLLBACK_COMPLETE
      Workers UPDATE_FAILED: Resource handler returned message: "Version and release version updates cannot be combined with other updates" (RequestToken: [id], HandlerErrorCode: InvalidRequest)
      drift: Workers ScalingConfig.DesiredSize is 3 in the template and 5 in EKS
      not done: Nodes, as written
      help: CloudFormation counts the drift as a change: put the live values in the template, or remove a drifting DesiredSize from it, then run again
    "#);
    workspace
        .run("update --cluster-name prod --nodegroup-name workers --release-version 1.33.4-20250920 --yes")
        .exits(0)
        .stdout_has("stack-left-behind");
    let new = BEFORE.set("ReleaseVersion: 1.33.5-20251029").set("Labels: {a: b}");
    ngplan(&workspace, "apply", &new, "").exits(3).finds("error version-drift");
}

#[test]
fn an_unreadable_launch_template_is_taken_to_be_ahead() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    sim.world().inject(Fault::on(Action::DescribeLaunchTemplates, Effect::Deny));
    let new = BEFORE.set("Labels: {a: b}");
    assert_eq!(
        ngplan(&workspace, "apply", &new, "").exits(0).finds("warning not-inspected").classification("Workers"),
        "combined?"
    );
    assert_eq!(rolls(&sim), [0]);
    assert_eq!(sim.world().nodegroup("prod", "workers").settings.labels["a"], "b");
}

#[test]
fn a_value_from_ssm_is_held_at_what_was_deployed() {
    let template = BEFORE
        .set("ReleaseVersion: !Ref Release")
        .with_parameter("Release: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /release}");
    let (sim, workspace) =
        deployed(Switches::default(), &ngplan_sim::Deployment::new("Other", "Resources: {Q: {Type: AWS::SQS::Queue}}"));
    sim.world().set_ssm_parameter("/release", "1.33.3-20250821");
    ngplan(&workspace, "prepare", &template, "").exits(0).finds("warning stack-not-deployed");
    assert_eq!(ngplan(&workspace, "apply", &template, "").exits(0).classification("Workers"), "create");
    sim.world().set_ssm_parameter("/release", "1.33.5-20251029");
    let new = template.set("Labels: {a: b}");
    assert_eq!(ngplan(&workspace, "apply", &new, "").exits(0).classification("Workers"), "combined");
    assert_arrived(&sim, &new);
    assert_eq!(rolls(&sim), [1]);
    assert_writes_nothing(&sim, || ngplan(&workspace, "apply", &new, "").exits(0));
}

#[test]
fn a_deployed_template_is_read_wherever_its_text_was_damaged() {
    let abroad = |template: &str| {
        let metadata = "Metadata: {名前: a, 住所: b, Notes: [à voir, '?']}\nParameters:\n";
        template
            .edit("Parameters:\n", metadata)
            .set("Labels: {a: b}")
            .with_parameter("P: {Type: String, Default: À voir}")
    };
    let (sim, workspace) = deployed(Switches::default(), &nodes(&abroad(BEFORE)));
    assert_eq!(ngplan(&workspace, "plan", &abroad(BEFORE), "").exits(0).deployments(), [""; 0]);
    ngplan(&workspace, "apply", &abroad(AFTER), "").exits(0);
    assert_arrived(&sim, &abroad(AFTER));
}

#[test]
fn tags_that_aws_put_on_the_stack_are_left_to_it() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE).tag("aws:servicecatalog:product", "p"));
    assert_eq!(ngplan(&workspace, "plan", AFTER, "").exits(0).findings(), ["warning tag-only-roll"]);
    sim.world().inject(Fault::on(Action::ListChangeSets, Effect::Deny));
    ngplan(&workspace, "plan", AFTER, "").exits(0).finds("note change-sets-deleted");
}

#[test]
fn a_size_that_is_held_below_the_live_one_is_a_warning() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    sim.world().autoscale("prod", "workers", 5);
    let new = AFTER.edit("DesiredSize: 3", "DesiredSize: 6");
    ngplan(&workspace, "plan", &new, "--order version-first --tag a=b").exits(0).finds("warning desired-size-drift");
    ngplan(&workspace, "plan", &new, "--tag a=b").exits(0).never_says("desired-size-drift");
}

#[test]
fn a_stack_that_was_not_rolled_back_goes_on_only_when_told_so() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    let new = BEFORE.set("Labels: {a: b}");
    sim.world().fail_resource("Workers", "it broke");
    ngplan(&workspace, "apply", &new, "--disable-rollback").exits(1);
    assert_snapshot!(assert_writes_nothing(&sim, || ngplan(&workspace, "apply", &new, "")).transcript(), @"
    exit 1
    --- stdout
    --- stderr
    error: stack Nodes (111122223333, eu-west-1) is UPDATE_FAILED, and has not been rolled back
      help: pass --disable-rollback to go on from there, or run `aws cloudformation rollback-stack`
    ");
    ngplan(&workspace, "apply", &new, "--disable-rollback").exits(0);
}

#[test]
fn prepare_looks_again_at_a_resize_that_it_leaves_to_the_users_deployment() {
    let (sim, workspace) = deployed(Switches::default(), &nodes(BEFORE));
    let new = BEFORE.with_new_launch_template_data().edit("MinSize: 3", "MinSize: 1");
    sim.world().after_write(2, |world| _ = world.autoscale("prod", "workers", 9));
    sim.world().switches.handler_mode = HandlerMode::Template;
    assert_snapshot!(ngplan(&workspace, "prepare", &new, "").final_error(), @"
    exit 5
    --- end of stderr
    error: the plan is stale: in your own deployment, Workers would fall from 9 nodes to 3, although DesiredSize is not lowered. Scaling in ignores disruption budgets
      done: Nodes, holding Workers.ScalingConfig
      help: plan again, and review what has changed
    ");
}
