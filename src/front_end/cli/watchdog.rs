//! Stops a command's waiting on Ctrl-C or a timeout, and shows its progress until then.

use std::cell::Cell;
use std::convert::Infallible;
use std::time::Duration;

use tokio::time::Instant;

use crate::front_end::render::Detail;
use crate::front_end::render::progress::Console;
use crate::front_end::report::Report;

/// Some CI systems end a job that prints nothing for ten minutes, and this is well within that.
const REMINDER_INTERVAL: Duration = Duration::from_secs(60);

pub struct Watchdog {
    pub console: Console,
    /// It moves on by the time that the user takes to answer.
    started: Cell<Instant>,
    timeout: Option<Duration>,
}

impl Watchdog {
    pub fn start(timeout: Option<Duration>, detail: Detail) -> Self {
        Self { console: Console::new(detail), started: Cell::new(Instant::now()), timeout }
    }

    /// The time that `asking` takes does not count against the timeout.
    pub async fn pause_for<T>(&self, asking: impl Future<Output = T>) -> T {
        let asked_at = Instant::now();
        let answer = asking.await;
        self.started.set(self.started.get() + asked_at.elapsed());
        answer
    }

    /// `summary` says how far the work had come when it was cut short.
    pub async fn guard<T>(
        &self,
        work: impl Future<Output = Result<T, Report>>,
        summary: impl Fn() -> Vec<String>,
    ) -> Result<T, Report> {
        let result = tokio::select! {
            result = Box::pin(work) => result,
            timeout = self.time_out() => {
                let why = format!("stopped waiting after {}", humantime::format_duration(timeout));
                Err(Report::stopped_waiting(why).details(summary()))
            }
            () = interruption() => Err(Report::stopped_waiting("interrupted").details(summary())),
            never = self.keep_reminding() => match never {},
        };
        self.console.clear();
        result
    }

    /// Returns the timeout once it has passed. It never returns if there is none, or one too long for the clock.
    async fn time_out(&self) -> Duration {
        if let Some(timeout) = self.timeout
            && let Some(deadline) = self.started.get().checked_add(timeout)
        {
            tokio::time::sleep_until(deadline).await;
            return timeout;
        }
        std::future::pending().await
    }

    async fn keep_reminding(&self) -> Infallible {
        loop {
            tokio::time::sleep(REMINDER_INTERVAL).await;
            self.console.remind();
        }
    }
}

/// Waits for Ctrl-C, or for the signal with which a CI system cancels a job.
pub async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} };
    }
    let _ = tokio::signal::ctrl_c().await;
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_time_at_the_prompt_does_not_count() {
        let minutes = |number: u64| sleep(Duration::from_secs(60 * number));
        let work = async |number| {
            minutes(number).await;
            Ok(())
        };
        let watchdog = Watchdog::start(Some(Duration::from_secs(600)), Detail::Brief);
        watchdog.pause_for(minutes(30)).await;
        assert!(watchdog.guard(work(9), Vec::new).await.is_ok());
        assert!(watchdog.guard(work(2), Vec::new).await.is_err());
    }
}
