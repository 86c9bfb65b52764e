//! Gathers all that a comparison of the user's templates with the deployed stacks takes.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{try_join, try_join_all};

use super::error::SurveyError;
use super::inputs::{changes_topics, keep_deployed_inputs, require_parameters};
use super::leftovers::Outsiders;
use super::ssm::SsmReader;
use super::stacks::{self, Family};
use super::{launch_templates, leftovers, nested, nodegroups};
use crate::model::nodegroup::{LaunchTemplate, NodegroupName};
use crate::model::plan::{Inputs, Route, StackId};
use crate::model::template::app::{App, Stack};
use crate::model::template::document::Node;
use crate::model::template::resource_types::NODEGROUP;
use crate::model::template::value::Value;
use crate::planning::inspect::{self, Context, Leftover, StackFacts, Unread};
use crate::workflow::cloud::{Cloud, DeployedStack, Eks, Reply, Stacks};
use crate::workflow::project::Project;
use crate::workflow::reading::Skipped;

pub struct Facts {
    pub old: App,
    /// The user's templates, with the parameters and tags that they keep from the deployed stacks.
    pub new: App,
    pub deployed: BTreeMap<StackId, DeployedStack>,
    pub context: Context,
}

/// The root stacks that exist, with those nested in them.
#[derive(Default)]
struct DeployedApp {
    stacks: Vec<Stack>,
    roots: BTreeMap<StackId, DeployedStack>,
    /// The nodegroups of the selected stacks.
    nodegroups: BTreeSet<(StackId, NodegroupName)>,
    malformed_ids: Vec<(StackId, String)>,
    leftovers: Vec<Leftover>,
    strangers: BTreeMap<StackId, Vec<NodegroupName>>,
}

pub async fn gather(
    cloud: &impl Cloud,
    project: &Project,
    inputs: &Inputs,
    route: Route,
) -> Result<Facts, SurveyError> {
    let skipped = Skipped::default();
    let deployed = read_stacks(cloud, project, inputs, &skipped).await?;
    let mut old = App { stacks: deployed.stacks, deployed: true, ..App::default() };
    let mut new = project.app.clone();
    let mut stacks = BTreeMap::new();
    for stack in new.stacks.iter_mut().filter(|stack| stack.is_root()) {
        let root = deployed.roots.get(&stack.root);
        // The direct route deploys nothing, so it needs only the values that reach a nodegroup.
        if stack.selected && route == Route::Stack {
            require_parameters(stack, root)?;
        }
        if let Some((root, old_stack)) = root.zip(old.root(&stack.root)) {
            let facts = StackFacts {
                arn: root.arn.clone(),
                updated_at: root.updated_at,
                is_half_deployed: root.status.is_paused_on_failure(),
                kept_tags: keep_deployed_inputs(stack, old_stack, inputs),
                changes_topics: changes_topics(inputs, &project.settings_of(&stack.root), root),
            };
            stacks.insert(stack.root.clone(), facts);
        }
    }
    read_exports(cloud, project, &mut old, &new).await?;

    let mut ssm = SsmReader::default();
    // A value in SSM may give a nested template's URL, and that template may use further values.
    ssm.read(cloud, project, &mut old, &new, &skipped).await?;
    nested::fetch_templates(cloud, project, &old, &mut new, &skipped).await?;
    ssm.read(cloud, project, &mut old, &new, &skipped).await?;
    repair_damaged_text(&mut old, &new);
    let outside_template_data = read_launch_template_data(cloud, project, &mut old, &new, &skipped).await?;

    let mut names = deployed.nodegroups.clone();
    names.extend(inspect::custom_targets(&old, &new)?);
    let readings = nodegroups::read_all(cloud, |id| project.reading(id), names, route.into()).await?;
    let cluster_versions = read_cluster_versions(cloud, project, &old, &new, &skipped).await?;
    let unread = Unread {
        malformed_ids: deployed.malformed_ids,
        skipped: skipped.into_reads(),
        missing_nodegroups: deployed.nodegroups.into_iter().filter(|key| !readings.contains_key(key)).collect(),
    };
    let context = Context {
        expect_roll: inputs.expect_roll.clone(),
        drain: inputs.drain,
        file_findings: project.findings.clone(),
        stacks,
        readings,
        leftovers: deployed.leftovers,
        strangers: deployed.strangers,
        outside_template_data,
        cluster_versions,
        unread,
    };
    Ok(Facts { old, new, deployed: deployed.roots, context })
}

async fn read_stacks(
    cloud: &impl Cloud,
    project: &Project,
    inputs: &Inputs,
    skipped: &Skipped,
) -> Result<DeployedApp, SurveyError> {
    let families = try_join_all(project.app.roots().map(|stack| read_family(cloud, project, stack))).await?;
    let mut app = DeployedApp::default();
    for family in families.into_iter().flatten() {
        family.require_steady()?;
        let id = family.stacks[0].root.clone();
        if family.stacks[0].selected {
            let outsiders = read_outsiders(cloud, project, &family, inputs, skipped).await?;
            app.leftovers.extend(outsiders.leftovers);
            app.strangers.insert(id.clone(), outsiders.strangers);
            let nodegroups = family.resources.iter().filter(|(_, resource)| resource.type_name == NODEGROUP);
            for physical_id in nodegroups.filter_map(|(_, resource)| resource.physical_id.as_ref()) {
                if let Some(name) = NodegroupName::from_physical_id(physical_id) {
                    app.nodegroups.insert((id.clone(), name));
                } else {
                    app.malformed_ids.push((id.clone(), physical_id.clone()));
                }
            }
        }
        app.roots.insert(id, family.root);
        app.stacks.extend(family.stacks);
    }
    Ok(app)
}

/// A plan without drains looks for them only where the deployed template says that there may be leftovers.
async fn read_outsiders(
    cloud: &impl Cloud,
    project: &Project,
    family: &Family,
    inputs: &Inputs,
    skipped: &Skipped,
) -> Reply<Outsiders> {
    let id = &family.stacks[0].root;
    if !inputs.drain && family.marker().is_none_or(|marker| marker.retains.is_empty()) {
        return Ok(Outsiders::default());
    }
    let answer = leftovers::of_family(&cloud.client(&project.reading(id)).await?, family, id).await;
    if inputs.drain {
        return answer;
    }
    Ok(skipped.unless_failed(id, "the nodegroups that a replacement has left", answer)?.unwrap_or_default())
}

async fn read_family(cloud: &impl Cloud, project: &Project, stack: &Stack) -> Result<Option<Family>, SurveyError> {
    let client = cloud.client(&project.reading(&stack.root)).await?;
    stacks::read_family(&client, stack).await
}

/// Lists the exports once in each account and region where a stack imports any.
async fn read_exports(cloud: &impl Cloud, project: &Project, old: &mut App, new: &App) -> Reply<()> {
    let mut importers = BTreeMap::new();
    for stack in old.stacks.iter().chain(&new.stacks).filter(|stack| stack.template.text.contains("ImportValue")) {
        importers.insert((stack.root.account.clone(), stack.root.region.clone()), stack.root.clone());
    }
    for (environment, id) in importers {
        let exports = cloud.client(&project.reading(&id)).await?.exports().await?;
        old.exports.insert(environment, exports);
    }
    Ok(())
}

/// GetTemplate damages characters outside ASCII. The user's template tells what they most likely were.
fn repair_damaged_text(old: &mut App, new: &App) {
    for stack in &mut old.stacks {
        if let Some(index) = new.find(&stack.root, &stack.nested) {
            stack.template = stack.template.repaired_from(&new.stacks[index].template).into();
        }
    }
}

/// Gives the deployed side the data that EC2 has of its launch templates, where its own text leaves a doubt. Returns
/// the data of the versions from outside the app that nodegroups are to start from.
async fn read_launch_template_data(
    cloud: &impl Cloud,
    project: &Project,
    old: &mut App,
    new: &App,
    skipped: &Skipped,
) -> Result<BTreeMap<(StackId, LaunchTemplate), Value>, SurveyError> {
    let wanted = inspect::wanted_launch_templates(old, new)?;
    let (in_doubt, outside) = try_join(
        launch_templates::read_data(cloud, project, wanted.in_doubt, skipped),
        launch_templates::read_data(cloud, project, wanted.outside, skipped),
    )
    .await?;
    for (_, template, data) in in_doubt {
        if let Some(id) = template.id {
            old.launch_template_data.insert(id, Node::from_json(&data.0));
        }
    }
    Ok(outside.into_iter().map(|(stack, template, data)| ((stack, template), Value::literal(&data.0))).collect())
}

async fn read_cluster_versions(
    cloud: &impl Cloud,
    project: &Project,
    old: &App,
    new: &App,
    skipped: &Skipped,
) -> Result<BTreeMap<(StackId, String), String>, SurveyError> {
    let mut versions = BTreeMap::new();
    for (stack, name) in inspect::wanted_clusters(old, new)? {
        let answer = cloud.client(&project.reading(&stack)).await?.cluster(&name).await;
        if let Some(cluster) = skipped.unless_failed(&stack, "the version of a control plane", answer)? {
            versions.insert((stack, name), cluster.version);
        }
    }
    Ok(versions)
}
