//! The calls that only `ngplan status` makes.

use std::time::{Duration, SystemTime};

use super::error::Reply;
use crate::model::upgrade::{Date, Support};

pub trait Fleet {
    async fn cluster_names(&self) -> Reply<Vec<String>>;
    /// Of every Kubernetes version that EKS has offered.
    async fn support(&self) -> Reply<Vec<Support>>;
}

/// The day in UTC.
pub fn date_of(time: SystemTime) -> Date {
    // The formatter panics before 1970 and after 9999.
    let last_day = SystemTime::UNIX_EPOCH + Duration::from_secs(253_402_214_400);
    let timestamp = humantime::format_rfc3339_seconds(time.clamp(SystemTime::UNIX_EPOCH, last_day)).to_string();
    Date(timestamp.chars().take_while(|c| *c != 'T').collect())
}
