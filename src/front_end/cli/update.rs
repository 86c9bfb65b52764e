//! Runs `ngplan update`, whose flags make one goal.

use std::collections::BTreeMap;

use super::args::{EnvironmentArgs, PolicyArgs, assignments};
use super::user::Terminal;
use crate::front_end::report::Report;
use crate::model::nodegroup::{
    DesiredSize, Effect, Goal, LaunchTemplate, LaunchTemplateVersion, NodegroupName, Scaling, Settings, Taint,
    TaintKey, UpdateConfig,
};
use crate::model::plan::Route;
use crate::model::template::parse::parse;
use crate::planning::check::Purpose;
use crate::workflow::update::{Wanted, preview, update};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ngplan update --cluster-name prod --nodegroup-name workers --release-version latest
  ngplan update --cluster-name prod --nodegroup-name workers --launch-template-version '$Latest' --label tier=web
  ngplan update --cluster-name prod --nodegroup-name workers --max-size 20 --dry-run
  ngplan update --cluster-name prod --nodegroup-name workers --node-repair-config '{Enabled: true}'")]
pub struct Args {
    /// The cluster
    #[arg(long, value_name = "NAME")]
    cluster_name: String,
    /// The nodegroup
    #[arg(long, value_name = "NAME")]
    nodegroup_name: String,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask. This never overrides a finding
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    environment: EnvironmentArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Changes")]
struct Changes {
    /// Such as 1.33. A new minor brings its newest AMI, unless a release is given; the present minor changes nothing
    #[arg(long, value_name = "MINOR")]
    kubernetes_version: Option<String>,
    /// The AMI release, such as 1.33.5-20251029, or `latest` for the newest that AWS publishes
    #[arg(long, value_name = "RELEASE")]
    release_version: Option<String>,
    /// A number, $Latest or $Default
    #[arg(long, value_name = "VERSION", value_parser = launch_template_version)]
    launch_template_version: Option<LaunchTemplateVersion>,
    /// Roll even when a pod disruption budget stops a node from draining
    #[arg(long)]
    force: bool,
    /// Add or change a label
    #[arg(long, value_name = "KEY=VALUE")]
    label: Vec<String>,
    /// Remove a label
    #[arg(long, value_name = "KEY")]
    remove_label: Vec<String>,
    /// Add or change a taint; the effect is spelt as in EKS or as in Kubernetes
    #[arg(long, value_name = "KEY=VALUE:EFFECT", value_parser = taint)]
    taint: Vec<Taint>,
    /// Remove a taint
    #[arg(long, value_name = "KEY:EFFECT", value_parser = |text: &str| taint(text).map(|taint| taint.identity()))]
    remove_taint: Vec<TaintKey>,
    /// Add or change a tag
    #[arg(long, value_name = "KEY=VALUE")]
    tag: Vec<String>,
    /// Remove a tag
    #[arg(long, value_name = "KEY")]
    remove_tag: Vec<String>,
    /// The fewest nodes; a smaller nodegroup is lifted to it
    #[arg(long, value_name = "N")]
    min_size: Option<i32>,
    /// The most nodes
    #[arg(long, value_name = "N")]
    max_size: Option<i32>,
    /// The size to have now; lowering it ignores pod disruption budgets
    #[arg(long, value_name = "N")]
    desired_size: Option<i32>,
    /// How many nodes a roll takes out at once
    #[arg(long, value_name = "N")]
    max_unavailable: Option<i32>,
    /// The same, as a share of the nodes
    #[arg(long, value_name = "PERCENT", conflicts_with = "max_unavailable")]
    max_unavailable_percentage: Option<i32>,
    /// MINIMAL terminates nodes before it launches others
    #[arg(long, value_name = "STRATEGY", value_parser = ["DEFAULT", "MINIMAL"])]
    update_strategy: Option<String>,
    /// Fields of NodeRepairConfig, as JSON or YAML in CloudFormation's shape
    #[arg(long, value_name = "BLOCK")]
    node_repair_config: Option<String>,
    /// Fields of WarmPoolConfig, as JSON or YAML in CloudFormation's shape
    #[arg(long, value_name = "BLOCK")]
    warm_pool_config: Option<String>,
}

fn taint(text: &str) -> Result<Taint, &'static str> {
    let (pair, effect) = text.rsplit_once(':').ok_or("the effect is missing")?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let effect: Effect = effect
        .parse()
        .map_err(|_| "the effect is NoSchedule, NoExecute or PreferNoSchedule, or EKS's spelling of one")?;
    if key.is_empty() { Err("the key is missing") } else { Ok(Taint { key: key.into(), value: value.into(), effect }) }
}

fn launch_template_version(text: &str) -> Result<LaunchTemplateVersion, &'static str> {
    let version = LaunchTemplateVersion::from(text.to_owned());
    match text.parse::<std::num::NonZeroU64>() {
        Ok(number) => Ok(LaunchTemplateVersion::Number(number.get())),
        Err(_) if version.is_alias() => Ok(version),
        Err(_) => Err("give a number, '$Latest' or '$Default', with quotes that keep the shell from reading the $"),
    }
}

impl Changes {
    fn wanted(self) -> Result<Wanted, Report> {
        let mut goal = Goal {
            set: self.settings()?,
            desired_size: self.desired_size.map(DesiredSize::Exactly),
            remove_labels: self.remove_label,
            remove_taints: self.remove_taint,
            remove_tags: self.remove_tag,
        };
        if let Some(key) = key_both_set_and_removed(&goal) {
            return Err(Report::usage(format!("{key} is both set and removed")).remedy("leave one of the two out"));
        }
        if goal == Goal::default() {
            return Err(Report::usage("no change is given").remedy("`ngplan update --help` lists them"));
        }
        // This comes after the check above, because `--force` alone is no change.
        if self.force {
            goal.set.force_update_enabled = Some(true);
        }
        let newest = goal.set.release_version.take_if(|release| release.eq_ignore_ascii_case("latest"));
        Ok(Wanted { goal, takes_newest_release: newest.is_some() })
    }

    fn settings(&self) -> Result<Settings, Report> {
        let blocks = self.blocks()?;
        let launch_template =
            LaunchTemplate { version: self.launch_template_version.clone(), ..LaunchTemplate::default() };
        let scaling = Scaling { min_size: self.min_size, max_size: self.max_size, desired_size: None };
        let update_config = UpdateConfig {
            max_unavailable: self.max_unavailable,
            max_unavailable_percentage: self.max_unavailable_percentage,
            update_strategy: self.update_strategy.clone(),
        };
        Ok(Settings {
            version: self.kubernetes_version.clone(),
            release_version: self.release_version.clone(),
            launch_template: unless_empty(launch_template),
            labels: unless_empty(assignments("--label", &self.label)?),
            taints: unless_empty(self.taint.clone()),
            scaling_config: unless_empty(scaling),
            update_config: unless_empty(update_config),
            tags: unless_empty(assignments("--tag", &self.tag)?),
            ..blocks
        })
    }

    /// The settings that are given in a template's shape, and so are read as a template's are.
    fn blocks(&self) -> Result<Settings, Report> {
        let mut blocks = serde_json::Map::new();
        if let Some(text) = &self.node_repair_config {
            blocks.insert("NodeRepairConfig".into(), block("--node-repair-config", text)?);
        }
        if let Some(text) = &self.warm_pool_config {
            blocks.insert("WarmPoolConfig".into(), block("--warm-pool-config", text)?);
        }
        let (settings, unreadable) = Settings::read(blocks);
        if let Some(bad) = unreadable.first() {
            return Err(Report::usage(format!("{}: {}", bad.key, bad.problem))
                .remedy("give the block as it is written in a template"));
        }
        Ok(settings)
    }
}

fn block(flag: &str, text: &str) -> Result<serde_json::Value, Report> {
    let node = parse(flag, text).map_err(|error| Report::usage(error.to_string()))?;
    Ok(node.to_json())
}

fn unless_empty<T: Default + PartialEq>(value: T) -> Option<T> {
    if value == T::default() { None } else { Some(value) }
}

fn key_both_set_and_removed(goal: &Goal) -> Option<&String> {
    if let Some(label) = goal.remove_labels.iter().find(|key| has_key(&goal.set.labels, key)) {
        return Some(label);
    }
    if let Some(tag) = goal.remove_tags.iter().find(|key| has_key(&goal.set.tags, key)) {
        return Some(tag);
    }
    let taint = goal.remove_taints.iter().find(|taint| goal.set.taint(taint).is_some())?;
    Some(&taint.key)
}

fn has_key(map: &Option<BTreeMap<String, String>>, key: &str) -> bool {
    map.as_ref().is_some_and(|map| map.contains_key(key))
}

pub async fn run(args: Args) -> Result<(), Report> {
    let wanted = args.changes.wanted()?;
    let name = NodegroupName { cluster: args.cluster_name, nodegroup: args.nodegroup_name };
    let cloud = args.environment.connect().await?;
    let policy = args.policy.policy(Route::Direct, None, Purpose::Apply);
    let mut front_end = Terminal::start(&args.environment, &args.policy);
    front_end.is_approved = args.yes;
    if args.dry_run {
        return preview(&cloud, &front_end, &name, wanted, &policy).await.map(drop);
    }
    update(&cloud, &front_end, &name, wanted, &policy).await
}
