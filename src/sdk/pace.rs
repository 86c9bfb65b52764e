//! Keeps all requests to one overall rate.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Duration;

use aws_sdk_eks::config::http::HttpResponse;
use aws_sdk_eks::error::{ProvideErrorMetadata, SdkError};
use tokio::time::Instant;

use super::error::translate;
use crate::workflow::cloud::Reply;

/// AWS publishes no rate for these APIs. No more than this many requests go within any one [`WINDOW`].
const MOST_IN_A_WINDOW: usize = 39;
/// It is a little over a second, because requests that leave a second apart may arrive closer together.
const WINDOW: Duration = Duration::from_millis(1005);
/// This spreads a window's requests over it, so that they do not all go at its start.
const SPACING: Duration = Duration::from_millis(25);
/// This many requests may go at once, so that a few reads side by side need not wait for each other.
const BURST: usize = 4;

#[derive(Default)]
pub struct Pace {
    /// When the latest requests went or will go, oldest first.
    turns: RefCell<VecDeque<Instant>>,
}

impl Pace {
    pub(super) async fn request<T, E>(
        &self,
        action: &'static str,
        request: impl Future<Output = Result<T, SdkError<E, HttpResponse>>>,
    ) -> Reply<T>
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        tokio::time::sleep_until(self.take_turn(Instant::now())).await;
        tracing::debug!(action, "request");
        // SDK futures are tens of kilobytes, and every caller's future would hold one.
        Box::pin(request).await.map_err(|error| translate(action, &error))
    }

    /// A turn comes late enough for the window, and for the spacing of the last few.
    fn take_turn(&self, now: Instant) -> Instant {
        let mut turns = self.turns.borrow_mut();
        let after =
            |back: usize, wait: Duration| turns.len().checked_sub(back).map_or(now, |index| turns[index] + wait);
        let turn = now.max(after(BURST, SPACING * BURST as u32)).max(after(MOST_IN_A_WINDOW, WINDOW));
        turns.push_back(turn);
        if turns.len() > MOST_IN_A_WINDOW {
            turns.pop_front();
        }
        turn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_second_has_more_than_39_requests_however_they_are_asked_for() {
        for seed in 0..50 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (pace, mut now) = (Pace::default(), Instant::now());
            let mut turns = Vec::new();
            for _ in 0..300 {
                now += Duration::from_millis(if rng.u8(..20) == 0 { rng.u64(..700) } else { 0 });
                turns.push(pace.take_turn(now));
            }
            assert!(turns.is_sorted(), "seed {seed}");
            assert!(turns.windows(40).all(|it| it[39] - it[0] > Duration::from_secs(1)), "seed {seed}");
            assert!(turns.windows(5).all(|it| it[4] - it[0] >= Duration::from_millis(100)), "seed {seed}");
        }
    }
}
