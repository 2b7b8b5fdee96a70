//! Digests that are stored, and so must come out the same in every release.

use sha2::{Digest, Sha256};

/// Each part is hashed with its length, so that `["ab", "c"]` and `["a", "bc"]` differ.
pub fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> [u8; 32] {
    let mut digest = Sha256::new();
    for part in parts {
        digest.update((part.as_ref().len() as u64).to_be_bytes());
        digest.update(part);
    }
    digest.finalize().into()
}
