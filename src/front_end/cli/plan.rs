//! Runs `ngplan plan`, and writes the files that it is asked for.

use std::path::{Path, PathBuf};

use super::args::{EnvironmentArgs, PolicyArgs, RouteArgs, SourceArgs};
use super::aws_options::AwsOptions;
use super::comparison::Comparison;
use super::inputs::{InputArgs, Parameters};
use super::next_step::NextStep;
use super::terminal;
use super::user::Terminal;
use crate::front_end::render::safe;
use crate::front_end::report::Report;
use crate::model::plan::{Inputs, Plan};
use crate::model::template::app::App;
use crate::planning::check::Purpose;
use crate::workflow::files::held_templates::HeldTemplate;
use crate::workflow::files::read_text;
use crate::workflow::load::{self, Side};
use crate::workflow::plan::{Planned, Planner};
use crate::workflow::show_and_verify;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ngplan plan new.yaml --from old.yaml
  ngplan plan template.yaml --stack-name S --out plan.json
  ngplan plan cdk.out --stacks 'Prod/*' --format markdown
  ngplan plan --stack-name S --change-set-name C --fail-on combined")]
pub struct Args {
    /// Save the plan, for `prepare --plan` or `apply --plan`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the templates that hold something to this folder, to deploy them by hand
    #[arg(long, value_name = "FOLDER", requires = "new")]
    write_templates: Option<PathBuf>,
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

pub async fn run(args: Args) -> Result<(), Report> {
    args.aws.take_effect()?;
    args.inputs.require_sound_lists()?;
    let comparison = args.source.comparison()?;
    if args.source.new_side().is_none() {
        args.inputs.require_none_for_change_set()?;
    }
    let mut front_end = Terminal::start(&args.environment, &args.policy);
    let policy = args.policy.policy(args.route.route.unwrap_or_default(), args.route.max_parallel, Purpose::Plan);
    let planner = Planner { policy: &policy, bucket: args.inputs.s3_bucket.as_deref() };
    let (planned, parameters) = make_plan(&args, comparison, &planner, &front_end).await?;
    write_files(&args, &planned)?;

    let Planned { plan, inspection, project } = planned;
    // The process is about to end, and freeing a large app piece by piece would only delay that.
    std::mem::forget((inspection, project));
    front_end.next_step = next_step(&args, &plan, &parameters);
    show_and_verify(&front_end, plan, &policy)?;
    Ok(())
}

async fn make_plan(
    args: &Args,
    comparison: Comparison<'_>,
    planner: &Planner<'_>,
    front_end: &Terminal<'_>,
) -> Result<(Planned, Parameters), Report> {
    match comparison {
        Comparison::Offline { new, old } => {
            let mut inputs = args.inputs.inputs(new, &args.source, &args.route)?;
            let project = load::project(&mut inputs, args.inputs.given_parameters()?)?;
            let old = old_side(args, old, &inputs)?;
            Ok((planner.offline(old, project, &inputs, args.environment.region.as_deref())?, inputs.parameters))
        }
        Comparison::ChangeSetFiles(paths) => {
            Ok((planner.change_set_files(paths, args.source.stack_name.as_deref())?, Parameters::new()))
        }
        Comparison::ChangeSet { stack_name, name } => {
            let cloud = args.environment.connect().await?;
            Ok((planner.change_set(&cloud, front_end, stack_name, name).await?, Parameters::new()))
        }
        Comparison::Deployed { new } => {
            let mut inputs = args.inputs.inputs(new, &args.source, &args.route)?;
            let project = load::project(&mut inputs, args.inputs.given_parameters()?)?;
            let cloud = args.environment.connect().await?;
            let parameters = inputs.parameters.clone();
            Ok((planner.templates(&cloud, front_end, project, inputs).await?, parameters))
        }
    }
}

fn old_side(args: &Args, path: Option<&Path>, inputs: &Inputs) -> Result<App, Report> {
    let Some(path) = path else { return Ok(App::default()) };
    let mut old = load::old_side(path, inputs)?;
    load::give(&mut old, Side::Old, &args.inputs.values_of_old_side()?)?;
    Ok(old)
}

fn write_files(args: &Args, planned: &Planned) -> Result<(), Report> {
    // The templates are rendered first, so that a failure to render them leaves no plan behind.
    let templates = match &args.write_templates {
        Some(folder) => planned.held_templates(folder)?,
        None => Vec::new(),
    };
    if let Some(path) = &args.out {
        save(&planned.plan, path)?;
    }
    if let Some(folder) = &args.write_templates {
        for template in &templates {
            write_template(folder, template).map_err(|error| unwritable(&template.path, &error))?;
            terminal::say(&format!("wrote {}\n", safe(template.path.display())));
        }
    }
    Ok(())
}

fn write_template(folder: &Path, template: &HeldTemplate) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    std::fs::write(&template.path, &template.text)
}

/// Overwrites only an empty file or another plan, so that a mistyped path cannot destroy a template.
fn save(plan: &Plan, path: &Path) -> Result<(), Report> {
    if path.is_file() && !is_empty_or_plan(path) {
        let problem = format!("{}: exists, and is not a plan", path.display());
        return Err(Report::failed(problem).remedy("give --out another path"));
    }
    std::fs::write(path, plan.to_json()).map_err(|error| unwritable(path, &error))
}

fn is_empty_or_plan(path: &Path) -> bool {
    read_text(path).is_ok_and(|text| text.trim().is_empty() || text.contains("\"format_version\""))
}

fn unwritable(path: &Path, error: &std::io::Error) -> Report {
    Report::failed(format!("{}: cannot be written: {error}", path.display()))
        .remedy("check the path and its permissions")
}

fn next_step(args: &Args, plan: &Plan, parameters: &Parameters) -> Option<String> {
    let Args { out, source, inputs, route, policy, environment, aws, .. } = args;
    NextStep { plan, out: out.as_deref(), source, inputs, parameters, route, policy, environment, aws }.sentence()
}
