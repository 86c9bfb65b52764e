//! The list of commands, and which module runs each.

use clap::{CommandFactory, Parser, Subcommand};

use super::{apply, args, doctor, drain, explain, plan, status, terminal, update, usage};
use crate::front_end::report::Report;
use crate::model::plan::Plan;
use crate::planning::check::Purpose;

const EXAMPLES: &str = "\
Examples:
  ngplan status                                         see which nodegroups are behind
  ngplan plan new.yaml --from old.yaml                  compare two templates, offline
  ngplan plan cdk.out                                   compare a CDK app with what is deployed
  ngplan prepare template.yaml --stack-name S --yes     in a pipeline, before the usual deploy
  ngplan apply template.yaml --stack-name S --drain     replace a nodegroup without an outage
  ngplan doctor --stack-name S                          find out why a stack is stuck

Exit codes:
  0 done   1 failed   2 wrong usage   3 blocked by a finding   4 --fail-on matched
  5 the plan is stale   6 stopped waiting; the same command resumes";

/// Tells you what a CloudFormation deployment will do to your EKS managed nodegroups, and gets it through
#[derive(Parser)]
#[command(name = "ngplan", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the nodegroups of a region, and say which are behind or unhealthy; never writes
    Status(status::Args),
    /// Show what will happen; never writes to AWS
    Plan(plan::Args),
    /// Run the deployments that hold something, so that your own deployment passes
    #[command(after_help = apply::PREPARE_EXAMPLES, mut_args = args::hide_offline)]
    Prepare(apply::Args),
    /// Run the whole plan
    #[command(after_help = apply::APPLY_EXAMPLES, mut_args = args::hide_offline)]
    Apply(apply::Args),
    /// Update one nodegroup with ordered EKS calls, without a template
    Update(update::Args),
    /// Move the pods off one nodegroup, and delete nothing
    #[command(mut_args = drain::hide_unused)]
    Drain(drain::Args),
    /// Say why a stack is stuck, and which commands free it; never writes
    #[command(mut_arg("verbose", |arg| arg.hide(true)))]
    Doctor(doctor::Args),
    /// Explain a finding: its cause, remedy and source
    Explain(explain::Args),
    /// Print the JSON Schema of the plan format
    #[command(after_help = "Example:\n  ngplan schema > plan.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  ngplan completions bash > ~/.local/share/bash-completion/completions/ngplan")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

/// Ends the process on wrong usage, and after printing the help or the version.
pub fn parse_arguments() -> Command {
    match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => {
            let arguments: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
            usage::without_values(error, &arguments).exit()
        }
    }
}

pub async fn run(command: Command) -> Result<(), Report> {
    match command {
        Command::Status(args) => status::run(args).await,
        Command::Plan(args) => plan::run(args).await,
        Command::Prepare(args) => apply::run(args, Purpose::Prepare).await,
        Command::Apply(args) => apply::run(args, Purpose::Apply).await,
        Command::Update(args) => update::run(args).await,
        Command::Drain(args) => drain::run(args).await,
        Command::Doctor(args) => doctor::run(args).await,
        Command::Explain(args) => explain::run(&args),
        Command::Schema => terminal::print(&format!("{:#}\n", schemars::schema_for!(Plan).as_value())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ngplan", &mut script);
            terminal::print(&String::from_utf8_lossy(&script))
        }
    }
}
