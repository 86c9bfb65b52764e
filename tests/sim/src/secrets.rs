//! Secrets Manager, as far as dynamic references need it. No API call reads it.

use std::collections::BTreeMap;

use crate::{Environment, World};

/// The current value of each secret, by its name.
pub(crate) type Secrets = BTreeMap<(Environment, String), String>;

impl World {
    /// Sets the SecretString that `{{resolve:secretsmanager:NAME}}` gives. It is JSON if references name a key in it.
    pub fn set_secret(&mut self, name: &str, value: &str) {
        self.secrets.insert((self.home.clone(), name.into()), value.into());
    }
}
