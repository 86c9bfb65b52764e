//! The templates of one deployment: the user's own, but for its holds.

use std::collections::{BTreeMap, BTreeSet};

use super::Template;
use super::app::App;
use super::document::{Name, Node};
use super::evaluate::{Scope, Side};
use super::hold::{Draft, Marker, held_text};
use crate::model::input::InputError;
use crate::model::nodegroup::Property;
use crate::model::plan::{Address, Deployment, Hold};

/// What each changing property is held at; null keeps it absent. One whose value is not known is left out.
pub type HeldValues = BTreeMap<(Address, Property), Node>;

pub struct Rendered {
    /// The path of the nested stack that it is for.
    pub nested: Vec<String>,
    pub text: String,
    pub extension: &'static str,
}

/// Gives the new text of a local path in a template that is written to another folder.
pub type MovePath<'a> = &'a dyn Fn(&Template, &str) -> String;

/// Each template that differs from the user's, children before parents, and last the root's.
/// `locate` says where a nested template will be, for its parent's `TemplateURL`.
pub fn render(
    app: &App,
    deployment: &Deployment,
    values: &HeldValues,
    target: &str,
    locate: impl Fn(&Rendered) -> String,
) -> Result<Vec<Rendered>, InputError> {
    render_elsewhere(app, deployment, values, target, locate, None)
}

/// As [`render`], for templates whose local paths have to work from another folder.
pub fn render_elsewhere(
    app: &App,
    deployment: &Deployment,
    values: &HeldValues,
    target: &str,
    locate: impl Fn(&Rendered) -> String,
    move_path: Option<MovePath<'_>>,
) -> Result<Vec<Rendered>, InputError> {
    let mut family: Vec<_> = app.family(&deployment.stack).collect();
    family.sort_by_key(|stack| std::cmp::Reverse(stack.nested.len()));
    let side = Side::old(app)?;
    let mut rendered: Vec<Rendered> = Vec::new();
    for stack in family {
        let (template, mut draft) = (&*stack.template, Draft::of(&stack.template));
        let holds: Vec<&Hold> = deployment.holds.iter().filter(|hold| hold.nested == stack.nested).collect();
        let children = children_of(&stack.nested, &rendered);
        if holds.is_empty() && children.is_empty() {
            if stack.is_root() {
                let text = template.text.to_string();
                rendered.push(Rendered { nested: Vec::new(), text, extension: draft.extension() });
            }
            continue;
        }
        if let Some(move_path) = move_path {
            draft.move_local_paths(&|path| move_path(template, path));
        }
        let cannot = |what: String, remedy: &str| InputError::new(&template.file, what, remedy);
        let scope = side.scopes().find(|scope| std::ptr::eq(scope.stack(), stack));
        for hold in holds {
            let name = format!("{}.{}", hold.logical_id, hold.property);
            let Some(value) = values.get(&(address_of(deployment, hold), hold.property.clone())) else {
                let problem = format!("only AWS knows the value to hold {name} at");
                return Err(cannot(problem, "plan against the deployed stack"));
            };
            let ordered_after = scope.map(|scope| resources_read_by(scope, hold)).unwrap_or_default();
            if draft.hold(hold, value, &ordered_after).is_none() {
                return Err(cannot(format!("{name} has no text to hold"), "write it out in the template"));
            }
        }
        for (logical_id, child) in children {
            if draft.point_at(logical_id, &locate(child)).is_none() {
                let problem = format!("nested stack {logical_id} has no TemplateURL to rewrite");
                return Err(cannot(problem, "write it out in the template"));
            }
        }
        if stack.is_root() {
            draft.mark(&marker(deployment, target))?;
        }
        rendered.push(Rendered { nested: stack.nested.clone(), text: draft.text()?, extension: draft.extension() });
    }
    Ok(rendered)
}

pub(super) fn address_of(deployment: &Deployment, hold: &Hold) -> Address {
    Address { stack: deployment.stack.clone(), nested: hold.nested.clone(), logical_id: hold.logical_id.clone() }
}

/// The templates that are nested directly in the stack at `parent`, each with its logical id there.
fn children_of<'a>(parent: &[String], rendered: &'a [Rendered]) -> Vec<(&'a String, &'a Rendered)> {
    let mut children = Vec::new();
    for child in rendered {
        if let Some((logical_id, above)) = child.nested.split_last()
            && above == parent
        {
            children.push((logical_id, child));
        }
    }
    children
}

/// The resources that the held text refers to, and that surely exist. The nodegroup must still come after them.
fn resources_read_by(scope: Scope<'_>, hold: &Hold) -> BTreeSet<Name> {
    let resource = scope.stack().template.written_resource(&hold.logical_id);
    let Some(text) = resource.and_then(|resource| held_text(resource, &hold.property)) else {
        return BTreeSet::new();
    };
    let ids = scope.references(text).into_iter().filter_map(|reference| reference.target.logical_id().cloned());
    ids.filter(|id| scope.resource(id).is_some_and(|resource| resource.condition().known)).collect()
}

fn marker(deployment: &Deployment, target: &str) -> Marker {
    let holds = deployment.holds.iter().map(|hold| Marker::entry(&hold.nested, &hold.logical_id, &hold.property));
    Marker { target: target.into(), holds: holds.collect() }
}
