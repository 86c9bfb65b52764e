//! Places where a nodegroup could change without ngplan seeing it.

use std::collections::BTreeSet;

use super::links::ExportChange;
use crate::model::plan::{Code, Finding, Severity};
use crate::model::template::evaluate::{Resource, Scope};
use crate::model::template::references::Target;
use crate::model::template::resource_types::{NESTED_STACK, NODEGROUP};
use crate::model::template::value::{Function, Symbol, Value};

const LIVE_HELP: &str = "inspect its change set too, with --stack-name and --change-set-name";

pub fn blind_spots(scope: Scope<'_>, exports: &[ExportChange]) -> Vec<Finding> {
    scope
        .resources()
        .iter()
        .filter_map(unread_content)
        .chain(macros(scope))
        .chain(lost_imports(scope, exports))
        .collect()
}

fn unread_content(resource: &Resource<'_>) -> Option<Finding> {
    let (what, help) = match resource.type_name() {
        NESTED_STACK if is_unchanged(resource) => return None,
        NESTED_STACK if resource.nested_stack().is_none() && is_deployed(resource) => {
            ("the template of nested stack", "give it a TemplateURL in S3 that ngplan can work out and may read")
        }
        NESTED_STACK if resource.nested_stack().is_none() => (
            "the template of nested stack",
            "plan the whole cloud assembly or a folder that has both templates, or plan against the deployed stack",
        ),
        NESTED_STACK if resource.previous().is_some_and(|old| old.nested_stack().is_none()) => {
            ("the old template of nested stack", "give the old side's nested templates too")
        }
        "AWS::Serverless::Application" => ("the template of application", LIVE_HELP),
        module if module.ends_with("::MODULE") => ("the content of module", LIVE_HELP),
        _ => return None,
    };
    let message = format!("{what} {} was not found, so its nodegroups, if any, were not compared", resource.logical_id);
    Some(Finding::on(Severity::Warning, Code::NotInspected, &resource.address(), message).help(help))
}

fn is_deployed(resource: &Resource<'_>) -> bool {
    resource.previous().is_some_and(|old| old.physical_id().is_some())
}

/// A nested stack that is given the same template and the same inputs as before.
fn is_unchanged(nested: &Resource<'_>) -> bool {
    let Some(old) = nested.previous() else { return false };
    let properties = nested.properties();
    // With only one side's template at hand, its nodegroups are in the plan uncompared, and the warning says why.
    if may_have_nodegroups(nested) || may_have_nodegroups(&old) {
        return false;
    }
    names_its_content(&properties.field("TemplateURL"))
        && properties.same(&old.properties())
        && !properties.may_lag
        && nested.condition().same(&old.condition())
        && nested.scope.stack_tags().same(&old.scope.stack_tags())
}

/// Whether a nested stack's template is at hand, and has nodegroups or further stacks.
fn may_have_nodegroups(nested: &Resource<'_>) -> bool {
    let Some(scope) = nested.nested_stack() else { return false };
    scope.resources().iter().any(|resource| matches!(resource.type_name(), NODEGROUP | NESTED_STACK))
}

/// Whether the same URL means the same template. The CDK, SAM and `aws cloudformation package` name the file after a
/// hash of its content, of which MD5 is the shortest. Any other file may have been overwritten.
fn names_its_content(url: &Value) -> bool {
    const MD5_DIGITS: usize = 32;
    // The bucket and the region are often not known, and then the file's name is in the last part.
    let end = match url.as_symbol() {
        Some(Symbol::Call(Function::Concat, parts)) => parts.last(),
        _ => Some(url),
    };
    let Some(end) = end.and_then(Value::as_text) else { return false };
    let (path, query) = end.split_once('?').unwrap_or((end, ""));
    if query.split('&').any(|pair| pair.starts_with("versionId=") && pair != "versionId=null") {
        return true;
    }
    let file = path.rsplit('/').next().unwrap_or_default();
    file.split(|c: char| !c.is_ascii_hexdigit()).any(|digits| digits.len() >= MD5_DIGITS)
}

fn macros(scope: Scope<'_>) -> impl Iterator<Item = Finding> {
    let stack = scope.stack();
    let template = &stack.template;
    let mut macros: BTreeSet<&str> =
        template.foreign_transforms().map(|name| &**name).filter(|name| !name.starts_with("AWS::S")).collect();
    if (template.text.contains("Fn::Transform") || template.text.contains("!Transform"))
        && template.root.any_text(|text| text == "Fn::Transform")
    {
        macros.insert("Fn::Transform");
    }
    macros.into_iter().map(move |name| {
        let message = format!("{} uses {name}, which runs only in AWS and may add or change nodegroups", template.file);
        Finding::on_stack(Severity::Warning, Code::NotInspected, &stack.root, message).help(LIVE_HELP)
    })
}

/// An import whose name is not known may be of an export that changes, and that seems to have no importer.
fn lost_imports(scope: Scope<'_>, exports: &[ExportChange]) -> Option<Finding> {
    let stack = scope.stack();
    let export = exports.iter().find(|export| export.importers.is_empty() && export.producer != stack.root)?;
    let name = scope.references(&stack.template.root).into_iter().find_map(|reference| match reference.target {
        Target::Import(name) if !name.known && scope.exporter(&name).is_none() => Some(name),
        _ => None,
    })?;
    let message = format!("the import of {name} was not followed, and may be of export {}, which changes", export.name);
    let finding = Finding::on_stack(Severity::Warning, Code::NotInspected, &stack.root, message);
    Some(finding.help("give the parameters of its name with --parameter and --from-parameter"))
}
