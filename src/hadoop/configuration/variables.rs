//! `${...}` references in values.

use std::collections::BTreeMap;
use std::env;

use nix::unistd::{Uid, User};

/// Hadoop's limit. It counts references side by side as well as nested ones.
const MAX_STEPS: usize = 20;

#[derive(Debug, thiserror::Error)]
#[error("has {MAX_STEPS} or more ${{...}} references to expand, or they form a cycle")]
pub struct TooManySteps;

/// Expands references from the left, innermost first. As in Hadoop, an unknown one ends the
/// expansion, and one whose value refers to itself leaves the whole text as it was.
pub fn expand(raw: &str, lookup: impl Fn(&str) -> Option<String>) -> Result<String, TooManySteps> {
    let mut text = raw.to_owned();
    for _ in 0..MAX_STEPS {
        let Some((start, name)) = first_reference(&text) else { return Ok(text) };
        let Some(value) = lookup(name) else { return Ok(text) };
        let reference = start..start + name.len() + "${}".len();
        if value.contains(&text[reference.clone()]) {
            return Ok(raw.to_owned());
        }
        text.replace_range(reference, &value);
    }
    Err(TooManySteps)
}

/// The position of the reference's `$`, and the name in its braces.
fn first_reference(text: &str) -> Option<(usize, &str)> {
    text.match_indices("${").find_map(|(start, opening)| {
        let rest = &text[start + opening.len()..];
        let (name, after) = rest.split_at(rest.find(['}', '$', ' '])?);
        (!name.is_empty() && after.starts_with('}')).then_some((start, name))
    })
}

/// The environment variable or system property that a name stands for. These hide settings.
pub fn from_process(name: &str, system_properties: &BTreeMap<String, String>) -> Option<String> {
    match name.strip_prefix("env.") {
        Some(variable) => from_environment(variable),
        None => system_properties.get(name).cloned().or_else(|| built_in_property(name)),
    }
}

/// `NAME`, `NAME-default` or `NAME:-default`, with the shell's meanings.
fn from_environment(variable: &str) -> Option<String> {
    let Some((name, default)) = variable.split_once('-') else { return env::var(variable).ok() };
    let value = match name.strip_suffix(':') {
        Some(name) => env::var(name).ok().filter(|value| !value.is_empty()),
        None => env::var(name).ok(),
    };
    Some(value.unwrap_or_else(|| default.to_owned()))
}

/// The properties that every JVM defines and that site files are known to use.
fn built_in_property(name: &str) -> Option<String> {
    let account = || User::from_uid(Uid::current()).ok().flatten();
    match name {
        "user.name" => Some(account()?.name),
        "user.home" => Some(account()?.dir.to_str()?.to_owned()),
        "user.dir" => Some(env::current_dir().ok()?.to_str()?.to_owned()),
        _ => None,
    }
}
