//! `${key}`, `${env:NAME}` and `${system:name}` inside values.

use std::env;

use super::SparkConf;

const MAX_DEPTH: usize = 32;
/// The most text that the references of one value may bring in.
const MAX_REFERENCED_BYTES: usize = 4 << 20;

/// Replaces the references in `text`. Unknown ones stay as they are.
pub(super) fn expand(conf: &SparkConf, text: &str) -> Result<String, String> {
    let mut expansion =
        Expansion { conf, open: Vec::new(), referenced_bytes: 0, text: String::new() };
    expansion.append(text)?;
    Ok(expansion.text)
}

struct Expansion<'a> {
    conf: &'a SparkConf,
    /// The references that are being replaced, outermost first.
    open: Vec<String>,
    referenced_bytes: usize,
    text: String,
}

impl Expansion<'_> {
    fn append(&mut self, mut rest: &str) -> Result<(), String> {
        while let Some((before, after)) = rest.split_once("${") {
            self.text.push_str(before);
            let end = after.find(|c: char| c == '}' || c.is_ascii_whitespace());
            let (name, tail) = after.split_at(end.unwrap_or(after.len()));
            rest = match (tail.strip_prefix('}'), self.look_up(name)) {
                (Some(tail), Some(value)) => self.append_reference(name, &value).map(|()| tail)?,
                _ => {
                    self.text.extend(["${", name]);
                    tail
                }
            };
        }
        self.text.push_str(rest);
        Ok(())
    }

    fn append_reference(&mut self, name: &str, value: &str) -> Result<(), String> {
        if self.open.iter().any(|outer| outer == name) {
            return Err(format!("${{{name}}} refers to itself"));
        }
        self.referenced_bytes += value.len();
        if self.open.len() >= MAX_DEPTH || self.referenced_bytes > MAX_REFERENCED_BYTES {
            return Err("its ${...} references nest too deeply or make it too long".into());
        }
        self.open.push(name.to_owned());
        self.append(value)?;
        self.open.pop();
        Ok(())
    }

    fn look_up(&self, name: &str) -> Option<String> {
        let SparkConf { values, system_properties } = self.conf;
        match name.split_once(':') {
            Some(("env", name)) => env::var(name).ok(),
            // Spark's own master copies its settings into the system properties.
            Some(("system", name)) => values.get(name).or(system_properties.get(name)).cloned(),
            Some(_) => None,
            None => self.conf.raw(name).filter(|_| name.starts_with("spark.")).map(Into::into),
        }
    }
}
