//! Runs `ngplan drain`.

use clap::Arg;

use super::args::{DrainTimeoutArg, EnvironmentArgs, PolicyArgs};
use super::user::Terminal;
use crate::front_end::report::Report;
use crate::model::nodegroup::NodegroupName;
use crate::model::plan::Route;
use crate::planning::Policy;
use crate::planning::check::Purpose;
use crate::workflow::drain::LoneDrain;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ngplan drain --cluster-name prod --nodegroup-name workers
  ngplan drain --cluster-name prod --nodegroup-name workers --undo")]
pub struct Args {
    /// The cluster
    #[arg(long, value_name = "NAME")]
    cluster_name: String,
    /// The nodegroup
    #[arg(long, value_name = "NAME")]
    nodegroup_name: String,
    /// Remove a drain's taint and cordons, so that the nodes take pods again
    #[arg(long)]
    undo: bool,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask. This never overrides a finding
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    drain_timeout: DrainTimeoutArg,
    #[command(flatten)]
    environment: EnvironmentArgs,
}

/// These come with the flags that the commands share, and mean nothing to a drain.
pub fn hide_unused(arg: Arg) -> Arg {
    if matches!(arg.get_id().as_str(), "order" | "no_kubernetes") { arg.hide(true) } else { arg }
}

pub async fn run(args: Args) -> Result<(), Report> {
    let name = NodegroupName { cluster: args.cluster_name, nodegroup: args.nodegroup_name };
    let cloud = args.environment.connect().await?;
    let purpose = if args.dry_run { Purpose::Plan } else { Purpose::Apply };
    let policy = Policy { drain_timeout: args.drain_timeout.get(), ..args.policy.policy(Route::Direct, None, purpose) };
    let mut front_end = Terminal::start(&args.environment, &args.policy);
    front_end.is_approved = args.yes;
    let lone =
        LoneDrain { cloud: &cloud, front_end: &front_end, policy: &policy, name: &name, is_dry_run: args.dry_run };
    if args.undo { lone.undo().await } else { lone.drain().await }
}
