//! The answer to an instant query.

use serde::{Deserialize, de::IgnoredAny};

use crate::{
    domain::number::Number,
    outbound::{Error, Reply},
};

#[derive(Deserialize)]
struct Success {
    data: Data,
}

#[derive(Deserialize)]
#[serde(tag = "resultType", content = "result", rename_all = "lowercase")]
enum Data {
    Vector(Vec<Element>),
    Scalar(Point),
    Matrix(IgnoredAny),
    String(IgnoredAny),
}

#[derive(Deserialize)]
struct Element {
    /// A native histogram has none.
    value: Option<Point>,
}

/// A time, and a value as text.
type Point = (IgnoredAny, String);

pub fn read(reply: &Reply) -> Result<Option<Number>, Error> {
    let not_a_number =
        |what, mend| Err(Error::new(format!("it gives {what}, not a number; {mend}")));
    let text = match reply.json::<Success>()?.data {
        Data::Scalar((_, text)) => text,
        Data::Vector(elements) if elements.len() > 1 => {
            let count = format!("it gives {} series, and must give one", elements.len());
            return Err(Error::new(format!("{count}; combine them with avg(), sum() or max()")));
        }
        Data::Vector(mut elements) => match elements.pop() {
            None => return Ok(None),
            Some(Element { value: Some((_, text)) }) => text,
            Some(_) => return not_a_number("a histogram", "use histogram_quantile()"),
        },
        Data::Matrix(_) => return not_a_number("a range", "use rate() or avg_over_time()"),
        Data::String(_) => return not_a_number("a string", "remove the quotes"),
    };
    text.parse().map(Number::new).map_err(|_| reply.error("its value is not a number", &text))
}
