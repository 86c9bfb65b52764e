//! The terminal as the user's side of a workflow.

use std::io::IsTerminal;

use futures_util::FutureExt;

use super::args::{EnvironmentArgs, Format, PolicyArgs};
use super::fail_on;
use super::terminal::{print, say};
use super::watchdog::{Watchdog, interruption};
use crate::front_end::render::{Detail, markdown, text};
use crate::front_end::report::{Outcome, Report};
use crate::model::plan::Plan;
use crate::workflow::execute::Progress;
use crate::workflow::{Approval, CLEAN_UP_TIME, FrontEnd, WorkflowError};

pub struct Terminal<'a> {
    format: Format,
    detail: Detail,
    policy: &'a PolicyArgs,
    watchdog: Watchdog,
    /// `--yes` was given.
    pub is_approved: bool,
    /// What to run after a plan that nothing stops.
    pub next_step: Option<String>,
}

impl<'a> Terminal<'a> {
    /// `--timeout` counts from here.
    pub fn start(environment: &EnvironmentArgs, policy: &'a PolicyArgs) -> Self {
        let detail = Detail::from_flag(environment.verbose);
        let watchdog = Watchdog::start(policy.timeout, detail);
        Self { format: environment.format, detail, policy, watchdog, is_approved: false, next_step: None }
    }
}

impl FrontEnd for Terminal<'_> {
    type Error = Report;

    fn progress(&self) -> &dyn Progress {
        &self.watchdog.console
    }

    fn show(&self, plan: &Plan) -> Result<(), Report> {
        self.watchdog.console.take_names_from(plan);
        let objection = fail_on::objection(&self.policy.fail_on, plan);
        let is_stopped = plan.blockers().count() > 0 || objection.is_some();
        let next_step = if is_stopped { None } else { self.next_step.as_deref() };
        print(&match self.format {
            Format::Text => text::plan(plan, next_step, self.detail),
            Format::Json => plan.to_json(),
            Format::Markdown => markdown::plan(plan, next_step, objection.as_deref()),
        })?;
        if self.format == Format::Text && std::io::stderr().is_terminal() {
            say("\n");
        }
        Ok(())
    }

    fn require_no_objection(&self, plan: &Plan) -> Result<(), Report> {
        match fail_on::objection(&self.policy.fail_on, plan) {
            Some(objection) => Err(Report::new(Outcome::FailOn, objection)),
            None => Ok(()),
        }
    }

    async fn approve(&self, plan: &Plan) -> Result<Approval, Report> {
        if self.is_approved {
            return Ok(Approval::GivenInAdvance);
        }
        if !std::io::stdin().is_terminal() {
            let problem = "this would write to AWS, and there is no terminal to ask on; nothing was written";
            return Err(Report::usage(problem).remedy("pass --yes"));
        }
        if !std::io::stdout().is_terminal() {
            say(&(text::plan(plan, None, self.detail) + "\n"));
        }
        say("Type `yes` to go ahead: ");
        match self.watchdog.pause_for(typed_line()).await {
            Some(line) if line.trim() == "yes" => Ok(Approval::GivenWhenAsked),
            _ => Err(Report::failed("not approved; nothing was written")),
        }
    }

    async fn wait_for_writes<T>(
        &self,
        work: impl Future<Output = Result<T, impl Into<WorkflowError>>>,
        summary: impl Fn() -> Vec<String>,
    ) -> Result<T, Report> {
        let work = work.map(|result| result.map_err(|error| Report::from(error.into())));
        self.watchdog.guard(work, summary).await
    }

    async fn clean_up(&self, work: impl Future<Output = ()>) {
        // The command has its result by now, and a clean-up that is cut short does not change it.
        let _ = Watchdog::start(Some(CLEAN_UP_TIME), self.detail).guard(work.map(Ok), Vec::new).await;
    }
}

/// `None` at the end of the input, and on Ctrl-C.
async fn typed_line() -> Option<String> {
    let line = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()?.ok());
    tokio::select! {
        line = line => line.ok().flatten(),
        () = interruption() => None,
    }
}
