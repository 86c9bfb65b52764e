//! The idempotency token of an EKS call.

use super::observation::Observation;
use crate::model::digest::digest;
use crate::model::plan::Call;

/// The token stands for the call and for all earlier updates. Two runs that saw the same updates therefore make one
/// update between them, while a run that comes after a failed update makes a new one.
pub(super) fn token(seen: &Observation, call: &Call) -> String {
    let mut update_ids: Vec<String> = seen.updates.iter().map(|update| update.id.clone()).collect();
    update_ids.extend(seen.unread_ids.iter().cloned());
    update_ids.sort();
    let mut parts = vec![seen.live.arn.clone(), serde_json::json!(call.request).to_string()];
    parts.extend(update_ids);
    digest(parts)
}
