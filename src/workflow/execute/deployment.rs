//! One deployment: a change set that is created, inspected, executed and watched.

use super::gate::{Gate, Sight};
use super::stack::StackRun;
use super::watch::{Ending, version, watch};
use crate::model::change_set::ChangeSetPage;
use crate::model::change_set::is_placeholder;
use crate::model::error::{Error, Outcome};
use crate::model::plan::{Action, Code, Deployment, StackId};
use crate::model::shell;
use crate::model::template::resource_types::NESTED_STACK;
use crate::planning::check::Verified;
use crate::planning::inspect::{Diff, Inspection, change_set, drift};
use crate::workflow::cloud::{Cloud, DeployedStack, ErrorKind, NewChangeSet, Reply, Stacks};
use crate::workflow::survey::doctor::failures;
use crate::workflow::survey::{FailedChangeSet, Survey, both_views, find_stack};

pub enum Attempt {
    Deployed,
    NoChanges,
    /// The stack moved on while the change set was being made, so it is time to look again.
    Overtaken,
}

/// A change set that CloudFormation has finished creating.
struct Created {
    name: String,
    arn: String,
    pages: Vec<ChangeSetPage>,
    failure: Option<FailedChangeSet>,
}

impl<C: Cloud> StackRun<'_, C> {
    pub(super) async fn deploy(
        &self,
        survey: &Survey,
        verified: &Verified,
        deployment: &Deployment,
        step: &str,
    ) -> Result<Attempt, Error> {
        let (id, aws) = (&deployment.stack, |error| self.explain(error));
        let (name, label, before) = (&id.name, self.label(id), survey.deployed.get(id));
        let client = self.cloud.client(&self.project.deploying(id)).await?;
        self.progress.step(&label, &format!("{step}: inspecting its change set"));
        let package = self.package(survey, deployment)?;
        self.upload(&package).await.map_err(aws)?;
        let created = self.create_change_set(&client, id, self.change_set(survey, id, package)).await;
        // From here on, any other deployment deletes this change set, so it cannot run on a stack that has moved on.
        if find_stack(&client, name).await.map_err(aws)?.as_ref().map(version) != before.map(version) {
            return Ok(Attempt::Overtaken);
        }
        let Created { name: change_set_name, arn, pages, failure } = match created {
            Err(error) if matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound) && self.may_retry() => {
                return Ok(Attempt::Overtaken);
            }
            Err(error) if error.message.contains("InsufficientCapabilities") => {
                return Err(aws(error).remedy("grant them with --capabilities"));
            }
            created => created.map_err(aws)?,
        };
        if pages.iter().any(|page| page.is_empty() && page.change_set_id.as_ref() == Some(&arn)) {
            self.progress.finished(&label, &format!("{step}: CloudFormation finds nothing to change"));
            return require_no_lost_patch(verified, id).map(|()| Attempt::NoChanges);
        }
        let origin = format!("the change set for {label}");
        if let Some(failure) = failure {
            let error = failure.into_error(&origin);
            if !self.has_nested_stacks(id) {
                return Err(error);
            }
            return Err(error.remedy(
                "correct what CloudFormation names. If it fails only because the change set includes the nested stacks, \
                 --allow not-inspected makes it without them",
            ));
        }
        let found = change_set::inspect(&origin, name, &pages, &change_set::Deployed::default())?;
        self.require_as_planned(survey, verified, deployment, &found)?;
        if self.halted.get() {
            return Ok(Attempt::Overtaken);
        }
        self.started.set(true);
        match client.execute_change_set(&arn, &change_set_name, self.inputs.deploy.disable_rollback).await {
            Err(error)
                if matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound | ErrorKind::Unavailable)
                    && self.may_retry() =>
            {
                return Ok(Attempt::Overtaken);
            }
            answer => answer.map_err(aws)?,
        }
        // Executing a change set deletes the stack's others.
        self.unexecuted.borrow_mut().retain(|_, (stack, _)| stack != id);
        self.progress.step(&label, step);
        let ending = watch(&client, name, Some(before.and_then(|stack| stack.updated_at)), &self.events_of(id))
            .await
            .map_err(aws)?;
        let Ending { stack, token } =
            ending.ok_or_else(|| Error::stopped_waiting(format!("the deployment of {name} has not shown up")))?;
        self.progress.finished(&label, &format!("{step}: {}", stack.status));
        match token {
            _ if !stack.status.is_success() => Err(self.failure(&client, id, &stack, Some(survey)).await),
            // Another deployment followed at once, and its success says nothing of this one.
            Some(token) if token != change_set_name && self.may_retry() => Ok(Attempt::Overtaken),
            _ => Ok(Attempt::Deployed),
        }
    }

    /// Some valid templates fail only when nested stacks are included. Their change set is made again without.
    async fn create_change_set(&self, client: &impl Stacks, id: &StackId, request: NewChangeSet) -> Reply<Created> {
        let first = self.create_once(client, id, &request).await;
        let accepted = if self.policy.allow.contains(&Code::NotInspected) { any_failure(&first) } else { None };
        let reason = match failure_of_inclusion(&first).or(accepted) {
            Some(reason) if self.has_nested_stacks(id) => reason,
            _ => return first,
        };
        let request = NewChangeSet { name: self.next_name(), include_nested_stacks: false, ..request };
        let second = self.create_once(client, id, &request).await?;
        if second.failure.is_none() {
            self.events_of(id)(&format!(
                "the changes inside its nested stacks are not checked against the plan, because CloudFormation cannot \
                 include them in a change set: {reason}"
            ));
        }
        Ok(second)
    }

    fn has_nested_stacks(&self, id: &StackId) -> bool {
        self.project.app.family(id).any(|stack| stack.template.text.contains(NESTED_STACK))
    }

    async fn create_once(&self, client: &impl Stacks, id: &StackId, request: &NewChangeSet) -> Reply<Created> {
        let name = request.name.clone();
        self.unexecuted.borrow_mut().insert(name.clone(), (id.clone(), None));
        let arn = client.create_change_set(request).await?;
        self.unexecuted.borrow_mut().insert(name.clone(), (id.clone(), Some(arn.clone())));
        let pages = both_views(client, None, &arn).await?;
        let failure = FailedChangeSet::follow(client, &pages).await?;
        Ok(Created { name, arn, pages, failure })
    }

    /// `found` is the deployment's change set.
    fn require_as_planned(
        &self,
        survey: &Survey,
        verified: &Verified,
        deployment: &Deployment,
        found: &Inspection,
    ) -> Result<(), Error> {
        let (id, sight) = (&deployment.stack, sight(survey, verified, &deployment.stack));
        let gate =
            Gate { verified, deployment, planned: &survey.inspection, old: &survey.old, new: &survey.new, sight };
        let surprises = gate.surprises(found);
        if !surprises.is_empty() {
            let problem = format!("the change set for {} goes beyond the plan, and was not executed", self.label(id));
            let remedy = match sight {
                Sight::HalfDeployed => "roll back the deployment that failed, with `aws cloudformation rollback-stack`",
                _ => {
                    "plan again. If a launch template changes in a way that ngplan cannot see, add --expect-roll \
                      LOGICAL_ID; to accept a replacement that it did not foresee, --allow possible-replacement"
                }
            };
            return Err(Error::new(Outcome::Stale, problem).details(surprises).remedy(remedy));
        }
        let mut others = found.stacks.iter().flat_map(|stack| &stack.other_resources);
        let replaces = found.diffs.iter().any(Diff::is_replaced) || others.any(|it| it.action == Action::Replace);
        let is_accepted = verified.plan().findings.iter().any(|it| it.code == Code::ReplacementWithoutRollback);
        if self.inputs.deploy.disable_rollback && !is_accepted && (replaces || gate.has_open_doubt(found)) {
            let verb = if replaces { "replaces" } else { "may replace" };
            let problem = format!("the change set for {} {verb} a resource, and was not executed", self.label(id));
            return Err(Error::new(Outcome::Blocked, problem)
                .remedy("leave out --disable-rollback, with which CloudFormation refuses a replacement"));
        }
        Ok(())
    }

    pub(super) async fn failure(
        &self,
        client: &impl Stacks,
        id: &StackId,
        stack: &DeployedStack,
        survey: Option<&Survey>,
    ) -> Error {
        let failures = failures(client, &stack.arn).await.unwrap_or_default();
        let error = Error::failed(format!("the deployment of {} ended in {}", self.label(id), stack.status));
        let error = error.details(failures.iter().map(|failure| self.secrets.hide(&failure.to_string())));
        let refused = survey.iter().flat_map(|survey| &survey.inspection.diffs).filter(|diff| {
            diff.address.stack == *id
                && failures.iter().any(|f| f.is_combined_update && f.logical_id == diff.address.logical_id)
        });
        let drifts = refused.filter_map(|diff| Some((diff, drift(&diff.old, &diff.reading.as_ref()?.live))));
        let drifts: Vec<String> = drifts
            .flat_map(|(diff, drifts)| drifts.into_iter().map(|drift| format!("drift: {} {drift}", diff.address)))
            .collect();
        if drifts.is_empty() {
            let doctor = shell::doctor(id);
            return error.remedy(match stack.status.accepts_change_sets() {
                true => format!("remove the cause and run the same command again; `{doctor}` says more"),
                false => format!("the stack takes no deployment now; `{doctor}` says how to free it"),
            });
        }
        error.details(drifts).remedy("CloudFormation counts the drift as a change: put the live values in the template, or remove a drifting DesiredSize from it, then run again")
    }
}

/// The reason, if a change set failed as valid templates do when nested stacks are included. CloudFormation then
/// evaluates them with placeholders for the values that are not known yet.
fn failure_of_inclusion(created: &Reply<Created>) -> Option<&String> {
    const SIGNS: [&str; 6] =
        ["duplicate Export", "Fn::Select", "Fn::ForEach", "Fn::ImportValue", "TemplateURL", "AWS::LanguageExtensions"];
    let is_sign = |reason: &&String| is_placeholder(reason) || SIGNS.iter().any(|sign| reason.contains(sign));
    match created {
        Ok(created) => created.failure.as_ref()?.reasons().find(is_sign),
        Err(error) if error.kind == ErrorKind::Refused && is_sign(&&error.message) => Some(&error.message),
        Err(_) => None,
    }
}

fn any_failure(created: &Reply<Created>) -> Option<&String> {
    created.as_ref().ok()?.failure.as_ref()?.reasons().next()
}

fn sight(survey: &Survey, verified: &Verified, id: &StackId) -> Sight {
    if survey.deployed.get(id).is_some_and(|stack| stack.status.is_paused_on_failure()) {
        return Sight::HalfDeployed;
    }
    let mut stacks = survey.new.family(id).chain(survey.old.family(id));
    let has_macros = stacks.any(|stack| stack.template.foreign_transforms().next().is_some());
    let has_blind_spots = verified.plan().findings.iter().any(|it| it.code == Code::NotInspected && it.stack == *id);
    if has_macros || has_blind_spots { Sight::NodegroupsOnly } else { Sight::Whole }
}

/// An empty change set is no success while a value in SSM is known to have moved.
fn require_no_lost_patch(verified: &Verified, id: &StackId) -> Result<(), Error> {
    let mut findings = verified.plan().findings.iter();
    let Some(finding) = findings.find(|it| it.code == Code::SsmChangeAlone && it.stack == *id && !it.allowed) else {
        return Ok(());
    };
    let problem =
        format!("CloudFormation finds nothing to change in {}, so the new value in SSM is not deployed", id.name);
    let help = finding.help.as_deref().unwrap_or_default();
    Err(Error::failed(problem).remedy(format!("{help}; --allow {} leaves the nodes as they are", finding.code)))
}
