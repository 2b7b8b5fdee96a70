//! A resource's properties. Each is taken as it is read, so what is left over can be reported.

use serde_json::{Map, Value};

use super::{
    Result,
    functions::{Resolver, as_text},
    template::{Resource, Template, either},
};
use crate::{domain::input::fault::Faults, wire::Input};

pub struct Properties<'a> {
    pub id: &'a str,
    pub template: &'a Template<'a>,
    unread: Map<String, Value>,
    /// Of the objects inside it, by their paths.
    unread_inside: Vec<String>,
    remarks: Vec<String>,
}

impl<'a> Properties<'a> {
    /// Fails for a resource that its condition switches off.
    pub fn of(template: &'a Template<'a>, resource: &Resource<'a>) -> Result<Self> {
        if let Some(condition) = either(resource.body, "Condition")
            && !Resolver::new(template)
                .holds(condition)
                .map_err(|why| Faults::one("Condition", why))?
        {
            return Err("its condition is false".into());
        }
        let unread = either(resource.body, "Properties").and_then(Value::as_object).cloned();
        let mut properties = Self::new(resource.id, template, unread.unwrap_or_default());
        if resource.body.get("UpdatePolicy").or(resource.body.get("update_policy")).is_some() {
            properties.remark("left out its update policy: there are no rolling updates");
        }
        Ok(properties)
    }

    fn new(id: &'a str, template: &'a Template<'a>, unread: Map<String, Value>) -> Self {
        Self { id, template, unread, unread_inside: Vec::new(), remarks: Vec::new() }
    }

    pub fn value(&mut self, name: &str) -> Result<Option<Value>> {
        let written = self.unread.remove(name).unwrap_or_default();
        let value = Resolver::new(self.template).resolve(&written);
        Ok(Some(value.map_err(|why| Faults::one(name, why))?).filter(|value| !value.is_null()))
    }

    pub fn get<T: Input>(&mut self, name: &str) -> Result<Option<T>> {
        self.value(name)?.map(|value| at(name, T::read(&value))).transpose()
    }

    pub fn need<T: Input>(&mut self, name: &str) -> Result<T> {
        required(name, self.get(name)?)
    }

    pub fn text(&mut self, name: &str) -> Result<String> {
        required(name, self.value(name)?.as_ref().and_then(as_text))
    }

    /// The texts in a list, each worked out on its own.
    pub fn each(&mut self, name: &str) -> Result<Vec<Result<String, String>>> {
        let list = if self.unread.get(name).is_some_and(Value::is_array) {
            self.unread.remove(name)
        } else {
            self.value(name)?
        };
        let items = list.iter().filter_map(Value::as_array).flatten();
        let texts =
            items.map(|item| Resolver::new(self.template).resolve(item).map(|it| as_text(&it)));
        Ok(texts.filter_map(Result::transpose).collect())
    }

    /// What a word stands for, if it is among those that have a counterpart.
    pub fn choice<T: Copy>(&mut self, name: &str, words: &[(&str, T)]) -> Result<Option<T>> {
        let Some(word) = self.get::<String>(name)? else { return Ok(None) };
        let found =
            words.iter().find(|(known, _)| *known == word).map(|(_, meaning)| Some(*meaning));
        found.ok_or_else(|| {
            let known: Vec<_> = words.iter().map(|(known, _)| *known).collect();
            Faults::one(name, format!("{word} has no counterpart; {} have", known.join(", ")))
        })
    }

    /// Fails if a property is set without which the resource would mean something else.
    pub fn refuse(&mut self, name: &str, why: &str) -> Result<()> {
        self.value(name)?.map_or(Ok(()), |_| Err(Faults::one(name, why)))
    }

    /// Reads an object inside it.
    pub fn part<T>(
        &mut self,
        name: &str,
        read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.parts(name, read)?.pop())
    }

    /// Reads a list of objects inside it.
    pub fn parts<T>(
        &mut self,
        name: &str,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items = match self.value(name)? {
            Some(Value::Array(items)) => items,
            other => other.into_iter().collect(),
        };
        let mut parts = Vec::new();
        for item in items {
            let Value::Object(fields) = item else {
                return Err(Faults::one(name, "must hold objects"));
            };
            let mut inner = Self::new(self.id, self.template, fields);
            parts.push(at(name, read(&mut inner))?);
            self.unread_inside.extend(inner.unread().map(|field| format!("{name}.{field}")));
        }
        Ok(parts)
    }

    /// For properties that do not affect scaling: a fault drops only the property.
    pub fn lenient<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> T {
        read(self).unwrap_or_else(|why| {
            self.remark(format!("left out {why}"));
            T::default()
        })
    }

    /// All that is unread and can be worked out.
    pub fn rest(&mut self) -> Map<String, Value> {
        let names: Vec<_> = self.unread.keys().cloned().collect();
        let field = |name: String| self.lenient(|it| it.value(&name)).map(|value| (name, value));
        names.into_iter().filter_map(field).collect()
    }

    pub fn skip(&mut self, name: &str) {
        self.unread.remove(name);
    }

    pub fn remark(&mut self, remark: impl Into<String>) {
        self.remarks.push(remark.into());
    }

    pub fn remarks(self) -> Vec<String> {
        let unread: std::collections::BTreeSet<_> = self.unread().map(String::as_str).collect();
        let unread = Vec::from_iter(unread).join(", ");
        let unread = (!unread.is_empty()).then(|| format!("left out {unread}: no counterpart"));
        self.remarks.into_iter().chain(unread).collect()
    }

    fn unread(&self) -> impl Iterator<Item = &String> {
        self.unread.keys().chain(&self.unread_inside)
    }
}

pub fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Faults::one(name, "is required"))
}

pub fn at<T>(name: &str, result: Result<T>) -> Result<T> {
    result.map_err(|inner| {
        let mut faults = Faults::default();
        faults.nest(name, inner);
        faults
    })
}
