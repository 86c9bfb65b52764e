//! One side of a comparison, with everything that has been worked out about it so far.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use super::budget::Budget;
use super::export_table::ExportTable;
use super::fate::Fate;
use super::sections::Sections;
use crate::model::input::InputError;
use crate::model::plan::StackId;
use crate::model::template::app::{App, Stack};
use crate::model::template::document::Name;
use crate::model::template::lookup_table::LookupTable;
use crate::model::template::value::Value;

/// A root stack, and the logical ids that lead from it to a nested stack.
pub(super) type StackKey = (StackId, Vec<String>);

pub struct Side<'a> {
    pub app: &'a App,
    /// The old side, if this is the new one.
    pub(super) previous: Option<&'a Side<'a>>,
    pub(super) omitted_parameter: OmittedParameter,
    /// One for each stack of the app, in the same order.
    pub(super) states: Vec<StackState>,
    pub(super) stack_indexes: LookupTable<Rc<StackKey>, usize>,
    /// It is filled in when an export is first looked up.
    pub(super) export_table: OnceCell<ExportTable>,
    pub(super) has_started_listing_exports: Cell<bool>,
    /// The SSM parameters that evaluation has asked for, each with its root stack.
    pub(super) ssm_names: RefCell<BTreeSet<(StackId, String)>>,
    pub(super) budget: Budget,
}

/// What a parameter that is not given takes, if it has both a default and a value on the old side.
#[derive(Clone, Copy)]
pub enum OmittedParameter {
    KeepsOldValue,
    TakesDefault,
}

pub(super) struct StackState {
    pub key: Rc<StackKey>,
    /// They are replaced once the template's loops have been expanded.
    pub sections: RefCell<Rc<Sections>>,
    pub values: RefCell<LookupTable<(Section, Name), Memo>>,
    pub fates: RefCell<LookupTable<Name, Rc<Fate>>>,
}

/// The section of a template that declares a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Section {
    Parameter,
    Condition,
    Resource,
    Output,
}

pub(super) enum Memo {
    /// The value is being computed. If it is asked for again meanwhile, it depends on itself.
    InProgress,
    Done(Value),
}

impl<'a> Side<'a> {
    pub(super) fn unevaluated(
        app: &'a App,
        previous: Option<&'a Side<'a>>,
        omitted_parameter: OmittedParameter,
    ) -> Self {
        let states: Vec<StackState> = app.stacks.iter().map(StackState::new).collect();
        let stack_indexes = states.iter().enumerate().map(|(index, state)| (state.key.clone(), index)).collect();
        let template_bytes = app.stacks.iter().map(|stack| stack.template.text.len()).sum();
        Self {
            app,
            previous,
            omitted_parameter,
            states,
            stack_indexes,
            export_table: OnceCell::new(),
            has_started_listing_exports: Cell::new(false),
            ssm_names: RefCell::default(),
            budget: Budget::new(template_bytes),
        }
    }

    pub fn previous_app(&self) -> Option<&'a App> {
        self.previous.map(|previous| previous.app)
    }

    /// The old side's app, whichever side this is. It holds what was read from AWS, such as exports and SSM values.
    pub(super) fn old_app(&self) -> &'a App {
        self.previous_app().unwrap_or(self.app)
    }

    /// Call this after evaluating. If it returns an error, the values that were computed are not to be trusted.
    pub fn finish(&self) -> Result<(), InputError> {
        match self.budget.failure() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }
}

impl StackState {
    fn new(stack: &Stack) -> Self {
        Self {
            key: Rc::new((stack.root.clone(), stack.nested.clone())),
            sections: RefCell::new(Rc::new(Sections::of(&stack.template, &stack.template.root))),
            values: RefCell::default(),
            fates: RefCell::default(),
        }
    }
}
