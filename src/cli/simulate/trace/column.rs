//! The cells of one column, and inferring which convention they follow.

use anyhow::{Error, Result, anyhow};

use crate::domain::input::fault::excerpt;

/// The cells share one buffer, since there may be millions.
#[derive(Default)]
pub struct Column {
    text: String,
    /// The line of each, and where it ends in `text`.
    ends: Vec<(usize, usize)>,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub line: usize,
    pub text: &'a str,
}

/// What a cell means under each of two conventions, where it makes sense under it.
pub type Meanings<T> = [Option<T>; 2];

/// Two ways to write the same thing, such as with the day or with the month first.
pub struct Conventions {
    /// What a cell should have been, with a hint for the user.
    pub expected: &'static str,
    /// The flag that picks each.
    pub flags: [&'static str; 2],
    /// What a cell that fits both could mean.
    pub doubt: &'static str,
    /// The one that the user picked.
    pub given: Option<usize>,
    /// The one to take when no cell tells, if that is safe for these cells.
    pub usual: Option<usize>,
}

impl Cell<'_> {
    pub fn fault(self, complaint: impl std::fmt::Display) -> Error {
        anyhow!("line {}: {:?} {complaint}", self.line, excerpt(self.text, 60))
    }
}

impl Column {
    /// Adds a cell that is made of these words.
    pub fn push<'a>(&mut self, line: usize, words: impl IntoIterator<Item = &'a str>) {
        for (index, word) in words.into_iter().enumerate() {
            self.text.extend([if index == 0 { "" } else { " " }, word]);
        }
        self.ends.push((line, self.text.len()));
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.ends.iter().scan(0, |start, &(line, end)| {
            let text = self.text.get(std::mem::replace(start, end)..end)?;
            Some(Cell { line, text })
        })
    }

    /// Reads every cell under one convention. The first cell that fits only one decides which.
    pub fn read<T: PartialEq>(
        &self,
        conventions: &Conventions,
        meanings: impl Fn(&str) -> Meanings<T>,
    ) -> Result<Vec<T>> {
        let Conventions { expected, flags: [first, second], doubt, given, usual } = *conventions;
        let (mut read, mut witness, mut doubtful) = (Vec::new(), None, None);
        for cell in self.cells() {
            let both = meanings(cell.text);
            match &both {
                [None, None] => return Err(cell.fault(format_args!("is not {expected}"))),
                [Some(one), Some(other)] if one == other => {}
                [Some(_), Some(_)] => doubtful = doubtful.or(Some(cell)),
                [one, _] => witness = witness.or(Some((usize::from(one.is_none()), cell))),
            }
            read.push(both);
        }
        let chosen = match (given.or(witness.map(|(index, _)| index)).or(usual), doubtful) {
            (None, Some(cell)) => {
                return Err(cell.fault(format_args!("{doubt}; give {first} or {second}")));
            }
            (chosen, _) => chosen.unwrap_or_default(),
        };
        let misfit = |cell: Cell<'_>| match witness.filter(|_| given.is_none()) {
            Some((_, Cell { line, text })) => cell.fault(format_args!(
                "is not written as {:?} on line {line} is; write them alike",
                excerpt(text, 60)
            )),
            None => cell
                .fault(format_args!("does not fit {}", if chosen == 0 { first } else { second })),
        };
        let pick = |([one, other], cell): (Meanings<T>, _)| {
            if chosen == 0 { one } else { other }.ok_or_else(|| misfit(cell))
        };
        read.into_iter().zip(self.cells()).map(pick).collect()
    }
}
