//! Identifiers that look random and repeat from run to run.

use std::hash::{DefaultHasher, Hash, Hasher};

pub(crate) struct Ids(fastrand::Rng);

impl Ids {
    pub fn new() -> Self {
        Self(fastrand::Rng::with_seed(0))
    }

    /// A generator that depends on `content` alone, for digests.
    pub fn derived_from(content: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        Self(fastrand::Rng::with_seed(hasher.finish()))
    }

    pub fn hex(&mut self, digits: usize) -> String {
        (0..digits).map(|_| self.0.digit(16)).collect()
    }

    pub fn uuid(&mut self) -> String {
        let hex = self.hex(30);
        format!("{}-{}-3{}-a{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..])
    }
}
