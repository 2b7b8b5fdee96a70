//! The summary that is stored in place of a set of values.

use crate::domain::{
    input::{fault::Faults, field::Field},
    value::{keyword::keywords, number::Number},
};

keywords! {
    /// How the values of one period become one number.
    #[derive(Default)]
    pub enum Statistic {
        #[default]
        Average = "Average",
        Sum = "Sum",
        Minimum = "Minimum",
        Maximum = "Maximum",
        SampleCount = "SampleCount",
    }
}

impl Statistic {
    /// Whether it grows with the number of values.
    pub fn adds_up(self) -> bool {
        matches!(self, Self::Sum | Self::SampleCount)
    }
}

/// One value or more.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Aggregate {
    pub count: f64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    /// One of the values came from a partial answer.
    pub partial: bool,
}

impl Aggregate {
    /// Far enough below the largest float that no sum of products can overflow.
    const LARGEST: f64 = 1e120;

    pub fn of(value: Number) -> Self {
        let value = value.get();
        Self { count: 1.0, sum: value, min: value, max: value, partial: false }
    }

    /// Refuses a number that is too large to add up.
    pub fn admit(value: Number) -> Result<Number, String> {
        let fits = value.get().abs() <= Self::LARGEST;
        fits.then_some(value).ok_or_else(|| format!("must be from -{0:e} to {0:e}", Self::LARGEST))
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            partial: self.partial || other.partial,
        }
    }

    pub fn get(self, statistic: Statistic) -> Option<Number> {
        Number::new(match statistic {
            // Rounding must not lift the average of 0.1, 0.1 and 0.1 over a threshold of 0.1.
            Statistic::Average => (self.sum / self.count).max(self.min).min(self.max),
            Statistic::Sum => self.sum,
            Statistic::Minimum => self.min,
            Statistic::Maximum => self.max,
            Statistic::SampleCount => self.count,
        })
    }
}

/// Values that the sender has already added up.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct AggregateDraft {
    pub sample_count: Field<Number>,
    pub sum: Field<Number>,
    pub minimum: Field<Number>,
    pub maximum: Field<Number>,
    pub faults: Faults,
}

impl AggregateDraft {
    pub(super) fn check(self) -> Result<Aggregate, Faults> {
        let mut faults = self.faults;
        let mut read = |name, field: Field<Number>| {
            let value = field.required(name, "a number", &mut faults)?;
            faults.keep(name, Aggregate::admit(value)).map(Number::get)
        };
        let (count, sum) = (read("sample_count", self.sample_count), read("sum", self.sum));
        let range = read("minimum", self.minimum).zip(read("maximum", self.maximum));
        if count.is_some_and(|count| count <= 0.0) {
            faults.add("sample_count", "must be above 0; with no values, send no datapoint");
        }
        if range.is_some_and(|(min, max)| min > max) {
            faults.add("minimum", "must not be above maximum");
        }
        let whole = count.zip(sum).zip(range);
        faults.finish(whole.map(|((count, sum), (min, max))| Aggregate {
            count,
            sum,
            min,
            max,
            partial: false,
        }))
    }
}
