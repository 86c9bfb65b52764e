//! `ngplan prepare` and `ngplan apply`.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::FutureExt;

use super::apply_direct;
use super::args::{EnvironmentArgs, PolicyArgs, RouteArgs, SourceArgs};
use super::aws_options::AwsOptions;
use super::inputs::InputArgs;
use super::load::{self, Request};
use super::terminal::{self, Watchdog};
use crate::aws::Accounts;
use crate::check::{Purpose, Verified};
use crate::cloud::Cloud;
use crate::error::{Error, Outcome};
use crate::execute::coverage::{require_same_inputs, require_same_ssm_values};
use crate::execute::stack::{Finish, StackRun};
use crate::plan::{Code, Inputs, Plan, Route, Source};
use crate::planner::{self, Policy};
use crate::sequence::Strategy;
use crate::source::read_text;
use crate::survey;
use crate::target::Project;

pub const PREPARE_EXAMPLES: &str = "\
Examples:
  ngplan prepare template.yaml --stack-name S --yes
  ngplan prepare --template-file template.yaml --stack-name S --parameter-overrides A=1 B=2 --tags team=web
  ngplan prepare cdk.out --stacks 'Prod/*' --exact-tags --yes
  ngplan prepare --plan plan.json --yes";

pub const APPLY_EXAMPLES: &str = "\
Examples:
  ngplan apply template.yaml --stack-name S --max-parallel 1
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

impl Args {
    fn show(&self, plan: Plan) -> Result<Verified, Error> {
        terminal::show(plan, self.environment.format, &self.policy, None)
    }
}

const CLEAN_UP_TIME: Duration = Duration::from_secs(20);
const NOT_OFFLINE: &str = "an offline comparison cannot be applied";
const USE_DEPLOYED: &str =
    "compare with what is deployed: give a template with --stack-name, a folder, or cdk.out, and no --from";

pub async fn run(args: Args, purpose: Purpose) -> Result<(), Error> {
    args.aws.take_effect()?;
    args.aws.require_leave_to_execute()?;
    args.inputs.require_sound_lists()?;
    let watchdog = Watchdog::start(args.policy.timeout);
    if let Some(path) = &args.plan {
        return run_saved(&args, path, purpose, &watchdog).await;
    }
    let request = args.source.request()?;
    let usual = if matches!(request, Request::ChangeSet { .. }) { Route::Direct } else { Route::Stack };
    let policy = args.policy.policy(args.route.route.unwrap_or(usual), args.route.max_parallel, purpose);
    let (cloud, plan) = match request {
        Request::Offline(..) | Request::ChangeSetFiles => return Err(Error::usage(NOT_OFFLINE).remedy(USE_DEPLOYED)),
        Request::ChangeSet { stack_name, name } => {
            let source = Source::ChangeSet { stack_name: stack_name.into(), change_set_name: name.into() };
            require_route(&args, &source, policy.strategy.route, purpose)?;
            let cloud = args.environment.connect().await;
            let inspection = watchdog.guard(survey::change_set(&cloud, stack_name, name, true), Vec::new).await?;
            (cloud, planner::plan(&inspection, source, &policy))
        }
        Request::Deployed(new) => {
            let mut inputs = args.inputs.inputs(new, &args.source)?;
            require_route(&args, &Source::Deployed(Box::default()), policy.strategy.route, purpose)?;
            let (cloud, project) = connect(&args, &mut inputs, &watchdog).await?;
            if policy.strategy.route == Route::Stack {
                return deploy(
                    &args,
                    StackRun::new(&cloud, &project, &inputs, &policy, &watchdog.console, run_id()),
                    None,
                    purpose,
                    &watchdog,
                )
                .await;
            }
            let survey = watchdog.guard(survey::templates(&cloud, &project, &inputs, Route::Direct), Vec::new).await?;
            (cloud, planner::plan(&survey.inspection, Source::Deployed(Box::new(inputs)), &policy))
        }
    };
    let verified = args.show(plan)?;
    apply_direct::run(&cloud, &verified, args.yes, &watchdog).await
}

fn require_route(args: &Args, source: &Source, route: Route, purpose: Purpose) -> Result<(), Error> {
    if matches!(source, Source::ChangeSet { .. } | Source::Update) {
        args.inputs.require_none_for_change_set()?;
    }
    match (source, route, purpose) {
        (Source::Offline, ..) => Err(Error::usage(NOT_OFFLINE).remedy(USE_DEPLOYED)),
        (Source::ChangeSet { .. }, Route::Stack, _) | (Source::ChangeSet { .. }, _, Purpose::Prepare) => {
            Err(Error::usage("a change set has no template to hold anything in")
                .remedy("give the template instead, or use `ngplan apply --route direct`"))
        }
        (_, Route::Direct, Purpose::Prepare) => {
            Err(Error::usage("`prepare` runs deployments, and the direct route has none").remedy("use `ngplan apply`"))
        }
        (_, Route::Direct, _) if args.aws.fail_on_empty_changeset => {
            Err(Error::usage("--fail-on-empty-changeset is about deployments, and the direct route has none")
                .remedy("leave the flag out, or take the stack route"))
        }
        _ => Ok(()),
    }
}

async fn run_saved(args: &Args, path: &Path, purpose: Purpose, watchdog: &Watchdog) -> Result<(), Error> {
    let mut saved = Plan::from_json(&path.display().to_string(), &read_text(path)?)?;
    let is_change_set = matches!(saved.source, Source::ChangeSet { .. });
    let route = args.route.route.unwrap_or(if is_change_set { Route::Direct } else { saved.route });
    require_route(args, &saved.source, route, purpose)?;
    if route != saved.route && !is_change_set {
        return Err(Error::usage("the plan was made for the other route").remedy("plan again with that --route"));
    }
    if let Some(name) =
        args.source.stack_name.as_ref().filter(|name| saved.stacks.iter().all(|bound| bound.stack.name != **name))
    {
        return Err(
            Error::new(Outcome::Stale, format!("the plan is not for stack {name}")).remedy("plan again for that stack")
        );
    }
    saved.allow(&args.policy.allow);
    let strategy = Strategy { route, order: saved.order, max_parallel: saved.max_parallel };
    let policy = Policy { strategy, allow: args.policy.allow.clone(), purpose };
    let Source::Deployed(inputs) = &saved.source else {
        let cloud = args.environment.connect().await;
        watchdog.guard(apply_direct::require_same_target(&cloud, &saved), Vec::new).await?;
        let plan = watchdog.guard(apply_direct::as_direct(&cloud, saved, &policy), Vec::new).await?;
        return apply_direct::run(&cloud, &args.show(plan)?, args.yes, watchdog).await;
    };
    let mut inputs = (**inputs).clone();
    args.inputs.add_to(&mut inputs)?;
    let (cloud, project) = connect(args, &mut inputs, watchdog).await?;
    if let Some(other) = saved.stacks.iter().find(|bound| project.app.root(&bound.stack).is_none()) {
        let here = project
            .app
            .roots()
            .find(|stack| stack.root.name == other.stack.name)
            .map_or("other stacks".into(), |stack| stack.root.to_string());
        let problem = format!("the plan is for {}, and this run is for {here}", other.stack);
        return Err(Error::new(Outcome::Stale, problem).remedy("use the plan's account and region, or plan again"));
    }
    if saved.route == Route::Direct {
        let survey = watchdog.guard(survey::templates(&cloud, &project, &inputs, Route::Direct), Vec::new).await?;
        let now: Vec<_> =
            survey.inspection.stacks.iter().filter(|stack| stack.selected).map(|stack| stack.binding.clone()).collect();
        require_same_inputs(&saved.stacks, &now, &survey.old)?;
        require_same_ssm_values(&saved.stacks, &now)?;
        return apply_direct::run(&cloud, &args.show(saved)?, args.yes, watchdog).await;
    }
    deploy(
        args,
        StackRun::new(&cloud, &project, &inputs, &policy, &watchdog.console, run_id()),
        Some(&saved),
        purpose,
        watchdog,
    )
    .await
}

async fn connect(args: &Args, inputs: &mut Inputs, watchdog: &Watchdog) -> Result<(Accounts, Project), Error> {
    let mut project = load::project(inputs, &args.inputs)?;
    let stages: BTreeSet<_> =
        project.app.roots().filter(|stack| stack.selected).filter_map(|stack| stack.stage.as_deref()).collect();
    if stages.len() > 1 && inputs.stacks.is_empty() {
        let problem = format!("this would write to several stages: {}", Vec::from_iter(stages).join(", "));
        return Err(
            Error::usage(problem).remedy("choose with --stacks, such as --stacks 'Prod/*', or --stacks '*' for all")
        );
    }
    if project.has_duplicates {
        let duplicates = project.findings.iter().filter(|finding| finding.code == Code::CrossStageDependency);
        return Err(Error::usage("two artifacts deploy to one stack")
            .details(duplicates.map(|finding| finding.message.clone()))
            .remedy("choose one by its display name with --stacks"));
    }
    let cloud = args.environment.connect().await;
    watchdog.guard(survey::bind(&cloud, &mut project), Vec::new).await?;
    Ok((cloud, project))
}

async fn deploy(
    args: &Args,
    run: StackRun<'_, impl Cloud>,
    saved: Option<&Plan>,
    purpose: Purpose,
    watchdog: &Watchdog,
) -> Result<(), Error> {
    let (survey, mut plan) = watchdog.guard(run.plan(), Vec::new).await?;
    if let Some(saved) = saved {
        plan.accept_as(saved);
    }
    run.preflight(saved.unwrap_or(&plan), &survey, &plan)?;
    let approved = args.show(plan.clone())?;
    if !plan.deployments.iter().any(|deployment| purpose.runs(deployment)) {
        let has_blind_spot = plan.findings.iter().any(|finding| finding.code == Code::NotInspected);
        if !plan.deployments.is_empty() {
            terminal::say(match has_blind_spot {
                true => "There is nothing to prepare in what was inspected. The rest may still be a combined update.\n",
                false => "There is nothing to prepare. Deploy as usual.\n",
            });
        }
        return accept_nothing_to_deploy(args, purpose);
    }
    terminal::confirm(args.yes, approved.plan()).await?;
    // While a person thinks it over, the stack may move on.
    let result = watchdog.guard(run.run(&approved, args.yes.then_some((survey, plan))), || run.summary()).await;
    let _ = Watchdog::start(Some(CLEAN_UP_TIME)).guard(run.clean_up().map(Ok), Vec::new).await;
    let finish = result?;
    if finish == Finish::NothingToDo {
        accept_nothing_to_deploy(args, purpose)?;
    }
    terminal::say(match (finish, purpose) {
        (_, Purpose::Prepare) => "Prepared. Now deploy as usual.\n",
        (Finish::Deployed, _) => "Applied.\n",
        (Finish::NothingToDo, _) => "Nothing to do.\n",
    });
    Ok(())
}

/// On `prepare` the flag is left to the user's own deployment, which has yet to find out whether it is empty.
fn accept_nothing_to_deploy(args: &Args, purpose: Purpose) -> Result<(), Error> {
    if purpose == Purpose::Apply && args.aws.fail_on_empty_changeset {
        return Err(Error::failed("there are no changes to deploy")
            .remedy("to accept that, leave out --fail-on-empty-changeset"));
    }
    Ok(())
}

fn run_id() -> u64 {
    RandomState::new().hash_one(std::process::id())
}
