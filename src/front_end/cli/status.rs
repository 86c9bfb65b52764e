//! Runs `ngplan status`.

use std::time::SystemTime;

use super::args::{Format, parse_code};
use super::terminal;
use crate::front_end::render::{self, Detail};
use crate::front_end::report::{Outcome, Report};
use crate::model::plan::Code;
use crate::planning::fleet::Status;
use crate::sdk::Accounts;
use crate::workflow::status::{Scope, status};

/// No other finding can come up, so to fail on one would be a check that always passes.
const CODES: [Code; 7] = [
    Code::AmiBehind,
    Code::SupportEnding,
    Code::NodesBehindCluster,
    Code::LaunchTemplateAhead,
    Code::NodegroupUnhealthy,
    Code::NotInspected,
    Code::NotChecked,
];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ngplan status
  ngplan status --cluster-name prod --cluster-name staging --format markdown
  ngplan status --fail-on ami-behind,nodegroup-unhealthy")]
pub struct Args {
    /// Only this cluster; repeat it for more [default: every cluster of the region]
    #[arg(long, value_name = "NAME")]
    cluster_name: Vec<String>,
    /// Exit 4 on a finding with this code, and 1 if a failed read or a running update may hide one
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = code_of_status)]
    fail_on: Vec<Code>,
    /// The AWS region
    #[arg(long)]
    region: Option<String>,
    /// The AWS profile
    #[arg(long)]
    profile: Option<String>,
    /// The form of the result on stdout
    #[arg(long, default_value = "text")]
    format: Format,
    /// Show every finding, where the first few of each code would stand for the rest
    #[arg(long, short)]
    verbose: bool,
}

fn code_of_status(text: &str) -> Result<Code, String> {
    match parse_code(text) {
        Ok(code) if CODES.contains(&code) => Ok(code),
        _ => Err(format!("give one of {}", CODES.map(|code| code.to_string()).join(", "))),
    }
}

pub async fn run(args: Args) -> Result<(), Report> {
    let cloud = Accounts::load(args.region, args.profile.clone(), None, terminal::warn).await;
    let scope = Scope { clusters: args.cluster_name, profile: args.profile, now: SystemTime::now() };
    let status = status(&cloud, scope).await?;
    terminal::print(&match args.format {
        Format::Text => render::fleet::text(&status, Detail::from_flag(args.verbose)),
        Format::Json => format!("{:#}\n", serde_json::json!(status)),
        Format::Markdown => render::fleet::markdown(&status),
    })?;
    require_no_match(&args.fail_on, &status)
}

fn require_no_match(codes: &[Code], status: &Status) -> Result<(), Report> {
    let matches: Vec<String> = codes.iter().filter(|code| status.count(**code) > 0).map(Code::to_string).collect();
    if !matches.is_empty() {
        return Err(Report::new(Outcome::FailOn, format!("--fail-on matched: {}", matches.join(", "))));
    }
    match codes.iter().find(|code| status.may_hide(**code)) {
        Some(code) => {
            Err(Report::failed(format!("--fail-on cannot rule out {code}, because not everything could be compared"))
                .remedy("the findings above say what, and why"))
        }
        None => Ok(()),
    }
}
