//! One page of DescribeChangeSet, as the AWS CLI prints it or the console shows it.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::model::input::InputError;
use crate::model::template::document::{Name, Node};
use crate::model::template::parse::parse;
use crate::model::template::value::{Step, Value};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct ChangeSetPage {
    pub change_set_id: Option<String>,
    pub parent_change_set_id: Option<String>,
    pub stack_id: Option<String>,
    pub stack_name: Option<String>,
    pub status: String,
    pub execution_status: String,
    pub status_reason: Option<String>,
    /// The tags that the stack will have.
    pub tags: Option<Vec<Tag>>,
    pub changes: Vec<Entry>,
    pub next_token: Option<String>,
    /// It was asked for with values. An empty page does not show which view it is of.
    #[serde(skip)]
    pub is_values_view: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Tag {
    pub key: String,
    pub value: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Entry {
    pub resource_change: ResourceChange,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ResourceChange {
    pub action: String,
    pub logical_resource_id: String,
    pub physical_resource_id: Option<String>,
    pub resource_type: String,
    pub replacement: Option<String>,
    #[serde(default)]
    pub scope: Vec<String>,
    #[serde(default)]
    pub details: Vec<Detail>,
    /// A nested stack's own change set.
    pub change_set_id: Option<String>,
    pub before_context: Option<Json>,
    pub after_context: Option<Json>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Detail {
    pub target: Target,
    pub evaluation: String,
    pub change_source: String,
    pub causing_entity: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Target {
    pub attribute: String,
    pub name: Option<String>,
    pub requires_recreation: String,
    pub path: Option<String>,
    pub before_value: Option<Json>,
    pub after_value: Option<Json>,
}

impl ChangeSetPage {
    pub fn parse(file: &str, text: &str) -> Result<Self, InputError> {
        let root = parse(file, text)?;
        let remedy = "save the output of `aws cloudformation describe-change-set`";
        let json = match capitalised(root.to_json()) {
            changes @ Json::Array(_) => serde_json::json!({ "Changes": changes }),
            page if page.get("Changes").is_some() || page.get("ChangeSetId").is_some() => page,
            _ => {
                return Err(InputError::new(file, "not a change set: there is no `Changes` list", remedy).at(root.line));
            }
        };
        // Serde's own message would quote the value, which may be user data.
        Self::deserialize(&json).map_err(|_| {
            let changes = root.get("Changes").or(root.get("changes")).unwrap_or(&root).items();
            let is_bad = |(index, _): &(usize, &Node)| Entry::deserialize(&json["Changes"][index]).is_err();
            let line = changes.iter().enumerate().find(is_bad).map_or(root.line, |(_, change)| change.line);
            InputError::new(file, "not in the shape of a change set: a field is missing or of the wrong type", remedy)
                .at(line)
        })
    }

    pub fn has_values(&self) -> bool {
        self.is_values_view
            || self.changes.iter().map(|entry| &entry.resource_change).any(|change| {
                change.before_context.is_some()
                    || change.after_context.is_some()
                    || change.details.iter().any(|detail| detail.target.path.is_some())
            })
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.status.as_str(), "CREATE_PENDING" | "CREATE_IN_PROGRESS")
    }

    /// CloudFormation reports "nothing to do" as a failure, in two wordings.
    pub fn is_empty(&self) -> bool {
        let says = |text: &str| self.status_reason.as_ref().is_some_and(|reason| reason.contains(text));
        self.status == "FAILED" && (says("didn't contain changes") || says("No updates are to be performed"))
    }

    pub fn has_failed(&self) -> bool {
        self.status == "FAILED" && !self.is_empty()
    }

    /// The view with values says so when it has left things out.
    pub fn warns(&self) -> bool {
        self.status_reason.as_ref().is_some_and(|reason| reason.contains("[WARN]"))
    }
}

/// The console's keys are the API's with a small first letter. Keys inside contexts and values are the user's.
fn capitalised(json: Json) -> Json {
    match json {
        Json::Array(items) => items.into_iter().map(capitalised).collect(),
        Json::Object(entries) => {
            let entries = entries.into_iter().filter(|(_, value)| !value.is_null()).map(|(mut key, value)| {
                key.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
                let is_users = key.ends_with("Context") || key.ends_with("Value");
                (key, if is_users { value } else { capitalised(value) })
            });
            entries.collect()
        }
        scalar => scalar,
    }
}

impl ResourceChange {
    /// The properties before and after, as far as the view tells them.
    pub fn sides(&self) -> Option<(Value, Value)> {
        let properties =
            |context: &Option<Json>| Some(value_of(context.as_ref()?).field("Properties")).filter(Value::is_map);
        if let (before @ Some(_), after) | (before, after @ Some(_)) =
            (properties(&self.before_context), properties(&self.after_context))
            && (self.action != "Modify" || (before.is_some() && after.is_some()))
        {
            return Some((before.unwrap_or_else(Value::absent), after.unwrap_or_else(Value::absent)));
        }
        // Without contexts, only a whole property's values are of use: a part would look like all of it.
        let mut sides = None;
        for target in self.details.iter().map(|detail| &detail.target) {
            let path = target.path.as_deref().and_then(|path| path.strip_prefix("/Properties/"));
            if let Some(name) = path.filter(|name| !name.contains('/')) {
                let (before, after): (Value, Value) = sides.unwrap_or_else(|| (Value::map([]), Value::map([])));
                let value = |json: &Option<Json>| json.as_ref().map_or_else(Value::absent, value_of);
                sides = Some((
                    before.with(name, value(&target.before_value)),
                    after.with(name, value(&target.after_value)),
                ));
            }
        }
        sides
    }
}

/// On the wire, a context or a structured value is JSON inside a string.
fn value_of(json: &Json) -> Value {
    let inner =
        json.as_str().filter(|text| text.starts_with(['{', '['])).and_then(|text| serde_json::from_str(text).ok());
    Value::from_node(&Node::from_json(inner.as_ref().unwrap_or(json)), &scalar)
}

/// What a change set has in the place of a value that only the deployment will tell.
pub fn is_placeholder(text: &str) -> bool {
    text.contains("{{changeSet:KNOWN_AFTER_APPLY}}") || text.contains("{{IntrinsicFunction:")
}

fn scalar(text: &Name) -> Value {
    if is_placeholder(text) {
        Value::moved(
            "a value known after the deployment",
            false,
            vec![Step::says("CloudFormation cannot tell the value yet")],
        )
    } else if let Some(signature) = text.strip_prefix("(Truncated-Signature):") {
        Value::input(format!("a long value ({})", signature.chars().take(12).collect::<String>()))
    } else if text.contains("****") || text.contains("{{resolve:") {
        let mut hidden = Value::call("Hidden", vec![Value::text(text.clone())]);
        hidden.secret = true;
        hidden
    } else {
        Value::text(text.clone())
    }
}
