//! The templates of one deployment: the user's own, but for its holds.

use std::collections::{BTreeMap, BTreeSet};

use super::app::App;
use super::document::{Name, Node};
use super::evaluate::Side;
use super::hold::{Draft, Marker, held_text};
use crate::input::InputError;
use crate::nodegroup::Property;
use crate::plan::{Address, Deployment, Hold};

/// What each changing property is held at; null keeps it absent. One whose value is not known is left out.
pub type HeldValues = BTreeMap<(Address, Property), Node>;

pub struct Rendered {
    /// The path of the nested stack that it is for.
    pub nested: Vec<String>,
    pub text: String,
    pub extension: &'static str,
}

/// Each template that differs from the user's, children before parents, and last the root's.
/// `locate` says where a nested template will be, for its parent's `TemplateURL`.
pub fn render(
    app: &App,
    deployment: &Deployment,
    values: &HeldValues,
    target: &str,
    locate: impl Fn(&Rendered) -> String,
) -> Result<Vec<Rendered>, InputError> {
    let mut family: Vec<_> = app.family(&deployment.stack).collect();
    family.sort_by_key(|stack| std::cmp::Reverse(stack.nested.len()));
    let side = Side::old(app)?;
    let mut rendered: Vec<Rendered> = Vec::new();
    for stack in family {
        let (template, mut draft) = (&stack.template, Draft::of(&stack.template));
        let cannot = |what: String, remedy: &str| InputError::new(&template.file, what, remedy);
        let mut by_resource = BTreeMap::<&str, Vec<&Hold>>::new();
        deployment
            .holds
            .iter()
            .filter(|hold| hold.nested == stack.nested)
            .for_each(|hold| by_resource.entry(&hold.logical_id).or_default().push(hold));
        let scope = side.scopes().find(|scope| std::ptr::eq(scope.stack(), stack));
        for hold in by_resource.values().flatten() {
            let name = format!("{}.{}", hold.logical_id, hold.property);
            let address = Address {
                stack: deployment.stack.clone(),
                nested: hold.nested.clone(),
                logical_id: hold.logical_id.clone(),
            };
            let Some(value) = values.get(&(address, hold.property.clone())) else {
                return Err(cannot(
                    format!("only AWS knows the value to hold {name} at"),
                    "plan against the deployed stack",
                ));
            };
            let text =
                template.written_resource(&hold.logical_id).and_then(|resource| held_text(resource, &hold.property));
            let ordered_after: BTreeSet<Name> = scope
                .zip(text)
                .into_iter()
                .flat_map(|(scope, text)| {
                    let ids = scope
                        .references(text)
                        .into_iter()
                        .filter_map(|reference| reference.target.logical_id().cloned());
                    ids.filter(move |id| scope.resource(id).is_some_and(|resource| resource.condition().known))
                })
                .collect();
            draft
                .hold(hold, value, &ordered_after)
                .ok_or_else(|| cannot(format!("{name} has no text to hold"), "write it out in the template"))?;
        }
        let children = rendered.iter().filter_map(|child| {
            Some((child.nested.split_last().filter(|(_, above)| **above == stack.nested)?.0, child))
        });
        let children: Vec<_> = children.collect();
        for (logical_id, child) in &children {
            let problem = || {
                cannot(
                    format!("nested stack {logical_id} has no TemplateURL to rewrite"),
                    "write it out in the template",
                )
            };
            draft.point_at(logical_id, &locate(child)).ok_or_else(problem)?;
        }
        let is_edited = !by_resource.is_empty() || !children.is_empty();
        if stack.is_root() && is_edited {
            let holds =
                deployment.holds.iter().map(|hold| Marker::entry(&hold.nested, &hold.logical_id, &hold.property));
            draft.mark(&Marker { target: target.into(), holds: holds.collect() });
        }
        if is_edited || stack.is_root() {
            let text = if is_edited { draft.text() } else { template.text.to_string() };
            rendered.push(Rendered { nested: stack.nested.clone(), text, extension: draft.extension() });
        }
    }
    Ok(rendered)
}
