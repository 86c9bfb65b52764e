//! One deployment: a change set that is created, inspected, executed and watched.

use std::collections::BTreeMap;

use super::gate::{Sight, surprises};
use super::stack::StackRun;
use super::watch::{Ending, version, watch};
use crate::arn::S3Object;
use crate::check::Verified;
use crate::cloud::{AwsError, Cloud, DeployedStack, ErrorKind, NewChangeSet, Stacks, Storage, TemplateLocation};
use crate::digest::digest;
use crate::error::{Error, Outcome};
use crate::inspect::{change_set, drift};
use crate::plan::{Code, Deployment, StackId};
use crate::survey::doctor::failures;
use crate::survey::{Survey, both_views, find_stack};
use crate::target::Asset;
use crate::template::bucket::MAX_BODY_BYTES;
use crate::template::intermediate::{Rendered, render};
use crate::template::resource_types::NESTED_STACK;
use crate::{cloud, shell};

pub enum Attempt {
    Deployed,
    NoChanges,
    /// The stack moved on while the change set was being made, so it is time to look again.
    Overtaken,
}

/// A deployment's root template, and what has to be in S3 for it.
pub struct Package {
    template: TemplateLocation,
    uploads: Vec<(Asset, String)>,
}

impl<C: Cloud> StackRun<'_, C> {
    /// Writes nothing, so it also serves to find out early that a deployment cannot be made.
    pub(super) fn package(&self, survey: &Survey, deployment: &Deployment) -> Result<Package, Error> {
        let id = &deployment.stack;
        require_packaged(survey, id)?;
        if let Some(stack) = survey.deployed.get(id).filter(|stack| stack.status.is_paused_on_failure())
            && !self.inputs.deploy.disable_rollback
        {
            return Err(Error::failed(format!("stack {id} is {}, and has not been rolled back", stack.status))
                .remedy("pass --disable-rollback to go on from there, or run `aws cloudformation rollback-stack`"));
        }
        let published = self.project.target(id).template;
        let own = cloud::Access { region: id.region.clone(), role: None };
        let place = match &self.inputs.deploy.s3_bucket {
            Some(bucket) => Some((bucket.clone(), own)),
            None => published.map(|asset| (asset.object.bucket, asset.access)),
        };
        let asset = |rendered: &Rendered| {
            let (bucket, access) = place.clone()?;
            Some(Asset {
                object: S3Object { bucket, key: format!("ngplan/{}.{}", digest([&rendered.text]), rendered.extension) },
                access,
            })
        };
        let url = |rendered: &Rendered| {
            asset(rendered).map(|asset| asset.object.url(id.region.as_deref().unwrap_or_default())).unwrap_or_default()
        };
        let target =
            survey.inspection.stack(id).and_then(|stack| stack.binding.new_digest.as_deref()).unwrap_or_default();
        let mut package = Package { template: TemplateLocation::Body(String::new()), uploads: Vec::new() };
        for rendered in render(&survey.new, deployment, &survey.inspection.held_values(), target, url)? {
            if rendered.nested.is_empty() && rendered.text.len() <= MAX_BODY_BYTES {
                package.template = TemplateLocation::Body(rendered.text);
                continue;
            }
            let why = match rendered.nested.last() {
                Some(nested) => format!("the held template of nested stack {nested} has to go through S3"),
                None => format!(
                    "a template of {} has {} bytes, and over 51,200 it has to go through S3",
                    id.name,
                    rendered.text.len()
                ),
            };
            let asset = asset(&rendered)
                .ok_or_else(|| Error::failed(why).remedy("name a bucket in the stack's region with --s3-bucket"))?;
            package.template = TemplateLocation::Url(url(&rendered));
            package.uploads.push((asset, rendered.text));
        }
        Ok(package)
    }

    pub(super) async fn deploy(
        &self,
        survey: &Survey,
        verified: &Verified,
        deployment: &Deployment,
        step: &str,
    ) -> Result<Attempt, Error> {
        let (id, aws) = (&deployment.stack, |error| self.explain(error));
        let (name, before) = (&id.name, survey.deployed.get(id));
        let client = self.cloud.client(&self.project.deploying(id)).await?;
        self.progress.step(name, &format!("{step}: inspecting its change set"));
        let package = self.package(survey, deployment)?;
        for (Asset { object, access }, text) in &package.uploads {
            self.cloud.client(access).await?.put_object(object, text).await.map_err(aws)?;
        }
        let request = self.change_set(survey, id, package.template);
        self.unexecuted.borrow_mut().insert(id.clone());
        let created = async {
            let arn = client.create_change_set(&request).await?;
            let pages = both_views(&client, None, &arn).await?;
            Ok::<_, AwsError>((arn, pages))
        };
        let created = created.await;
        // From here on, any other deployment deletes this change set, so it cannot run on a stack that has moved on.
        if find_stack(&client, name).await.map_err(aws)?.as_ref().map(version) != before.map(version) {
            return Ok(Attempt::Overtaken);
        }
        let (arn, pages) = match created {
            Err(error) if matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound) && self.may_retry() => {
                return Ok(Attempt::Overtaken);
            }
            Err(error) if error.message.contains("InsufficientCapabilities") => {
                return Err(aws(error).remedy("grant them with --capabilities"));
            }
            created => created.map_err(aws)?,
        };
        if pages.iter().any(|page| page.is_empty() && page.change_set_id.as_ref() == Some(&arn)) {
            self.progress.finished(name, &format!("{step}: CloudFormation finds nothing to change"));
            return require_no_lost_patch(verified, id).map(|()| Attempt::NoChanges);
        }
        let found =
            change_set::inspect(&format!("the change set for {name}"), name, &pages, &change_set::Deployed::default())?;
        let has_macros = survey
            .new
            .family(id)
            .chain(survey.old.family(id))
            .any(|stack| stack.template.foreign_transforms().next().is_some());
        let has_blind_spots =
            verified.plan().findings.iter().any(|finding| finding.code == Code::NotInspected && finding.stack == *id);
        let is_half_deployed = before.is_some_and(|stack| stack.status.is_paused_on_failure());
        let sight = match (is_half_deployed, has_macros || has_blind_spots) {
            (true, _) => Sight::HalfDeployed,
            (_, true) => Sight::NodegroupsOnly,
            _ => Sight::Whole,
        };
        let surprises = surprises(verified, deployment, &found, sight);
        if !surprises.is_empty() {
            let problem = format!("the change set for {name} goes beyond the plan, and was not executed");
            let remedy = match sight {
                Sight::HalfDeployed => "roll back the deployment that failed, with `aws cloudformation rollback-stack`",
                _ => {
                    "plan again. If a launch template changes in a way that ngplan cannot see, add --expect-roll \
                      LOGICAL_ID; to accept a replacement that it did not foresee, --allow possible-replacement"
                }
            };
            return Err(Error::new(Outcome::Stale, problem).details(surprises).remedy(remedy));
        }
        if self.halted.get() {
            return Ok(Attempt::Overtaken);
        }
        self.started.set(true);
        match client.execute_change_set(&arn, &request.name, self.inputs.deploy.disable_rollback).await {
            Err(error)
                if matches!(error.kind, ErrorKind::Conflict | ErrorKind::NotFound | ErrorKind::Unavailable)
                    && self.may_retry() =>
            {
                return Ok(Attempt::Overtaken);
            }
            answer => answer.map_err(aws)?,
        }
        self.unexecuted.borrow_mut().remove(id);
        self.progress.step(name, step);
        let ending =
            watch(&client, name, Some(before.and_then(|stack| stack.updated_at)), self.progress, &self.secrets)
                .await
                .map_err(aws)?;
        let Ending { stack, token } =
            ending.ok_or_else(|| Error::stopped_waiting(format!("the deployment of {name} has not shown up")))?;
        self.progress.finished(name, &format!("{step}: {}", stack.status));
        match token {
            _ if !stack.status.is_success() => Err(self.failure(&client, id, &stack, Some(survey)).await),
            // Another deployment followed at once, and its success says nothing of this one.
            Some(token) if token != request.name && self.may_retry() => Ok(Attempt::Overtaken),
            _ => Ok(Attempt::Deployed),
        }
    }

    fn change_set(&self, survey: &Survey, id: &StackId, template: TemplateLocation) -> NewChangeSet {
        let (deployed, target, options) =
            (survey.deployed.get(id).cloned(), self.project.target(id), &self.inputs.deploy);
        let creates_stack = deployed.is_none();
        let deployed = deployed.unwrap_or_default();
        let (mut parameters, mut tags) = (BTreeMap::new(), BTreeMap::new());
        if let Some((given, merged)) = self.project.app.root(id).zip(survey.new.root(id)) {
            let kept = deployed.parameters.keys().filter(|name| given.template.parameters.contains_key(name.as_str()));
            parameters.extend(kept.map(|name| (name.clone(), None)));
            parameters.extend(given.parameters.iter().map(|(name, value)| (name.clone(), Some(value.clone()))));
            tags.clone_from(&merged.tags);
        }
        // The CDK grants all of them to every deployment.
        let of_cdk = ["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"].map(String::from);
        let of_cdk = of_cdk.into_iter().filter(|_| self.project.targets.contains_key(id));
        let mut capabilities: Vec<String> =
            of_cdk.chain(deployed.capabilities).chain(options.capabilities.clone()).collect();
        capabilities.sort();
        capabilities.dedup();
        NewChangeSet {
            stack: id.name.clone(),
            name: self.next_name(),
            description: "Made by ngplan".into(),
            creates_stack,
            template,
            parameters,
            tags,
            capabilities,
            role_arn: options.role_arn.clone().or(target.execution_role).or(deployed.role_arn),
            notification_arns: if target.notification_arns.is_empty() {
                deployed.notification_arns
            } else {
                target.notification_arns
            },
            rollback_triggers: deployed.rollback_triggers,
        }
    }

    pub(super) async fn failure(
        &self,
        client: &impl Stacks,
        id: &StackId,
        stack: &DeployedStack,
        survey: Option<&Survey>,
    ) -> Error {
        let failures = failures(client, &stack.arn).await.unwrap_or_default();
        let error = Error::failed(format!("the deployment of {} ended in {}", id.name, stack.status));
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
            let doctor = shell::command(["ngplan", "doctor", "--stack-name", &id.name]);
            return error.remedy(match stack.status.accepts_change_sets() {
                true => format!("remove the cause and run the same command again; `{doctor}` says more"),
                false => format!("the stack takes no deployment now; `{doctor}` says how to free it"),
            });
        }
        error.details(drifts).remedy("CloudFormation counts the drift as a change: put the live values in the template, or remove a drifting DesiredSize from it, then run again")
    }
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

fn require_packaged(survey: &Survey, id: &StackId) -> Result<(), Error> {
    for stack in survey.new.family(id) {
        let resources = stack.template.root.get("Resources").map_or(&[][..], |resources| resources.entries());
        for (key, resource) in resources
            .iter()
            .filter(|(_, resource)| resource.get_text("Type").is_some_and(|name| &**name == NESTED_STACK))
        {
            if resource
                .get("Properties")
                .and_then(|properties| properties.get_text("TemplateURL"))
                .is_some_and(|url| !url.contains("://"))
            {
                let problem = format!(
                    "{}:{}: the TemplateURL of {} is a local path",
                    stack.template.file, resource.line, key.text
                );
                return Err(
                    Error::failed(problem).remedy("run `aws cloudformation package`, and give ngplan its output")
                );
            }
        }
    }
    Ok(())
}
