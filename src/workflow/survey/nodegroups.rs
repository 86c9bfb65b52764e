//! Reads the nodegroups that a command names, each with the credentials of its stack.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;

use super::error::SurveyError;
use crate::model::nodegroup::{NodegroupName, Reading};
use crate::model::plan::StackId;
use crate::planning::inspect::Readings;
use crate::workflow::cloud::{Access, Cloud, Eks, LaunchTemplates, Reply};
use crate::workflow::reading::{BusyCheck, read_nodegroups};

/// One nodegroup that has to exist.
pub async fn read_nodegroup(
    eks: &(impl Eks + LaunchTemplates),
    name: &NodegroupName,
    check: BusyCheck<'_>,
) -> Result<Reading, SurveyError> {
    read_nodegroups(eks, &[name], check).await?.pop().ok_or_else(|| SurveyError::NoSuchNodegroup(name.clone()))
}

/// A nodegroup that does not exist is left out.
pub async fn read_all(
    cloud: &impl Cloud,
    access_of: impl Fn(&StackId) -> Access,
    names: BTreeSet<(StackId, NodegroupName)>,
    check: BusyCheck<'_>,
) -> Reply<Readings> {
    let mut by_access = BTreeMap::<Access, BTreeSet<&NodegroupName>>::new();
    for (stack, name) in &names {
        by_access.entry(access_of(stack)).or_default().insert(name);
    }
    let reads = by_access.iter().map(|(access, wanted)| read_with(cloud, access, wanted, check));
    let found: BTreeMap<_, _> = by_access.keys().zip(try_join_all(reads).await?).collect();

    let mut readings = Readings::new();
    for (stack, name) in &names {
        if let Some(reading) = found[&access_of(stack)].get(name) {
            readings.insert((stack.clone(), name.clone()), reading.clone());
        }
    }
    Ok(readings)
}

async fn read_with(
    cloud: &impl Cloud,
    access: &Access,
    names: &BTreeSet<&NodegroupName>,
    check: BusyCheck<'_>,
) -> Reply<BTreeMap<NodegroupName, Reading>> {
    let client = cloud.client(access).await?;
    let readings = read_nodegroups(&client, &Vec::from_iter(names.iter().copied()), check).await?;
    Ok(readings.into_iter().map(|reading| (reading.live.name.clone(), reading)).collect())
}
