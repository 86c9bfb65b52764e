//! Whether the user's own deploy command will wait long enough for the rolls that are left to it.

use crate::inspect::{Diff, Inspection};
use crate::plan::{Code, Finding, Nodegroup, Plan, Route, Severity};

/// `aws cloudformation deploy` and `sam deploy` ask 120 times, 30 seconds apart.
const MINUTES_WAITED: i32 = 60;

pub fn rolls_outlast_wait(inspection: &Inspection, plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (diff, planned) in inspection.diffs.iter().zip(&plan.nodegroups) {
        if plan.route != Route::Stack || !is_roll_left_to_user(plan, planned) {
            continue;
        }
        let Some(nodes) = size(diff, planned) else { continue };
        let minutes = diff.roll_minutes(nodes);
        if minutes > MINUTES_WAITED {
            let message = format!(
                "your own deployment rolls the {nodes} nodes of {} in about {minutes} minutes, and the AWS CLI and SAM \
                 report a failure after {MINUTES_WAITED}",
                diff.address
            );
            let finding = Finding::on(Severity::Warning, Code::RollOutlastsWait, &diff.address, message);
            findings.push(finding.help("deploy with `ngplan apply`, which waits to the end, or raise MaxUnavailable"));
        }
    }
    findings
}

fn is_roll_left_to_user(plan: &Plan, nodegroup: &Nodegroup) -> bool {
    let rolls = nodegroup.calls.iter().filter(|call| call.request.rolls());
    rolls.filter_map(|call| plan.deployments.get(call.deployment?)).any(|deployment| deployment.holds.is_empty())
}

/// The live size, or else the one that the template starts from. MaxSize would raise an alarm for most nodegroups.
fn size(diff: &Diff, planned: &Nodegroup) -> Option<i32> {
    let declared = |property: &str| diff.new.at(property).shown()?.parse().ok();
    let live = planned.roll.as_ref()?.nodes;
    live.or_else(|| declared("ScalingConfig.DesiredSize")).or_else(|| declared("ScalingConfig.MinSize"))
}
