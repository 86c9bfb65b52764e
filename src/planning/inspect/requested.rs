//! The diff of a goal that names no template: `ngplan update`, and the custom resource's requests.

use super::Inspection;
use super::diff::Diff;
use super::live;
use crate::model::arn::{account_of, region_of};
use crate::model::nodegroup::{Goal, Reading};
use crate::model::plan::{Address, StackId};
use crate::model::template::value::Value;

pub fn requested(mut goal: Goal, reading: Reading) -> Inspection {
    reading.resolve(&mut goal);
    let live = &reading.live;
    let mut to = goal.applied_to(&live.settings);
    if let (Some(wanted), Some(template)) = (&goal.set.launch_template, &mut to.launch_template)
        && (wanted.id.is_some() || wanted.name.is_some())
    {
        template.id.clone_from(&wanted.id);
        template.name.clone_from(&wanted.name);
    }
    let (old, new) = (Value::literal(&live.settings.to_json()), Value::literal(&to.to_json()));
    let stack = StackId { name: String::new(), account: account_of(&live.arn), region: region_of(&live.arn) };
    let address = Address { stack, nested: Vec::new(), logical_id: live.name.nodegroup.clone() };
    let mut diff = Diff::new(address, live::align_with_live(&old, &new, &reading), new, Some(reading));
    // The user declared only what the goal has; the rest of the new side is live state.
    diff.to = goal.set.clone();
    diff.goal = goal;
    diff.requested = true;
    Inspection { diffs: vec![diff], ..Inspection::default() }
}
