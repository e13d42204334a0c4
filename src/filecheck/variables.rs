//! The values that patterns have captured so far.

use std::collections::HashMap;

use super::numeric::Number;
use super::{Problem, Result};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Text(Vec<u8>),
    Number(Number),
}

/// Names that start with `$` are global: `--enable-var-scope` does not clear them at a label.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variables {
    globals: HashMap<String, Value>,
    locals: HashMap<String, Value>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.locals.get(name).or_else(|| self.globals.get(name))
    }

    pub fn set(&mut self, name: String, value: Value) -> Result<()> {
        let keeps_its_kind = match (self.get(&name), &value) {
            (None, _) | (Some(Value::Text(_)), Value::Text(_)) => true,
            (Some(Value::Number(old)), Value::Number(new)) => old.format == new.format,
            _ => false,
        };
        if !keeps_its_kind {
            return Err(Problem::Unsupported("a variable that changes its format"));
        }
        if name.starts_with('$') {
            self.globals.insert(name, value);
        } else {
            self.locals.insert(name, value);
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.locals
            .keys()
            .chain(self.globals.keys())
            .map(String::as_str)
    }

    pub fn count(&self) -> usize {
        self.locals.len() + self.globals.len()
    }

    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.locals.retain(|name, _| is_kept(name));
        self.globals.retain(|name, _| is_kept(name));
    }

    pub fn clear_locals(&mut self) {
        self.locals = HashMap::new();
    }
}

/// The variable's name that a text starts with, and the rest.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let bare = text.strip_prefix('$').unwrap_or(text);
    if !bare.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        return None;
    }
    let rest = bare.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
    Some(text.split_at(text.len() - rest.len()))
}
