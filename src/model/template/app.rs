//! One side of a comparison: stacks with their templates and inputs.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Template;
use super::document::{Name, Node};
use crate::model::digest::digest;
use crate::model::plan::StackId;

#[derive(Clone, Debug, Default)]
pub struct App {
    /// A nested stack comes after its parent.
    pub stacks: Vec<Stack>,
    /// The values of deployed exports, by account and region, then name.
    pub exports: BTreeMap<(Option<String>, Option<String>), BTreeMap<String, String>>,
    /// What SSM holds now, by root stack and name. Only a deployed app has any.
    pub ssm: BTreeMap<(StackId, String), String>,
    /// The data of a deployed launch template's latest version, by its id. It is read only to settle a doubt.
    pub launch_template_data: BTreeMap<String, Node>,
    /// Read from AWS, not from files.
    pub deployed: bool,
}

#[derive(Clone, Debug)]
pub struct Stack {
    pub root: StackId,
    /// The logical ids of the stack resources that lead here from the root stack.
    pub nested: Vec<String>,
    pub template: Rc<Template>,
    /// The name is a real one and not a guess from a file name, so `AWS::StackName` is known.
    pub named: bool,
    /// A root stack's given or deployed parameters. A deployed NoEcho parameter is left out.
    pub parameters: BTreeMap<String, String>,
    /// What deployed SSM-typed parameters resolved to.
    pub resolved_parameters: BTreeMap<String, String>,
    pub tags: BTreeMap<String, String>,
    pub physical_ids: BTreeMap<String, String>,
    /// The CDK stage, as a construct path.
    pub stage: Option<String>,
    /// Stacks that a manifest orders before this one.
    pub after: Vec<StackId>,
    /// False for a stack that `--stacks` leaves out. Values are still followed through it.
    pub selected: bool,
    /// A nested stack's template was matched to its URL by name alone. What deploys is the one in S3.
    pub is_guess: bool,
}

impl Stack {
    pub fn new(root: StackId, template: Template) -> Self {
        Self {
            root,
            nested: Vec::new(),
            template: Rc::new(template),
            named: true,
            parameters: BTreeMap::new(),
            resolved_parameters: BTreeMap::new(),
            tags: BTreeMap::new(),
            physical_ids: BTreeMap::new(),
            stage: None,
            after: Vec::new(),
            selected: true,
            is_guess: false,
        }
    }

    pub fn child(&self, logical_id: &str, template: Template) -> Self {
        let nested = self.nested.iter().cloned().chain([logical_id.to_owned()]).collect();
        Self {
            nested,
            named: false,
            stage: self.stage.clone(),
            selected: self.selected,
            ..Self::new(self.root.clone(), template)
        }
    }

    pub fn is_root(&self) -> bool {
        self.nested.is_empty()
    }
}

impl App {
    pub fn find(&self, root: &StackId, nested: &[String]) -> Option<usize> {
        self.stacks.iter().position(|stack| stack.root == *root && stack.nested == nested)
    }

    pub fn root(&self, root: &StackId) -> Option<&Stack> {
        self.find(root, &[]).map(|index| &self.stacks[index])
    }

    pub fn roots(&self) -> impl Iterator<Item = &Stack> {
        self.stacks.iter().filter(|stack| stack.is_root())
    }

    /// A root stack and all that are nested in it.
    pub fn family<'a>(&'a self, root: &'a StackId) -> impl Iterator<Item = &'a Stack> {
        self.stacks.iter().filter(move |stack| stack.root == *root)
    }

    pub fn may_use_ssm(&self) -> bool {
        self.stacks.iter().any(|stack| {
            let mut texts = stack.parameters.values().map(String::as_str).chain([&*stack.template.text]);
            texts.any(|text| text.contains("resolve:ssm") || text.contains("AWS::SSM::Parameter::Value"))
        })
    }

    /// This app with every parameter NoEcho that is so in `new`, since its value may be the same.
    pub fn as_secret_as(&self, new: &App) -> Self {
        let mut app = self.clone();
        for stack in &mut app.stacks {
            let Some(twin) = new.find(&stack.root, &stack.nested).map(|index| &new.stacks[index]) else { continue };
            for (name, _) in twin.template.parameters.iter().filter(|(_, declared)| declared.no_echo) {
                if stack.template.parameters.get(name).is_some_and(|declared| !declared.no_echo) {
                    Rc::make_mut(&mut stack.template).parameters.entry(name.clone()).and_modify(|it| it.no_echo = true);
                }
            }
        }
        app
    }

    /// Covers a root stack's templates, parameters and tags. NoEcho values stay out, since a digest of a short
    /// secret gives it away.
    pub fn digest(&self, root: &StackId) -> Option<String> {
        let mut family: Vec<_> = self.family(root).collect();
        family.sort_by_key(|stack| &stack.nested);
        let parts = family.iter().flat_map(|stack| {
            let shown = stack.template.parameters.iter().filter(|(_, declared)| declared.is_digested);
            let values = shown.map(|(name, declared)| {
                stack.parameters.get(&**name).map(String::as_str).or(declared.digested_default.as_deref())
            });
            [
                stack.template.digest(),
                serde_json::json!([stack.nested, values.collect::<Vec<_>>(), stack.tags]).to_string(),
            ]
        });
        (!family.is_empty()).then(|| digest(parts))
    }
}

/// A resource on either side. Two sides agree on it although their stacks are numbered differently.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceKey {
    pub stack: Rc<(StackId, Vec<String>)>,
    pub logical_id: Name,
}
