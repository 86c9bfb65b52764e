//! Runs `ngplan prepare` and `ngplan apply`.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use super::args::{EnvironmentArgs, PolicyArgs, RouteArgs, SourceArgs};
use super::aws_options::AwsOptions;
use super::comparison::Comparison;
use super::inputs::InputArgs;
use super::terminal;
use super::user::Terminal;
use crate::front_end::report::Report;
use crate::model::plan::{Plan, Route, Source};
use crate::planning::Policy;
use crate::planning::check::Purpose;
use crate::workflow::admission::{self, AdmissionError, SavedRun};
use crate::workflow::apply::{Apply, ApplyOutcome};
use crate::workflow::files::read_text;
use crate::workflow::load;

pub const PREPARE_EXAMPLES: &str = "\
Examples:
  ngplan prepare template.yaml --stack-name S --yes
  ngplan prepare --template-file template.yaml --stack-name S --parameter-overrides A=1 B=2 --tags team=web
  ngplan prepare cdk.out --stacks 'Prod/*' --exact-tags --yes
  ngplan prepare --plan plan.json --yes";

pub const APPLY_EXAMPLES: &str = "\
Examples:
  ngplan apply template.yaml --stack-name S --max-parallel 1
  ngplan apply template.yaml --stack-name S --drain
  ngplan apply --plan plan.json --yes
  ngplan apply --stack-name S --change-set-name C --route direct";

#[derive(clap::Args)]
pub struct Args {
    /// Run a plan that `ngplan plan --out` saved
    #[arg(long, value_name = "FILE", conflicts_with_all = ["new", "change_set_name", "change_set_file", "order", "max_parallel"])]
    plan: Option<PathBuf>,
    /// Do not ask. This never overrides a finding
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    route: RouteArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    environment: EnvironmentArgs,
    #[command(flatten)]
    aws: AwsOptions,
}

pub async fn run(args: Args, purpose: Purpose) -> Result<(), Report> {
    args.aws.take_effect()?;
    args.aws.require_leave_to_execute()?;
    args.inputs.require_sound_lists()?;
    let mut front_end = Terminal::start(&args.environment, &args.policy);
    front_end.is_approved = args.yes;
    let ending = match &args.plan {
        Some(path) => run_saved(&args, path, purpose, &front_end).await?,
        None => run_fresh(&args, purpose, &front_end).await?,
    };
    report(ending, &args, purpose)
}

async fn run_fresh(args: &Args, purpose: Purpose, front_end: &Terminal<'_>) -> Result<ApplyOutcome, Report> {
    match args.source.comparison()? {
        Comparison::Offline { .. } | Comparison::ChangeSetFiles(_) => Err(AdmissionError::Offline.into()),
        Comparison::ChangeSet { stack_name, name } => {
            let source = Source::ChangeSet { stack_name: stack_name.into(), change_set_name: name.into() };
            let policy = &fresh_policy(args, &source, purpose)?;
            let cloud = &args.environment.connect().await?;
            Apply { cloud, front_end, policy, run_id: run_id() }.change_set(stack_name, name).await
        }
        Comparison::Deployed { new } => {
            let mut inputs = args.inputs.inputs(new, &args.source, &args.route)?;
            let policy = &fresh_policy(args, &Source::Deployed(Box::new(inputs.clone())), purpose)?;
            let project = load::project(&mut inputs, args.inputs.given_parameters()?)?;
            let cloud = &args.environment.connect().await?;
            Apply { cloud, front_end, policy, run_id: run_id() }.templates(project, &inputs, None).await
        }
    }
}

fn fresh_policy(args: &Args, source: &Source, purpose: Purpose) -> Result<Policy, Report> {
    let route = args.route.route.unwrap_or(admission::default_route(source));
    require_flags_fit(args, source, route, purpose)?;
    let policy = args.policy.policy(route, args.route.max_parallel, purpose);
    Ok(Policy { drain_timeout: args.route.drain_timeout.get(), ..policy })
}

async fn run_saved(
    args: &Args,
    path: &Path,
    purpose: Purpose,
    front_end: &Terminal<'_>,
) -> Result<ApplyOutcome, Report> {
    let mut saved = Plan::from_json(&path.display().to_string(), &read_text(path)?)?;
    let route = args.route.route.unwrap_or(admission::default_route_of_saved(&saved));
    require_flags_fit(args, &saved.source, route, purpose)?;
    let run = SavedRun {
        route,
        purpose,
        stack_name: args.source.stack_name.as_deref(),
        allow: &args.policy.allow,
        asks_for_drains: args.route.drain,
        drain_timeout: args.route.drain_timeout.get(),
    };
    let policy = &admission::admit_saved(&mut saved, &run)?;
    let cloud = &args.environment.connect().await?;
    let apply = Apply { cloud, front_end, policy, run_id: run_id() };
    let Source::Deployed(saved_inputs) = &saved.source else { return apply.saved_calls(saved).await };
    let mut inputs = saved_inputs.as_ref().clone();
    args.inputs.add_to(&mut inputs)?;
    let project = load::project(&mut inputs, args.inputs.given_parameters()?)?;
    apply.templates(project, &inputs, Some(saved)).await
}

fn require_flags_fit(args: &Args, source: &Source, route: Route, purpose: Purpose) -> Result<(), Report> {
    if matches!(source, Source::ChangeSet { .. } | Source::Update) {
        args.inputs.require_none_for_change_set()?;
    }
    admission::require_runnable(source, route, purpose)?;
    if route == Route::Direct && args.aws.fail_on_empty_changeset {
        return Err(Report::usage("--fail-on-empty-changeset is about deployments, and the direct route has none")
            .remedy("leave the flag out, or take the stack route"));
    }
    Ok(())
}

fn report(ending: ApplyOutcome, args: &Args, purpose: Purpose) -> Result<(), Report> {
    // On `prepare` the flag is left to the user's own deployment, which has yet to find out whether it is empty.
    let is_empty = matches!(ending, ApplyOutcome::Unchanged | ApplyOutcome::ChangeSetsEmpty);
    if is_empty && purpose == Purpose::Apply && args.aws.fail_on_empty_changeset {
        return Err(Report::failed("there are no changes to deploy")
            .remedy("to accept that, leave out --fail-on-empty-changeset"));
    }
    terminal::say(match ending {
        // The plan, or the progress of the calls, has said it all.
        ApplyOutcome::Unchanged | ApplyOutcome::CallsMade => return Ok(()),
        ApplyOutcome::NothingToPrepare => "There is nothing to prepare. Deploy as usual.\n",
        ApplyOutcome::NothingInspectedToPrepare => {
            "There is nothing to prepare in what was inspected. The rest may still be a combined update.\n"
        }
        ApplyOutcome::Deployed | ApplyOutcome::ChangeSetsEmpty if purpose == Purpose::Prepare => {
            "Prepared. Now deploy as usual.\n"
        }
        ApplyOutcome::Deployed => "Applied.\n",
        ApplyOutcome::ChangeSetsEmpty => "Nothing to do.\n",
    });
    Ok(())
}

/// A random number. The standard library seeds each hasher at random, so no crate is needed for it.
fn run_id() -> u64 {
    RandomState::new().hash_one(std::process::id())
}
