//! The promises, checked from the scenario and the world's own records. Nothing here calls the product.

use std::ops::RangeInclusive;
use std::time::Duration;

use ngplan_sim::{
    Action, ChangeSet, HandlerMode, InvocationState, Mover, Nodegroup, Origin, Request, Service, SizeChange,
    StackStatus, UpdateKind, UpdateStatus, World,
};

use super::app::{Layout, Stack};
use super::faults::{Faults, LONGEST_LAG};
use super::scenario::{Command, Group, NEW_MINOR, Scenario, Side};
use super::tally::Tally;
use super::values::{self, LAUNCH_TEMPLATE_VERSION, SIZE, Values, property};

/// The error says which promise is broken.
pub type Verdict = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($broken:tt)+) => {
        if !$holds {
            return Err(format!($($broken)+));
        }
    };
}
pub(super) use require;

/// Judges one stack, so that what befalls another excuses nothing here.
pub struct Judge<'a> {
    scenario: &'a Scenario,
    pub stack: &'a Stack,
    started_at: Duration,
    groups: Vec<Expected<'a>>,
}

struct Expected<'a> {
    group: &'a Group,
    before: Values,
    after: Values,
    /// The live values at the start.
    initial: Values,
}

/// One nodegroup's history.
struct Case<'a> {
    scenario: &'a Scenario,
    judge: &'a Judge<'a>,
    expected: &'a Expected<'a>,
    world: &'a World,
    live: &'a Nodegroup,
    rollbacks: Vec<RangeInclusive<Duration>>,
}

impl<'a> Judge<'a> {
    pub fn new(scenario: &'a Scenario, stack: &'a Stack, world: &World) -> Self {
        let expect = |group: &'a Group| Expected {
            group,
            before: values::declared(scenario, group, Side::Before),
            after: values::declared(scenario, group, Side::After),
            initial: values::live(&live(world, stack, group).settings),
        };
        Self { scenario, stack, started_at: world.now(), groups: stack.groups.iter().map(expect).collect() }
    }

    /// What has to hold however far the change has come. `transcript` is what the user has been told.
    pub fn safety(
        &self,
        world: &mut World,
        faults: &Faults,
        transcript: &[(Duration, String)],
        tally: &mut Tally,
    ) -> Verdict {
        self.judge_in_its_region(world, |world| {
            for case in self.cases(world) {
                let verdict = case.no_combined_update(tally).and(case.rolls_once()).and(case.writes_only_the_change());
                let verdict = verdict.and(case.keeps_capacity(faults, transcript, tally));
                verdict.map_err(|broken| format!("{}: {broken}", case.live.name))?;
            }
            Ok(())
        })
    }

    pub fn goal(&self, world: &mut World) -> Verdict {
        self.judge_in_its_region(world, |world| self.at_goal(world))
    }

    /// The world finds stacks, clusters and launch templates by name, in one region at a time.
    fn judge_in_its_region(&self, world: &mut World, judge: impl FnOnce(&World) -> Verdict) -> Verdict {
        let Stack { name, environment, .. } = self.stack;
        let verdict = world.within(environment, |world| judge(world));
        verdict.map_err(|broken| format!("{name} in {}: {broken}", environment.region))
    }

    fn at_goal(&self, world: &World) -> Verdict {
        if self.scenario.command.deploys() {
            let (stack, own) = (self.stack.deployed(world), self.scenario.template(self.stack, Side::After));
            // CloudFormation may decline a deployment that only takes out holds which have the template's own values.
            let is_no_change = |it: &&ChangeSet| it.template() == own && it.has_no_changes();
            require!(!stack.status.is_in_progress() && !stack.status.is_failed(), "the stack is {}", stack.status);
            require!(
                stack.template() == own || world.change_set_history(self.stack.name).iter().any(is_no_change),
                "the deployed template is not the user's"
            );
            require!(*stack.tags() == self.scenario.stack_tags.after, "the stack has tags {:?}", stack.tags());
        }
        let is_upgraded = world.cluster(self.stack.cluster).version == NEW_MINOR;
        require!(is_upgraded == self.stack.upgrades_control_plane, "the control plane has the wrong version");
        self.cases(world).try_for_each(|case| case.at_goal().map_err(|broken| format!("{}: {broken}", case.live.name)))
    }

    pub fn has_autoscaled(&self, world: &World) -> bool {
        self.cases(world).any(|case| case.autoscaled().next().is_some())
    }

    pub fn has_failed_update(&self, world: &World) -> bool {
        self.cases(world).flat_map(|case| &case.live.updates).any(|update| update.status == UpdateStatus::Failed)
    }

    pub fn has_update_by_someone_else(&self, world: &World) -> bool {
        let mut updates = self.cases(world).flat_map(|case| &case.live.updates);
        updates.any(|update| update.by == Origin::SomeoneElse && update.started_at >= self.started_at)
    }

    /// Whether the user can tell that this line of the transcript is about this stack.
    pub fn is_named_in(&self, line: &str) -> bool {
        let needs_region = self.scenario.layout == Layout::TwoRegions;
        line.contains(self.stack.name) && (!needs_region || line.contains(&*self.stack.environment.region))
    }

    fn cases<'b>(&'b self, world: &'b World) -> impl Iterator<Item = Case<'b>> {
        self.groups.iter().map(move |expected| Case {
            scenario: self.scenario,
            judge: self,
            expected,
            world,
            live: live(world, self.stack, expected.group),
            rollbacks: rollbacks(world, self.stack),
        })
    }
}

fn live<'a>(world: &'a World, stack: &Stack, group: &Group) -> &'a Nodegroup {
    let mut newest_first = world.nodegroups().iter().rev();
    newest_first.find(|it| stack.has(it) && it.name == group.name).expect("the nodegroup exists")
}

/// What has to hold of all the stacks together, however far the change has come.
pub fn app_safety(scenario: &Scenario, world: &World, faults: &Faults, tally: &mut Tally) -> Verdict {
    let groups: usize = scenario.stacks.iter().map(|stack| stack.groups.len()).sum();
    require!(world.nodegroups().len() == groups, "a nodegroup was replaced");
    let service = if scenario.command.takes_stack_route() { Service::CloudFormation } else { Service::Eks };
    let stray = world.requests().find(|request| request.is_write() && request.service() != service);
    require!(stray.is_none(), "a write is not of this route: {stray:?}");
    verdicts(world, faults, tally)?;
    // The limit is each run's own.
    let is_unbounded = !scenario.command.takes_stack_route() && (faults.second_runner || faults.stale_reads);
    let limit = scenario.max_parallel.filter(|_| !is_unbounded).map_or(usize::MAX, Into::into);
    require!(most_rolls_at_once(scenario, world) <= limit, "more than {limit} nodegroups rolled at once");
    let has_rolled = |stack: &&Stack| world.nodegroups().iter().any(|it| stack.has(it) && it.roll_count() > 0);
    if limit < usize::MAX && scenario.stacks.iter().filter(has_rolled).count() > 1 {
        tally.add("limits kept across two stacks that roll", 1);
    }
    Ok(())
}

/// The rolls that a rollback starts are CloudFormation's own, and do not count.
fn most_rolls_at_once(scenario: &Scenario, world: &World) -> usize {
    let mut rolls = Vec::new();
    for stack in &scenario.stacks {
        let rollbacks = rollbacks(world, stack);
        let all = world.nodegroups().iter().filter(|nodegroup| stack.has(nodegroup)).flat_map(Nodegroup::rolls);
        rolls.extend(all.filter(|roll| !rollbacks.iter().any(|rollback| rollback.contains(&roll.started_at))));
    }
    let running_at = |at: Duration| {
        rolls.iter().filter(|roll| roll.started_at <= at && roll.ended_at.is_none_or(|ended| at < ended)).count()
    };
    rolls.iter().map(|roll| running_at(roll.started_at)).max().unwrap_or(0)
}

/// Every request of a custom resource gets one verdict. A duplicate of a leg may say it again, but not another.
fn verdicts(world: &World, faults: &Faults, tally: &mut Tally) -> Verdict {
    let is_killed = world.invocations().iter().any(|it| it.state == InvocationState::TimedOut);
    // It goes on trying to answer until its last moment.
    require!(!is_killed || faults.outages, "the function ran into its timeout");
    for request in world.custom_requests() {
        let id = &request.event["RequestId"];
        let legs = || world.invocations().iter().filter(|it| it.payload["RequestId"] == *id);
        let is_given_up = legs().any(|it| it.attempt == 3 && matches!(it.state, InvocationState::Failed(_)));
        if request.timed_out && faults.outages && is_given_up {
            tally.add("excepted: an outage outlasted Lambda's retries", 1);
            continue;
        }
        let Some(first) = request.responses.first().filter(|_| !request.timed_out) else {
            return Err(format!("request {id} got no verdict in time"));
        };
        request.responses.iter().try_for_each(|response| request.check(response))?;
        let is_repeated = legs().count() > legs().map(|it| it.depth as usize).max().unwrap_or(0);
        let may_repeat = is_repeated || faults.lost_replies || faults.outages;
        require!(may_repeat || request.responses.len() == 1, "request {id} was answered twice");
        let other = request.responses.iter().find(|it| it.body["Status"] != first.body["Status"]);
        if let Some(other) = other {
            // A leg looks at the stack just before it answers. That look can fail, or come a moment too early.
            let is_blind = faults.outages || other.at - first.at < Duration::from_secs(2);
            require!(is_repeated && is_blind, "request {id} got two verdicts, the second at {:?}", other.at);
            tally.add("excepted: a duplicate could not see the first verdict", 1);
        }
        tally.add("custom-resource requests", 1);
        tally.add("custom-resource requests of several legs", legs().any(|it| it.depth > 1).into());
        tally.add("custom-resource requests with a repeated leg", is_repeated.into());
    }
    Ok(())
}

/// When the stack was rolling back.
pub fn rollbacks(world: &World, stack: &Stack) -> Vec<RangeInclusive<Duration>> {
    let events: Vec<_> = stack.deployed(world).events.iter().filter(|event| event.logical_id == stack.name).collect();
    let starts = events.iter().enumerate().filter(|(_, event)| event.status == StackStatus::UpdateRollbackInProgress);
    starts.map(|(index, event)| event.at..=events.get(index + 1).map_or(Duration::MAX, |next| next.at)).collect()
}

impl Case<'_> {
    fn no_combined_update(&self, tally: &mut Tally) -> Verdict {
        let refused = self.live.combined_updates_refused;
        let has_drifted = self.expected.before.contains_key(SIZE) && self.autoscaled().next().is_some();
        let compares_live_state = self.world.switches.handler_mode == HandlerMode::Live;
        require!(refused == 0 || (compares_live_state && has_drifted), "a combined update reached CloudFormation");
        tally.add("excepted: a drifted size counted as a combined update", refused);
        Ok(())
    }

    fn rolls_once(&self) -> Verdict {
        let rolls = self.live.rolls();
        if let Some(first) = rolls.first() {
            // A rollback may leave a launch template ahead of the nodegroup that follows it.
            let is_left_ahead =
                self.follows_launch_template() && self.rolled_back_within(Duration::ZERO, first.started_at);
            require!(self.must_roll() || is_left_ahead, "it rolled, although no version changes");
        }
        for [earlier, later] in rolls.array_windows() {
            let sent_at = earlier.started_at.saturating_sub(self.lateness());
            let is_retry = earlier.status == UpdateStatus::Failed || self.rolled_back_within(sent_at, later.started_at);
            require!(
                is_retry,
                "it rolled twice for one change, at {:?} and {:?}",
                earlier.started_at,
                later.started_at
            );
        }
        Ok(())
    }

    fn writes_only_the_change(&self) -> Verdict {
        let Expected { group, before, after, .. } = self.expected;
        for request in self.world.log().iter().filter(|it| it.is_write() && it.was_accepted() && self.is_about_it(it)) {
            if request.caller.origin == Origin::SomeoneElse {
                continue;
            }
            let undoes = self.rolled_back_within(request.at.saturating_sub(self.lateness()), request.at);
            for (name, value) in values::written(request) {
                let is_asked = match property(&name) {
                    // `keeps_capacity` judges the size, and CloudFormation sends the limits with it.
                    "scalingconfig" if name == SIZE || request.caller.origin == Origin::CloudFormation => true,
                    // The custom resource's rollback keeps room for the nodes that are there.
                    "scalingconfig" if undoes => true,
                    // A new stack tag shows through while the nodegroup's own tag of that key is held.
                    "tags" if request.caller.origin == Origin::CloudFormation && self.is_changing_stack_tag(&name) => {
                        true
                    }
                    "labels" | "taints" | "tags" | "scalingconfig" => {
                        let (from, to) = (before.get(&name), after.get(&name));
                        // It may also have to be put right after a rollback.
                        let may_be_off = self.rollbacks.iter().any(|rollback| *rollback.end() < request.at);
                        (from != to || may_be_off) && (value.as_ref() == to || (undoes && value.as_ref() == from))
                    }
                    block => self.changes(block),
                };
                require!(is_asked, "{} wrote {name} = {value:?}, which the change does not ask for", request.action);
            }
        }
        for update in &self.live.updates {
            let UpdateKind::Version { target, forced, .. } = &update.kind else { continue };
            let forces = |side| group.properties.of(side)["ForceUpdateEnabled"] == true;
            let may_force = forces(Side::After) || (update.by == Origin::CloudFormation && forces(Side::Before));
            require!(!forced || may_force, "a roll was forced unasked");
            if update.by == Origin::Client || !self.is_rolling_back(update.started_at) {
                self.matches_goal(&values::software(target)).map_err(|wrong| format!("after a roll, {wrong}"))?;
            }
        }
        Ok(())
    }

    fn keeps_capacity(&self, faults: &Faults, transcript: &[(Duration, String)], tally: &mut Tally) -> Verdict {
        let group = self.expected.group;
        let (old, new) = (group.declared_size(Side::Before), group.declared_size(Side::After));
        let asked = new.filter(|_| new < old || (new != old && self.scenario.command == Command::Update));
        for fall in self.live.size_changes.iter().filter(|it| it.to < it.from && it.by != Mover::Autoscaler) {
            let by_handler = fall.by == Mover::Call(Origin::CloudFormation);
            let switches = &self.world.switches;
            let may_reset =
                switches.any_config_update_resets_desired_size || switches.handler_mode == HandlerMode::Live;
            let warning = format!("desired-size-drift: {}", group.name);
            let is_its_warning = |line: &str| line.contains(&warning) && self.judge.is_named_in(line);
            let is_warned = || transcript.iter().any(|(at, line)| *at <= fall.at && is_its_warning(line));
            let exception = if asked.is_some_and(|asked| fall.to >= asked) {
                "sizes lowered as asked"
            } else if by_handler && self.is_rolling_back(fall.at) {
                "excepted: a rollback restored DesiredSize"
            } else if by_handler && may_reset && is_warned() {
                "excepted: DesiredSize was reset after a warning"
            } else if self.lost_a_race(fall, if faults.stale_reads { LONGEST_LAG } else { Duration::ZERO }) {
                "excepted: the autoscaler moved after the last read"
            } else {
                return Err(format!("its size fell unasked: {fall:?}"));
            };
            tally.add(exception, 1);
        }
        Ok(())
    }

    /// No call of EKS or CloudFormation is conditional, so a move after the last read cannot be seen.
    fn lost_a_race(&self, fall: &SizeChange, lag: Duration) -> bool {
        let earlier = || self.world.log().iter().rev().filter(|it| it.at <= fall.at && it.was_accepted());
        let write = match fall.by {
            Mover::Call(Origin::Client) => {
                earlier().find(|it| it.action == Action::UpdateNodegroupConfig && self.is_about_it(it))
            }
            _ => earlier().find(|it| it.action == Action::ExecuteChangeSet && self.is_about_its_stack(it)),
        };
        let Some(write) = write else { return false };
        let is_its_read = |it: &&Request| {
            let is_writers = it.caller == write.caller || write.caller.origin == Origin::SomeoneElse;
            it.action == Action::DescribeNodegroup && it.at <= write.at && is_writers && self.is_about_it(it)
        };
        let Some(read) = earlier().find(is_its_read) else { return false };
        // While a config update runs, EKS may go on showing the sizes from before it.
        let since = read.at.saturating_sub(lag + self.world.timing.config_update);
        self.autoscaled().any(|it| (since..=fall.at).contains(&it.at) && it.from <= fall.to && fall.to < it.to)
    }

    fn at_goal(&self) -> Verdict {
        let Expected { group, after, initial, .. } = self.expected;
        let running = self.live.running_update().filter(|update| update.by != Origin::SomeoneElse);
        require!(running.is_none(), "an update is still running");
        let mut live = values::live(&self.live.settings);
        live.remove("labels.colleague");
        let missing =
            after.keys().chain(initial.keys().filter(|name| self.stays(name))).find(|it| !live.contains_key(*it));
        require!(missing.is_none(), "it lacks {missing:?}");
        self.matches_goal(&live)?;
        if self.autoscaled().next().is_none() {
            let least = group.properties.after["ScalingConfig"]["MinSize"].as_i64().unwrap_or(0);
            let wanted = group.declared_size(Side::After).unwrap_or(group.size.max(least));
            require!(live[SIZE] == wanted.to_string(), "its size is {}, and not {wanted}", live[SIZE]);
        }
        if let (Some(data), Some(used)) = (&group.launch_template, &self.live.settings.software.launch_template) {
            let runs = self.world.launch_template(&used.id).data(used.version);
            require!(*runs == data.after, "its nodes run launch template data {runs}");
        }
        Ok(())
    }

    /// Each of these live values is the declared one, or else what it was at the start.
    fn matches_goal(&self, live: &Values) -> Verdict {
        let Expected { before, after, initial, .. } = self.expected;
        for (name, value) in live.iter().filter(|(name, _)| *name != SIZE) {
            let is_right = match after.get(name) {
                Some(wanted) => value == wanted,
                None if self.stays(name) => initial.get(name) == Some(value),
                None => !(before.contains_key(name) && matches!(property(name), "labels" | "taints" | "tags")),
            };
            require!(is_right, "{name} is {value}");
        }
        Ok(())
    }

    /// Whether a value that the new side does not declare has to stay as it was.
    fn stays(&self, name: &str) -> bool {
        // CloudFormation's own version call pins nothing that the template leaves out.
        let is_pinned = !self.scenario.command.takes_stack_route();
        let has_custom_ami = self.live.fixed.ami_type == "CUSTOM";
        match property(name) {
            "labels" | "taints" | "tags" => !self.expected.before.contains_key(name),
            "version" => is_pinned,
            "releaseversion" => is_pinned && !has_custom_ami && !self.changes("version"),
            _ if name == LAUNCH_TEMPLATE_VERSION => !self.follows_launch_template(),
            block => !self.changes(block),
        }
    }

    fn changes(&self, wanted: &str) -> bool {
        let Expected { before, after, .. } = self.expected;
        let is_part = |(name, _): &(&String, &String)| property(name) == wanted;
        !before.iter().filter(is_part).eq(after.iter().filter(is_part))
    }

    fn is_changing_stack_tag(&self, name: &str) -> bool {
        let (tags, key) = (&self.scenario.stack_tags, name.trim_start_matches("tags."));
        tags.before.get(key) != tags.after.get(key)
    }

    fn must_roll(&self) -> bool {
        let tags_mint = self.scenario.stack_tags.differ() && self.world.switches.tag_mints_launch_template_version;
        let is_minted = self.expected.group.launch_template.as_ref().is_some_and(|data| data.differ() || tags_mint);
        is_minted || ["version", "releaseversion", "launchtemplate"].iter().any(|name| self.changes(name))
    }

    fn follows_launch_template(&self) -> bool {
        self.expected.group.launch_template.is_some()
    }

    fn autoscaled(&self) -> impl Iterator<Item = &SizeChange> {
        self.live.size_changes.iter().filter(|it| it.by == Mover::Autoscaler && it.at >= self.judge.started_at)
    }

    /// The SDK may still be retrying a leg's call when a duplicate of that leg has answered.
    fn lateness(&self) -> Duration {
        Duration::from_secs(if self.scenario.command.is_custom_resource() { 20 } else { 0 })
    }

    fn rolled_back_within(&self, from: Duration, to: Duration) -> bool {
        self.rollbacks.iter().any(|rollback| *rollback.start() <= to && from <= *rollback.end())
    }

    fn is_rolling_back(&self, at: Duration) -> bool {
        self.rollbacks.iter().any(|rollback| rollback.contains(&at))
    }

    fn is_about_it(&self, request: &Request) -> bool {
        let is_named = request.caller.environment == self.live.environment
            && request.input["clusterName"] == self.live.cluster.as_str()
            && request.input["nodegroupName"] == self.live.name.as_str();
        is_named || request.input["resourceArn"] == self.live.arn.as_str()
    }

    fn is_about_its_stack(&self, execution: &Request) -> bool {
        let change_sets = self.world.change_set_history(self.judge.stack.name);
        change_sets.iter().any(|change_set| execution.input["ChangeSetName"] == change_set.id.as_str())
    }
}
