//! Reads the SSM values that the templates use.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::error::SurveyError;
use crate::model::plan::StackId;
use crate::model::template::app::App;
use crate::planning::inspect::wanted_ssm_names;
use crate::workflow::cloud::{Cloud, MOST_SSM_NAMES, ParameterStore, Reply};
use crate::workflow::project::Project;
use crate::workflow::reading::Skipped;

/// Remembers what it has asked for, so that nothing is asked twice.
#[derive(Default)]
pub struct SsmReader {
    asked: BTreeSet<(StackId, String)>,
}

impl SsmReader {
    /// Adds to `old.ssm` the values that either side uses. One value may give the name of the next.
    pub async fn read(
        &mut self,
        cloud: &impl Cloud,
        project: &Project,
        old: &mut App,
        new: &App,
        skipped: &Skipped,
    ) -> Result<(), SurveyError> {
        loop {
            let mut wanted = Vec::from_iter(wanted_ssm_names(old, new)?);
            wanted.retain(|key| self.asked.insert(key.clone()));
            if wanted.is_empty() {
                return Ok(());
            }
            let by_stack = wanted.chunk_by(|(one, _), (other, _)| one == other);
            let batches = by_stack.flat_map(|names| names.chunks(MOST_SSM_NAMES));
            let answers = try_join_all(batches.map(|batch| read_batch(cloud, project, batch, skipped))).await?;
            old.ssm.extend(answers.into_iter().flatten());
        }
    }
}

/// `batch` is not empty, and is of one stack.
async fn read_batch(
    cloud: &impl Cloud,
    project: &Project,
    batch: &[(StackId, String)],
    skipped: &Skipped,
) -> Reply<Vec<((StackId, String), String)>> {
    let stack = &batch[0].0;
    let names: Vec<String> = batch.iter().map(|(_, name)| name.clone()).collect();
    let answer = cloud.client(&project.reading(stack)).await?.ssm_values(&names).await;
    let values = skipped.unless_failed(stack, "values in SSM", answer)?.unwrap_or_default();
    Ok(values.into_iter().map(|(name, value)| ((stack.clone(), name), value)).collect())
}
