//! A random, valid change to stacks of nodegroups, and the command that is to make it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use fastrand::Rng;

use super::app::{Layout, OTHER_REGION, Stack};
use super::command::Command;
use super::dice::{one_in, one_of};
use super::group::{Group, some_of};
use super::sides::Sides;
use crate::model::plan::Order;

/// Two stacks take about twice the runs, and each run reads both. Small stacks keep such a seed quick.
const MOST_GROUPS_IN_EACH_OF_TWO: usize = 2;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub command: Command,
    pub order: Order,
    pub max_parallel: Option<NonZeroUsize>,
    pub disable_rollback: bool,
    /// Every run takes the plan that the first one saved.
    pub saves_plan: bool,
    /// The nodegroup has had more updates than a run reads ahead, and the goal leaves its versions and sizes alone.
    pub has_long_past: bool,
    /// Every stack of the app has them.
    pub stack_tags: Sides<BTreeMap<String, String>>,
    pub layout: Layout,
    /// In the order in which the user deploys them.
    pub stacks: Vec<Stack>,
}

impl Scenario {
    /// Has one stack.
    pub fn random(rng: &mut Rng) -> Self {
        use Command::*;
        let custom = one_of(rng, [CustomUpdate, CustomUpdate, CustomCreate]);
        let command = one_of(rng, [Update, ApplyDirect, Apply, Prepare, custom]);
        let retags = one_in(rng, 4);
        let order = one_of(rng, [Order::Auto, Order::Auto, Order::ConfigFirst, Order::VersionFirst]);
        let max_parallel = NonZeroUsize::new(one_of(rng, [0, 0, 1, 2])).filter(|_| !command.is_custom_resource());
        let disable_rollback = command.takes_stack_route() && one_in(rng, 6);
        let saves_plan = one_in(rng, 4);
        let upgrades_control_plane = one_in(rng, 6);
        let tags = || if command.takes_templates() { some_of(rng, ["release", "cost"]) } else { BTreeMap::new() };
        let stack_tags = Sides::draw(retags, tags);
        let count = if command == Update { 1 } else { one_of(rng, [1, 1, 2, 2, 3]) };
        let group = |index| Group::random(format!("Workers{index}"), command, upgrades_control_plane, rng);
        let stacks = vec![Stack::first(upgrades_control_plane, (0..count).map(group).collect())];
        Self {
            command,
            order,
            max_parallel,
            disable_rollback,
            saves_plan,
            has_long_past: false,
            stack_tags,
            layout: Layout::OneStack,
            stacks,
        }
    }

    /// Whether the user can tell that this text is about `stack`.
    pub fn names(&self, stack: &Stack, text: &str) -> bool {
        let needs_region = self.layout == Layout::TwoRegions;
        text.contains(stack.name) && (!needs_region || text.contains(&*stack.environment.region))
    }

    /// Makes an app of two stacks out of a third of the scenarios whose command takes templates.
    pub fn maybe_add_stack(&mut self, rng: &mut Rng) {
        use Layout::*;
        if !self.command.takes_templates() || !one_in(rng, 3) {
            return;
        }
        self.layout = one_of(rng, [TwoClusters, SharedCluster, TwoRegions, TwoRegions]);
        self.stacks[0].groups.truncate(MOST_GROUPS_IN_EACH_OF_TWO);
        let mut second = Stack { follows_first: one_in(rng, 4), ..self.stacks[0].clone() };
        match self.layout {
            OneStack => unreachable!("it is not drawn"),
            TwoClusters => (second.name, second.cluster) = ("Batch", "batch"),
            SharedCluster => (second.name, second.imports_cluster, second.follows_first) = ("Batch", true, true),
            TwoRegions => second.environment.region = OTHER_REGION.into(),
        }
        // Two stages often have the very same change, and then nothing but the stack tells their steps apart.
        if second.imports_cluster || rng.bool() {
            self.draw_own_change(&mut second, rng);
        }
        self.stacks.push(second);
    }

    pub fn maybe_lengthen_past(&mut self, rng: &mut Rng) {
        if self.command != Command::Update || !one_in(rng, 6) {
            return;
        }
        self.has_long_past = true;
        self.stacks[0].groups[0].keep_versions_and_sizes();
    }

    fn draw_own_change(&self, stack: &mut Stack, rng: &mut Rng) {
        if !stack.imports_cluster {
            stack.upgrades_control_plane = one_in(rng, 6);
        }
        // One cluster cannot have two nodegroups of one name.
        let prefix = if stack.imports_cluster { "Jobs" } else { "Workers" };
        let count = rng.usize(1..=MOST_GROUPS_IN_EACH_OF_TWO);
        let draw = |index| Group::random(format!("{prefix}{index}"), self.command, stack.upgrades_control_plane, rng);
        stack.groups = (0..count).map(draw).collect();
    }
}
