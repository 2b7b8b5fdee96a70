//! Valid samples with a few slips, which get much further into a reader than random bytes do.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use proptest::{
    collection::vec, prelude::*, sample::Index, strategy::ValueTree, test_runner::TestRunner,
};

use crate::support::seeded;

/// Numbers at the edges of their types, and signs that mean something in some format.
const ODD: &str = "0 1 -1 31 60 255 65536 2147483648 4294967295 9223372036854775807 \
    -9223372036854775808 18446744073709551616 1e308 1e-320 0.5 NaN null true 262143 30d é 😀 \0 \n \
    \r \t \u{feff} \u{2028} \" ' \\ \\u0000 \\ud800 [ ] { } [] {} , : = & * / - . _ # % %00 %ff + \
    ? @ ! !! | > <<: &a *a --- ${ L W";

#[derive(Debug, Clone)]
enum Slip {
    Replace(&'static str),
    Insert(&'static str),
    CopyFrom(Index),
    Drop,
    Repeat,
    CutShort,
}

fn slip() -> impl Strategy<Value = Slip> {
    let odd = || prop::sample::select(ODD.split(' ').collect::<Vec<_>>());
    prop_oneof![
        8 => odd().prop_map(Slip::Replace),
        3 => odd().prop_map(Slip::Insert),
        4 => any::<Index>().prop_map(Slip::CopyFrom),
        2 => Just(Slip::Drop),
        1 => Just(Slip::Repeat),
        1 => Just(Slip::CutShort),
    ]
}

fn damage(sample: &str, slips: Vec<(Index, bool, Slip)>) -> String {
    let chars: Vec<_> = sample.chars().collect();
    let runs = chars.chunk_by(|a, b| a.is_alphanumeric() && b.is_alphanumeric());
    let mut tokens: Vec<String> = runs.map(String::from_iter).collect();
    let numbers: Vec<_> =
        (0..tokens.len()).filter(|at| tokens[*at].starts_with(char::is_numeric)).collect();
    for (place, at_number, slip) in slips {
        // A changed number leaves the syntax whole, and so reaches the arithmetic behind it.
        let at_number = at_number && !numbers.is_empty();
        let at = if at_number { *place.get(&numbers) } else { place.index(tokens.len()) };
        match slip {
            Slip::Replace(odd) => odd.clone_into(&mut tokens[at]),
            Slip::Insert(odd) => tokens[at].push_str(odd),
            Slip::CopyFrom(other) => tokens[at] = other.get(&tokens).clone(),
            Slip::Drop => tokens[at].clear(),
            Slip::Repeat => tokens[at] = tokens[at].repeat(70),
            Slip::CutShort => tokens[at..].fill(String::new()),
        }
    }
    tokens.concat()
}

/// Gives `read` each sample, which it must accept, and then the same damaged ones on every run.
pub async fn survives(
    samples: &[impl AsRef<str>],
    cases: usize,
    mut read: impl AsyncFnMut(&str) -> Result<(), String>,
) {
    for sample in samples.iter().map(AsRef::as_ref) {
        assert_eq!(read(sample).await, Ok(()), "{sample}");
    }
    let plans = (any::<Index>(), vec((any::<Index>(), any::<bool>(), slip()), 1..4));
    let (mut runner, mut refused) = (TestRunner::new(seeded(0)), 0);
    for _ in 0..cases {
        let (sample, slips) = plans.new_tree(&mut runner).unwrap().current();
        let text = damage(sample.get(samples).as_ref(), slips);
        let outcome = AssertUnwindSafe(read(&text)).catch_unwind().await;
        if let Err(reason) = outcome.unwrap_or_else(|_| panic!("it panicked on {text:?}")) {
            assert!(!reason.trim().is_empty(), "no reason was given for {text:?}");
            refused += 1;
        }
    }
    assert!((1..cases).contains(&refused), "{refused} of {cases} were refused, which shows little");
}

/// Keeps only whether it was accepted, and why not.
pub fn outcome<T>(result: Result<T, impl ToString>) -> Result<(), String> {
    result.map(drop).map_err(|error| error.to_string())
}
