//! Checks that the clusters let a plan's drains in, and that their pods can move.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{join, try_join, try_join_all};
use strum::VariantArray;

use crate::model::kubernetes::{ClusterContents, ClusterError, DrainRight, Volume};
use crate::model::nodegroup::Endpoint;
use crate::model::plan::{Drain, Finding, Plan, StackId};
use crate::planning::Policy;
use crate::planning::check::Purpose;
use crate::planning::inspect::{Inspection, note_skipped_reads};
use crate::planning::readiness::moving::{ComingNodes, Outlook, cluster_out_of_reach};
use crate::planning::readiness::{add_findings, why_out_of_reach, why_unread};
use crate::workflow::cloud::{
    Access, Age, Capacity, Cloud, Draining, FAILED_REQUESTS_LIMIT, Kubernetes, Reply, with_retries,
};
use crate::workflow::reading::Skipped;

/// The drains of one cluster whose nodegroups exist already.
pub struct ClusterDrains<'a> {
    pub endpoint: Option<&'a Endpoint>,
    /// Each with its place among the plan's drains.
    pub drains: Vec<(usize, &'a Drain)>,
    pub coming: ComingNodes,
}

#[derive(Default)]
pub struct Checked {
    findings: Vec<Finding>,
    /// By the drain's place among the plan's.
    pod_counts: Vec<(usize, usize)>,
}

/// Adds the findings and the numbers of pods to `plan`, which was made from `inspection`.
pub async fn check_drains(
    cloud: &impl Cloud,
    access_of: impl Fn(&StackId) -> Access,
    inspection: &Inspection,
    plan: &mut Plan,
    policy: &Policy,
) -> Reply<()> {
    let Some(handover) = &inspection.handover else { return Ok(()) };
    let mut clusters = BTreeMap::<(Access, &str), ClusterDrains<'_>>::new();
    for (index, drain) in plan.all_drains().iter().enumerate() {
        let old =
            handover.retirements.iter().find(|old| old.name().is_some_and(|name| drain.is_of(&old.address, name)));
        let Some(reading) = old.and_then(|old| old.reading.as_ref()) else { continue };
        let cluster = reading.live.name.cluster.as_str();
        let entry = clusters.entry((access_of(&drain.address.stack), cluster)).or_insert_with(|| ClusterDrains {
            endpoint: reading.cluster.endpoint.as_ref(),
            drains: Vec::new(),
            coming: ComingNodes::of(inspection, &drain.address.stack, cluster),
        });
        entry.drains.push((index, drain));
    }
    let skipped = Skipped::default();
    let check = async |((access, _), cluster): (&(Access, &str), &ClusterDrains<'_>)| {
        check_cluster(&cloud.client(access).await?, cluster, policy.purpose, &skipped).await
    };
    let checked = try_join_all(clusters.iter().map(check)).await?;
    note_skipped_reads(&mut plan.findings, &skipped.into_reads());
    for checked in checked {
        checked.add_to(plan, policy);
    }
    Ok(())
}

/// A plan only lists, and can do without its cluster. A run has to be sure of its rights before its first write.
pub async fn check_cluster(
    client: &(impl Kubernetes + Draining + Capacity),
    cluster: &ClusterDrains<'_>,
    purpose: Purpose,
    skipped: &Skipped,
) -> Reply<Checked> {
    let Some((_, first)) = cluster.drains.first() else { return Ok(Checked::default()) };
    let stack = &first.address.stack;
    let subnet_ids: BTreeSet<String> = cluster.coming.newcomers.iter().flat_map(|it| it.subnets.clone()).collect();
    let subnet_ids = Vec::from_iter(subnet_ids);
    let read_subnets = async { if subnet_ids.is_empty() { Ok(Vec::new()) } else { client.subnets(&subnet_ids).await } };
    let limit = if purpose == Purpose::Plan { Duration::ZERO } else { FAILED_REQUESTS_LIMIT };
    let read_cluster = with_retries(limit, async || look(client, cluster.endpoint, purpose).await);
    let (look, subnets) = join(read_cluster, read_subnets).await;
    let subnets = skipped.unless_failed(stack, "the zones of subnets", subnets)?.unwrap_or_default();
    let (contents, volumes) = match look {
        Ok(look) => look,
        Err(error) if purpose == Purpose::Plan => {
            if let Some(why) = why_unread(&error, cluster.endpoint) {
                skipped.note(stack, "the pods that a drain moves", why);
            }
            return Ok(Checked::default());
        }
        Err(error) => {
            let findings = vec![cluster_out_of_reach(first, why_out_of_reach(&error, cluster.endpoint))];
            return Ok(Checked { findings, ..Checked::default() });
        }
    };

    let certain = cluster.drains.iter().filter(|(_, drain)| drain.certain);
    let going = certain.filter_map(|(_, drain)| Some(drain.name.as_ref()?.nodegroup.as_str())).collect();
    let outlook = Outlook::new(&contents, &volumes, &going, &cluster.coming, &subnets);
    let mut checked = Checked::default();
    for (index, drain) in &cluster.drains {
        let Some(name) = &drain.name else { continue };
        let prospect = outlook.prospect(drain, &name.nodegroup);
        checked.findings.extend(prospect.findings);
        checked.pod_counts.push((*index, prospect.pods));
    }
    Ok(checked)
}

async fn look(
    client: &(impl Kubernetes + Draining),
    endpoint: Option<&Endpoint>,
    purpose: Purpose,
) -> Result<(Rc<ClusterContents>, Vec<Volume>), ClusterError> {
    let contents = client.contents(endpoint, Age::Fresh).await?;
    let rights = if purpose == Purpose::Plan { &[] } else { DrainRight::VARIANTS };
    let reviews = try_join_all(rights.iter().map(|right| client.require_right(endpoint, *right)));
    let (volumes, _) = try_join(client.volumes(endpoint), reviews).await?;
    Ok((contents, volumes))
}

impl Checked {
    pub fn add_to(self, plan: &mut Plan, policy: &Policy) {
        if let Some(drains) = &mut plan.drains {
            for (index, pods) in self.pod_counts {
                drains[index].pods = Some(pods);
            }
        }
        add_findings(plan, self.findings, &[], &policy.allow);
    }
}
