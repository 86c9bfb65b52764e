//! Stable digests, for request tokens and for binding a plan to its inputs.

use sha2::{Digest, Sha256};

/// SHA-256 in hex. Each part is framed by its length, so parts cannot run together.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}
