//! Printing, asking, and stopping on Ctrl-C or a timeout.

use std::io::{ErrorKind, IsTerminal, Write};
use std::time::Duration;

use tokio::time::Instant;

use super::args::{Format, PolicyArgs};
use crate::check::{Verified, verify};
use crate::error::Error;
use crate::plan::Plan;
use crate::render::progress::Console;
use crate::render::{self, markdown, text};

pub fn print(text: &str) -> Result<(), Error> {
    let mut stdout = anstream::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader such as `head` has had enough.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn say(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn report(error: &Error) {
    say(&render::error(error));
}

/// Prints a plan, then stops if a finding blocks it or `--fail-on` matches.
pub fn show(plan: Plan, format: Format, policy: &PolicyArgs, next: Option<&str>) -> Result<Verified, Error> {
    let next = next.filter(|_| plan.blockers().count() == 0 && policy.require_no_match(&plan).is_ok());
    print(&match format {
        Format::Text => text::plan(&plan, next),
        Format::Json => plan.to_json(),
        Format::Markdown => markdown::plan(&plan, next),
    })?;
    if format == Format::Text && std::io::stderr().is_terminal() {
        say("\n");
    }
    let verified = verify(plan, &policy.allow)?;
    policy.require_no_match(verified.plan()).map(|()| verified)
}

pub async fn confirm(yes: bool, plan: &Plan) -> Result<(), Error> {
    if yes {
        return Ok(());
    }
    if !std::io::stdin().is_terminal() {
        return Err(Error::usage("this would write to AWS, and there is no terminal to ask on; nothing was written")
            .remedy("pass --yes"));
    }
    if !std::io::stdout().is_terminal() {
        say(&(text::plan(plan, None) + "\n"));
    }
    say("Type `yes` to go ahead: ");
    let declined = || Error::failed("not approved; nothing was written");
    let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next());
    tokio::select! {
        answer = answer => answer.ok().flatten().and_then(Result::ok).filter(|line| line.trim() == "yes").map(drop).ok_or_else(declined),
        () = interruption() => Err(declined()),
    }
}

/// Bounds a command's waiting, and shows its progress.
pub struct Watchdog {
    pub console: Console,
    limit: Option<(Duration, Instant)>,
}

impl Watchdog {
    pub fn start(timeout: Option<Duration>) -> Self {
        Self {
            console: Console::new(),
            limit: timeout.and_then(|timeout| Some((timeout, Instant::now().checked_add(timeout)?))),
        }
    }

    /// `summary` says how far the work had come when it was cut short.
    pub async fn guard<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
        summary: impl Fn() -> Vec<String>,
    ) -> Result<T, Error> {
        let reminders = async {
            loop {
                tokio::time::sleep(Duration::from_secs(60)).await;
                self.console.remind();
            }
        };
        let timeout = async {
            let Some((timeout, deadline)) = self.limit else { return std::future::pending().await };
            tokio::time::sleep_until(deadline).await;
            format!("stopped waiting after {}", humantime::format_duration(timeout))
        };
        let stopped = |why: String| Err(Error::stopped_waiting(why).details(summary()));
        let result = tokio::select! {
            result = Box::pin(work) => result,
            why = timeout => stopped(why),
            () = interruption() => stopped("interrupted".into()),
            never = reminders => never,
        };
        self.console.clear();
        result
    }
}

/// Ctrl-C, or the signal with which a CI system cancels a job.
async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} };
    }
    let _ = tokio::signal::ctrl_c().await;
}
