//! TagResource and UntagResource on a nodegroup.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Answer;
use crate::shape::parse;
use crate::{ApiError, Environment, World};

const MAX_TAGS: usize = 50;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TagRequest {
    resource_arn: String,
    #[serde(default)]
    tags: BTreeMap<String, String>,
    #[serde(default)]
    tag_keys: Vec<String>,
}

/// The tagging calls have error types of their own.
fn require(valid: bool, message: &str) -> Result<(), ApiError> {
    if valid { Ok(()) } else { Err(ApiError::new(400, "BadRequestException", message)) }
}

fn check_keys<'a>(mut keys: impl ExactSizeIterator<Item = &'a String>) -> Result<(), ApiError> {
    require((1..=MAX_TAGS).contains(&keys.len()), "A request must name between 1 and 50 tags.")?;
    keys.try_for_each(|key| {
        require((1..=128).contains(&key.chars().count()), "A tag key must be 1 to 128 characters long.")?;
        require(!key.starts_with("aws:"), "Tag keys that start with aws: are reserved.")
    })
}

impl World {
    pub(crate) fn tag_resource(&mut self, environment: &Environment, input: &Value) -> Answer {
        let TagRequest { resource_arn, tags: added, .. } = parse(input)?;
        check_keys(added.keys())?;
        require(added.values().all(|value| value.chars().count() <= 256), "A tag value has at most 256 characters.")?;
        self.edit_tags(environment, &resource_arn, |tags| tags.extend(added))
    }

    pub(crate) fn untag_resource(&mut self, environment: &Environment, input: &Value) -> Answer {
        let TagRequest { resource_arn, tag_keys, .. } = parse(input)?;
        check_keys(tag_keys.iter())?;
        self.edit_tags(environment, &resource_arn, |tags| tags.retain(|key, _| !tag_keys.contains(key)))
    }

    fn edit_tags(
        &mut self,
        environment: &Environment,
        arn: &str,
        edit: impl FnOnce(&mut BTreeMap<String, String>),
    ) -> Answer {
        let now = self.now();
        let found = self.eks.nodegroups.iter_mut().find(|it| it.arn == arn && it.environment == *environment);
        let nodegroup = found
            .filter(|nodegroup| !nodegroup.deleted)
            .ok_or_else(|| ApiError::new(404, "NotFoundException", format!("Resource {arn} was not found.")))?;
        let blocked = self.switches.tagging_while_updating_refused && nodegroup.running_update().is_some();
        require(!blocked, "Nodegroup cannot be tagged as it is currently not in Active State")?;
        let mut tags = nodegroup.settings.tags.clone();
        edit(&mut tags);
        let counted = tags.keys().filter(|key| !key.starts_with("aws:")).count();
        require(counted <= MAX_TAGS, "A resource can have at most 50 tags.")?;
        nodegroup.settings.tags = tags;
        nodegroup.publish(now, &self.switches);
        Ok(json!({}))
    }
}
