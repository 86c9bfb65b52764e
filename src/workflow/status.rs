//! Reads every managed nodegroup of a region, for `ngplan status`. Nothing here writes to AWS.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use futures_util::future::{join, join_all, join3, try_join_all};

use crate::model::nodegroup::published::release_in;
use crate::model::nodegroup::{Live, NodegroupName};
use crate::model::plan::Code;
use crate::planning::fleet::{self, ClusterFacts, FleetFacts, Gap, Status};
use crate::workflow::cloud::{
    Access, AwsError, Cloud, Eks, ErrorKind, Fleet, LaunchTemplates, MOST_SSM_NAMES, Nodegroups, ParameterStore, Reply,
    date_of,
};
use crate::workflow::reading::read_versions;

/// Time enough to take an upgrade through a few stages.
const NOTICE_OF_SUPPORT_ENDING: Duration = Duration::from_secs(90 * 24 * 3600);

pub struct Scope {
    /// Empty for all of the region.
    pub clusters: Vec<String>,
    pub profile: Option<String>,
    pub now: SystemTime,
}

pub async fn status(cloud: &impl Cloud<Client: Fleet>, scope: Scope) -> Reply<Status> {
    let client = cloud.client(&Access::default()).await?;
    let names = if scope.clusters.is_empty() { client.cluster_names().await? } else { scope.clusters };
    let names = BTreeSet::from_iter(names);
    let mut facts = FleetFacts {
        region: cloud.default_region(),
        profile: scope.profile,
        today: date_of(scope.now),
        horizon: date_of(scope.now + NOTICE_OF_SUPPORT_ENDING),
        clusters: read_clusters(&client, &names).await?,
        newest_releases: BTreeMap::new(),
        launch_templates: BTreeMap::new(),
        support: Vec::new(),
        gaps: Vec::new(),
    };
    add_what_is_newest(&client, &mut facts).await?;
    Ok(fleet::status(&facts))
}

/// A cluster that cannot be read is noted. If none can, the first one's error is the result.
async fn read_clusters(eks: &(impl Eks + Nodegroups), names: &BTreeSet<String>) -> Reply<Vec<ClusterFacts>> {
    let mut clusters = Vec::new();
    let mut first_error = None;
    for (mut cluster, errors) in join_all(names.iter().map(|name| read_cluster(eks, name))).await {
        for error in errors {
            if error.is_about_credentials() {
                return Err(error);
            }
            if !cluster.errors.contains(&error.to_string()) {
                cluster.errors.push(error.to_string());
            }
            first_error.get_or_insert(error);
        }
        clusters.push(cluster);
    }
    let has_read_nothing = clusters.iter().all(|cluster| !cluster.errors.is_empty() && cluster.nodegroups.is_empty());
    match first_error {
        Some(error) if has_read_nothing => Err(error),
        _ => Ok(clusters),
    }
}

async fn read_cluster(eks: &(impl Eks + Nodegroups), name: &str) -> (ClusterFacts, Vec<AwsError>) {
    let (cluster, nodegroups) = join(eks.cluster(name), read_nodegroups(eks, name)).await;
    let mut facts = ClusterFacts { name: name.into(), version: None, nodegroups: Vec::new(), errors: Vec::new() };
    let mut errors = Vec::new();
    match cluster {
        Ok(cluster) => facts.version = Some(cluster.version),
        Err(error) => errors.push(error),
    }
    for answer in nodegroups {
        match answer {
            Ok(live) => facts.nodegroups.push(live),
            Err(error) => errors.push(error),
        }
    }
    (facts, errors)
}

async fn read_nodegroups(eks: &(impl Eks + Nodegroups), cluster: &str) -> Vec<Reply<Live>> {
    let names: BTreeSet<NodegroupName> = match eks.nodegroup_names(cluster).await {
        Ok(names) => names.into_iter().map(|nodegroup| NodegroupName { cluster: cluster.into(), nodegroup }).collect(),
        Err(error) => return vec![Err(error)],
    };
    let mut answers = join_all(names.iter().map(|name| eks.nodegroup(name))).await;
    // One that is not found has been deleted since the listing.
    answers.retain(|answer| !matches!(answer, Err(error) if error.kind == ErrorKind::NotFound));
    answers
}

async fn add_what_is_newest(
    client: &(impl Fleet + LaunchTemplates + ParameterStore),
    facts: &mut FleetFacts,
) -> Reply<()> {
    let nodegroups: Vec<&Live> = facts.clusters.iter().flat_map(|cluster| &cluster.nodegroups).collect();
    let parameters: BTreeSet<String> = nodegroups.iter().filter_map(|live| live.release_parameter()).collect();
    let templates = nodegroups.iter().filter_map(|live| live.settings.launch_template.as_ref()?.id.clone());
    let template_ids = Vec::from_iter(BTreeSet::from_iter(templates));
    let (releases, templates, support) = join3(
        read_releases(client, Vec::from_iter(parameters)),
        read_versions(client, &template_ids),
        client.support(),
    )
    .await;

    facts.newest_releases = or_gap(releases, Code::AmiBehind, &mut facts.gaps)?;
    facts.support = or_gap(support, Code::SupportEnding, &mut facts.gaps)?;
    let mut failures = BTreeSet::new();
    for (id, versions) in templates? {
        match versions {
            Ok(versions) => {
                facts.launch_templates.insert(id, versions);
            }
            Err(why) => {
                failures.insert(why);
            }
        }
    }
    facts.gaps.extend(failures.into_iter().map(|why| Gap { hides: Code::LaunchTemplateAhead, why }));
    Ok(())
}

async fn read_releases(ssm: &impl ParameterStore, names: Vec<String>) -> Reply<BTreeMap<String, String>> {
    let batches = try_join_all(names.chunks(MOST_SSM_NAMES).map(|batch| ssm.ssm_values(batch))).await?;
    Ok(batches.into_iter().flatten().map(|(name, value)| (name, release_in(&value))).collect())
}

fn or_gap<T: Default>(answer: Reply<T>, hides: Code, gaps: &mut Vec<Gap>) -> Reply<T> {
    match answer {
        Err(error) if !error.is_about_credentials() => {
            gaps.push(Gap { hides, why: error.to_string() });
            Ok(T::default())
        }
        answer => answer,
    }
}
