//! Words the command that carries out a plan, for the last line of `ngplan plan`.

use std::path::Path;

use super::args::{EnvironmentArgs, PolicyArgs, RouteArgs, SourceArgs};
use super::aws_options::AwsOptions;
use super::command_line::CommandLine;
use super::inputs::{InputArgs, Parameters};
use crate::model::plan::{Nodegroup, Plan, Route, Source};

/// A plan, with the flags that it was made with.
pub struct NextStep<'a> {
    pub plan: &'a Plan,
    /// Where the plan has been saved.
    pub out: Option<&'a Path>,
    pub source: &'a SourceArgs,
    pub inputs: &'a InputArgs,
    pub parameters: &'a Parameters,
    pub route: &'a RouteArgs,
    pub policy: &'a PolicyArgs,
    pub environment: &'a EnvironmentArgs,
    pub aws: &'a AwsOptions,
}

impl NextStep<'_> {
    /// `None` if the user's own deployment needs no help.
    pub fn sentence(&self) -> Option<String> {
        let has_holds = self.plan.deployments.iter().any(|deployment| !deployment.is_as_written());
        if !has_holds && !self.has_own_calls() && self.plan.all_drains().is_empty() {
            return None;
        }
        let needs_apply = self.plan.route == Route::Direct || self.plan.skipped_by_prepare().is_some();
        let command = self.command(if needs_apply { "apply" } else { "prepare" });
        // Only its template could tell which of a change set's parameters are secret, so none is printed.
        let lacks_inputs = self.source.new_side().is_none() && self.change_set_to_run().is_none();
        let inputs = if lacks_inputs { " with the change set's template, parameters and tags" } else { "" };
        let afterwards = if needs_apply {
            ""
        } else if lacks_inputs {
            ", then make the change set again"
        } else {
            ", then deploy as usual"
        };
        Some(format!("run `{command}`{inputs}{afterwards}."))
    }

    /// The names of the stack and of the change set, if the next step makes that change set's calls itself.
    fn change_set_to_run(&self) -> Option<(&str, &str)> {
        match &self.plan.source {
            Source::ChangeSet { stack_name, change_set_name } if self.has_own_calls() => {
                Some((stack_name, change_set_name))
            }
            _ => None,
        }
    }

    fn command(&self, verb: &str) -> CommandLine {
        let mut line = CommandLine::default();
        line.list("ngplan", [verb]);
        match self.runnable_file() {
            Some(file) => self.add_saved_plan(file, &mut line),
            None => {
                self.add_source(&mut line);
                self.inputs.repeat(self.parameters, &mut line);
                self.add_what_a_saved_plan_has(&mut line);
            }
        }
        line.flag("--fail-on", &self.policy.fail_on);
        line.flag("--timeout", self.policy.timeout.map(humantime::format_duration));
        line.flag("--drain-timeout", self.route.drain_timeout.drain_timeout.map(humantime::format_duration));
        line.flag("--profile", &self.environment.profile);
        line.flag("--region", &self.environment.region);
        line.flag("--kubeconfig", self.environment.kubeconfig.iter().map(|file| file.display()));
        line.flag("--kube-context", &self.environment.kube_context);
        line.switch("--no-kubernetes", self.environment.no_kubernetes);
        line.switch("--fail-on-empty-changeset", self.aws.fail_on_empty_changeset);
        line
    }

    /// A saved plan has all its inputs but the secrets.
    fn add_saved_plan(&self, file: &Path, line: &mut CommandLine) {
        line.list("--plan", [file.display()]);
        let mut secrets = self.parameters.clone();
        secrets.retain(|_, value| value.is_none());
        self.inputs.repeat_parameters(&secrets, line);
    }

    fn add_source(&self, line: &mut CommandLine) {
        if let Some((stack_name, change_set_name)) = self.change_set_to_run() {
            line.list("--stack-name", [stack_name]);
            return line.list("--change-set-name", [change_set_name]);
        }
        // A pipe has been read to its end, so its path is of no further use.
        let new = self.source.new_side().filter(|path| path.is_file() || path.is_dir());
        line.word(&new.map_or("TEMPLATE".into(), |path| path.display().to_string()));
        if new.is_some_and(Path::is_dir) {
            line.flag("--stacks", &self.source.stacks);
        } else {
            line.list("--stack-name", [self.stack_name()]);
        }
    }

    fn add_what_a_saved_plan_has(&self, line: &mut CommandLine) {
        if self.plan.route == Route::Direct {
            line.list("--route", ["direct"]);
        }
        line.switch("--drain", self.plan.drains.is_some());
        line.flag("--order", self.policy.order);
        line.flag("--max-parallel", self.route.max_parallel);
        line.flag("--allow", &self.policy.allow);
    }

    fn stack_name(&self) -> &str {
        if let Some(name) = &self.source.stack_name {
            return name;
        }
        // Only a stack with an ARN has its real name. Any other is named after a file.
        match self.plan.stacks.first() {
            Some(binding) if binding.stack_arn.is_some() => &binding.stack.name,
            _ => "STACK",
        }
    }

    /// An offline plan can be saved, but not run. Holds need a template, so a change set's is of use only for its calls.
    fn runnable_file(&self) -> Option<&Path> {
        let has_use = self.has_own_calls() || self.source.new_side().is_some();
        if has_use && !matches!(self.plan.source, Source::Offline) { self.out } else { None }
    }

    fn has_own_calls(&self) -> bool {
        self.plan.nodegroups.iter().any(is_updated_by_ngplan)
    }
}

fn is_updated_by_ngplan(nodegroup: &Nodegroup) -> bool {
    nodegroup.goal.is_some() && nodegroup.calls.iter().any(|call| call.is_made_by_ngplan())
}
