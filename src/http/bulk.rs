//! Measures the tree that a body would parse into, before it is built.
//!
//! An object takes a few bytes to write and hundreds to hold, so a limit on bytes is not enough.

use crate::wire::MOST_BRANCHES;

#[derive(Debug, Clone, Copy, Default)]
pub struct Bulk {
    pub depth: usize,
    /// Objects and lists.
    pub branches: usize,
}

impl Bulk {
    /// Exact as far as the text is well-formed, which is as far as a parser would get.
    pub fn of_json(json: &[u8]) -> Self {
        let (mut bulk, mut depth, mut in_string) = (Self::default(), 0_usize, false);
        let mut bytes = json.iter();
        while let Some(byte) = bytes.next() {
            match (byte, in_string) {
                (b'"', _) => in_string = !in_string,
                (b'\\', true) => drop(bytes.next()),
                (b'[' | b'{', false) => {
                    depth += 1;
                    bulk = Self { depth: bulk.depth.max(depth), branches: bulk.branches + 1 };
                }
                (b']' | b'}', false) => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        bulk
    }
}

pub fn admit(branches: usize) -> Result<(), String> {
    if branches > MOST_BRANCHES {
        return Err(format!(
            "a body must have at most {MOST_BRANCHES} objects and lists: split it"
        ));
    }
    Ok(())
}
