//! The sentences of findings that name a flag or a command.
//!
//! A finding's text is part of the plan's JSON, so it is worded before any front end sees it. These sentences are kept
//! together so that no other code below the front ends has to know what the command line looks like.

use crate::model::nodegroup::NodegroupName;
use crate::model::shell;

pub const NAME_A_BUCKET: &str = "give `prepare` or `apply` a bucket in the stack's region with --s3-bucket";
pub const INSPECT_CHANGE_SET_TOO: &str = "inspect its change set too, with --stack-name and --change-set-name";
pub const GIVE_PARAMETERS_OF_NAME: &str = "give the parameters of its name with --parameter and --from-parameter";
pub const GIVE_PLAIN_VIEW: &str = "also give the output of describe-change-set without --include-property-values";
pub const GIVE_NESTED_CHANGE_SETS: &str =
    "create the change set with --include-nested-stacks, and give the nested change sets too";
pub const APPLY_WAITS: &str = "deploy with `ngplan apply`, which waits to the end, or raise MaxUnavailable";
pub const APPLY_LEAVES_NO_DRIFT: &str = "`ngplan apply` with the template takes the stack route, which leaves no drift";
pub const APPLY_OR_DEPLOY_FIRST: &str = "run `ngplan apply`, or deploy that stack first";
pub const KEEP_ROLLBACK: &str = "leave out --disable-rollback; roll back a stack that has failed without it first";
pub const GIVE_ALL_TAGS: &str = "if your own deployment removes one, it fails as a combined update; give the whole set \
    with --tags or --exact-tags, or pass --tag KEY=VALUE or --remove-tag KEY";
pub const TELL_STACKS_APART: &str =
    "give each its own stack name or environment. Only one is planned; --stacks chooses which";

pub const REACH_THE_CLUSTER: &str =
    "run ngplan where it can reach the endpoint, name a tunnel with --kubeconfig, or pass --no-kubernetes";
pub const LEAD_TO_THE_CLUSTER: &str = "check the proxy, and that --kubeconfig and --kube-context lead to this cluster";
pub const RELAX_BUDGETS_OR_FORCE: &str =
    "correct each workload as it says above; or force the roll, which kills such pods after 15 minutes";

pub const DRAIN_FIRST: &str = "to move the pods first, give `prepare` or `apply` the template, with --drain";
pub const RENAME_OR_DRAIN: &str =
    "pass --drain, which goes by a temporary name and moves the pods; or change NodegroupName too, or remove it";
pub const LET_THE_DRAIN_IN: &str = "--drain needs the cluster; docs/permissions.md has the ClusterRole";
pub const MEND_OR_ACCEPT_DRAIN: &str = "correct each workload as it says above. --allow drain-blocked also evicts \
    pods that have no owner or no place to go, and never overrides a budget";
pub const KUBERNETES_IS_OFF: &str = "--no-kubernetes keeps ngplan out of the cluster";
pub const NARROW_TOLERATIONS: &str = "correct each workload as it says above. A drain deletes no node that has a pod";
pub const GIVE_THE_DRAIN_TIME: &str = "correct each workload as it says above, or raise --drain-timeout";
pub const ACCEPT_SCALE_DOWN: &str = "if it was scaled down or deleted, pass --allow drain-blocked";
pub const DRAIN_BY_HAND: &str = "make two edits. First add the new nodegroup and what it needs beside the old, \
    under new logical ids, and deploy that. Then remove the old ones, and deploy with --drain";

pub const LEAVE_AL2: &str = "change its AmiType to an AL2023 one, and deploy that with `ngplan apply --drain`";
pub const LEAVE_AL2_BY_HAND: &str =
    "create a nodegroup with an AL2023 AmiType, move the pods with `ngplan drain`, and delete this one";
pub const TAKE_LATEST: &str = "to roll to it, add --release-version latest";

pub const ROLL_IS_EXPECTED: &str = "--expect-roll names it";
pub const STACK_IS_LEFT_OUT: &str = "--stacks leaves it out";
pub const WHICH_IS_LEFT_OUT: &str = "which --stacks leaves out";
pub const WHICH_JSON_LISTS: &str = "which --format json lists";

/// It gives two commands, because cdk-assets can lag behind the library that wrote the manifest, and an older CDK has
/// no command of its own for this.
pub fn publish_assets(assembly: &str, display_name: &str, manifest: &str) -> String {
    let with_cdk =
        shell::command(["npx", "cdk", "publish-assets", "--unstable=publish-assets", "--app", assembly, display_name]);
    let with_cdk_assets = shell::command(["npx", "cdk-assets", "publish", "--path", manifest]);
    format!("run `{with_cdk}`, or with an older CDK `{with_cdk_assets}`")
}

pub fn undo_drain(name: &NodegroupName) -> String {
    let NodegroupName { cluster, nodegroup } = name;
    let command =
        shell::command(["ngplan", "drain", "--undo", "--cluster-name", cluster, "--nodegroup-name", nodegroup]);
    format!("if it is to take pods again, first run `{command}`")
}

/// The newer value that a nodegroup should have.
#[derive(Clone, Copy)]
pub enum Mend<'a> {
    Version(&'a str),
    Release(&'a str),
    LaunchTemplateVersion(u64),
}

impl Mend<'_> {
    pub fn in_template(self, stack: &str) -> String {
        let edit = match self {
            Self::Version(minor) => format!(
                "set Version to {minor} (with the CDK, by a property override), and any ReleaseVersion to one of {minor}"
            ),
            Self::Release(release) => format!("set ReleaseVersion to {release}"),
            Self::LaunchTemplateVersion(number) => {
                format!("have LaunchTemplate.Version follow the latest or be {number}, if it does not yet")
            }
        };
        format!("in stack {stack}, {edit}, and deploy it with `ngplan apply`")
    }

    pub fn by_command(self, name: &NodegroupName, profile: Option<&str>, region: Option<&str>) -> String {
        let (flag, value) = match self {
            Self::Version(minor) => ("--kubernetes-version", minor.into()),
            Self::Release(_) => ("--release-version", "latest".into()),
            Self::LaunchTemplateVersion(number) => ("--launch-template-version", number.to_string()),
        };
        let mut words = vec!["ngplan", "update", "--cluster-name", &name.cluster, "--nodegroup-name", &name.nodegroup];
        words.extend([flag, &value]);
        if let Some(profile) = profile {
            words.extend(["--profile", profile]);
        }
        if let Some(region) = region {
            words.extend(["--region", region]);
        }
        format!("run `{}`", shell::command(words))
    }
}
