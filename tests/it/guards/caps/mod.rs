//! Input past a limit is refused with a reason, by a process that the kernel holds to a cap on
//! its memory and its processor time.

mod cli;
mod server;

/// As many of `part` between `start` and `end` as fit into `bytes`.
fn filled(start: &str, part: &str, end: &str, bytes: usize) -> String {
    [start, &part.repeat((bytes - start.len() - end.len()) / part.len()), end].concat()
}

/// The same, with parts that differ.
fn numbered(start: &str, part: impl Fn(usize) -> String, end: &str, bytes: usize) -> String {
    let mut text = start.to_owned();
    for part in (0..).map(part) {
        if text.len() + part.len() + end.len() > bytes {
            break;
        }
        text += &part;
    }
    text + end
}
