//! Flags that several commands share.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Arg, Args, ValueEnum};

use super::fail_on::FailOn;
use super::{kubeconfig, terminal};
use crate::front_end::report::Report;
use crate::model::plan::{Code, Order, Route};
use crate::planning::check::Purpose;
use crate::planning::sequence::Strategy;
use crate::planning::{DrainTimeout, Policy};
use crate::sdk::{Accounts, KubernetesRoute};

/// Hides the flags of an offline comparison from the help. A command that writes still parses them, so that it can
/// say what to do instead.
pub fn hide_offline(arg: Arg) -> Arg {
    let id = arg.get_id().as_str();
    let is_offline = id.starts_with("from") || matches!(id, "first_deploy" | "change_set_file");
    if is_offline { arg.hide(true) } else { arg }
}

#[derive(Args)]
#[command(next_help_heading = "Source")]
pub struct SourceArgs {
    /// The new template, folder of templates, or CDK cloud assembly
    #[arg(help_heading = None, value_name = "NEW", group = "new")]
    pub path: Option<PathBuf>,
    /// NEW, as `aws cloudformation deploy` names it
    #[arg(long, value_name = "FILE", group = "new")]
    template_file: Option<PathBuf>,
    /// Compare with this old template, folder or assembly, offline
    #[arg(long, value_name = "OLD", requires = "new")]
    pub from: Option<PathBuf>,
    /// Compare with nothing, offline
    #[arg(long, requires = "new", conflicts_with = "from")]
    pub first_deploy: bool,
    /// Saved output of describe-change-set, offline; repeat it for pages, both views and nested change sets
    #[arg(long, value_name = "FILE", conflicts_with_all = ["new", "change_set_name"])]
    pub change_set_file: Vec<PathBuf>,
    /// The stack of a single template or a change set
    #[arg(long, value_name = "NAME")]
    pub stack_name: Option<String>,
    /// An existing change set of that stack
    #[arg(long, value_name = "NAME", requires = "stack_name", conflicts_with = "new")]
    pub change_set_name: Option<String>,
    /// Only the stacks whose name or CDK display name matches
    #[arg(long, value_name = "GLOB", requires = "new")]
    pub stacks: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Policy")]
pub struct RouteArgs {
    /// `stack`: CloudFormation calls EKS, in consecutive deployments. `direct`: ngplan does [default: stack; an
    /// existing change set is applied by the direct route]
    #[arg(long, value_name = "stack|direct", hide_possible_values = true)]
    pub route: Option<Route>,
    /// How many nodegroups may roll or drain at once [default: no limit]
    #[arg(long, value_name = "N")]
    pub max_parallel: Option<NonZeroUsize>,
    /// Move the pods off a nodegroup before it is replaced or removed
    #[arg(long, conflicts_with_all = ["change_set_name", "change_set_file"])]
    pub drain: bool,
    #[command(flatten)]
    pub drain_timeout: DrainTimeoutArg,
}

#[derive(Args)]
#[command(next_help_heading = "Policy")]
pub struct DrainTimeoutArg {
    /// Stop a drain that has made no progress for this long; the old nodes stay [default: 15m]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    pub drain_timeout: Option<Duration>,
}

impl DrainTimeoutArg {
    pub fn get(&self) -> DrainTimeout {
        self.drain_timeout.map(DrainTimeout).unwrap_or_default()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Policy")]
pub struct PolicyArgs {
    /// Which side of the roll config goes on: `config-first`, `version-first`, or `auto`, which puts what shrinks or
    /// evicts after it and the rest before [default: auto]
    #[arg(long, hide_possible_values = true)]
    pub order: Option<Order>,
    /// Accept a finding; `ngplan explain` lists the codes
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = parse_code)]
    pub allow: Vec<Code>,
    /// Exit 4, and write nothing, on `combined`, `roll`, `replacement`, `uncertain` or a finding's code
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub fail_on: Vec<FailOn>,
    /// Stop waiting after this long, such as 90m, not counting the time at the prompt; AWS goes on [default: no limit]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
#[command(next_help_heading = "Environment")]
pub struct EnvironmentArgs {
    /// The AWS region
    #[arg(long)]
    pub region: Option<String>,
    /// The AWS profile
    #[arg(long)]
    pub profile: Option<String>,
    /// Reach Kubernetes as this file says, such as through a tunnel [default: the cluster's endpoint, as your AWS identity]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The context to use, in that file or in your usual kubeconfig
    #[arg(long, value_name = "NAME")]
    pub kube_context: Option<String>,
    /// Do not look at pods and disruption budgets
    #[arg(long, conflicts_with_all = ["kubeconfig", "kube_context"])]
    pub no_kubernetes: bool,
    /// The form of the result on stdout
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Group and cut nothing in a plan's text, and show every event of a deployment
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

pub fn parse_code(text: &str) -> Result<Code, String> {
    text.parse().map_err(|_| "no finding has this code; `ngplan explain` lists them".into())
}

impl SourceArgs {
    pub fn new_side(&self) -> Option<&Path> {
        self.path.as_deref().or(self.template_file.as_deref())
    }
}

impl PolicyArgs {
    pub fn policy(&self, route: Route, max_parallel: Option<NonZeroUsize>, purpose: Purpose) -> Policy {
        Policy {
            strategy: Strategy { route, order: self.order.unwrap_or_default(), max_parallel },
            allow: self.allow.clone(),
            purpose,
            drain_timeout: DrainTimeout::default(),
        }
    }
}

impl EnvironmentArgs {
    pub async fn connect(&self) -> Result<Accounts, Report> {
        let mut kubernetes = None;
        if !self.no_kubernetes {
            let route = KubernetesRoute::choose(self.kubeconfig.as_deref(), self.kube_context.as_deref());
            kubernetes = Some(route.map_err(kubeconfig::report)?);
        }
        Ok(Accounts::load(self.region.clone(), self.profile.clone(), kubernetes, terminal::warn).await)
    }
}

/// These are parsed here and not by clap, whose error would repeat what may be a secret.
pub fn assignments(flag: &str, given: &[String]) -> Result<BTreeMap<String, String>, Report> {
    let mut values = BTreeMap::new();
    for text in given {
        match text.split_once('=') {
            Some((key, value)) if !key.is_empty() => values.insert(key.into(), value.into()),
            _ => return Err(Report::usage(format!("{flag} takes KEY=VALUE"))),
        };
    }
    Ok(values)
}
