//! Keeps the values of secret settings out of what the master writes.
//!
//! There is one list for the process, as there is one log. It is worked out when the first warning
//! or container status needs it, so that starting up compiles no pattern.

use std::cmp::Reverse;
use std::mem;

use parking_lot::Mutex;
use regex::Regex;
use tracing::warn;

/// Spark's default.
const DEFAULT_PATTERN: &str = "(?i)secret|password|token|access[.]?key";
const MASK: &str = "*********(redacted)";
/// Masking shorter values would garble ordinary words and numbers, and so give them away.
const SHORTEST_SECRET: usize = 4;

static SECRETS: Mutex<Secrets> = Mutex::new(Secrets::new());

type Settings = Vec<(String, String)>;

/// From now on, hides the value of each setting whose name or value matches `pattern`.
pub fn watch(pattern: Option<&str>, settings: Settings) {
    SECRETS.lock().unsorted.push((pattern.unwrap_or(DEFAULT_PATTERN).to_owned(), settings));
}

/// Call this before text is cut short, which could leave half of a secret unrecognized.
pub fn apply(text: &str) -> String {
    let mut secrets = SECRETS.lock();
    let fault = secrets.sort_out().err();
    let text = secrets.mask(text);
    // The warning comes through here too.
    drop(secrets);
    if let Some(fault) = fault {
        warn!("Redacting by Spark's default pattern, as the one that is set is unusable: {fault}");
    }
    text
}

struct Secrets {
    unsorted: Vec<(String, Settings)>,
    /// Longest first, so that a secret inside another does not break that one up.
    values: Vec<String>,
}

impl Secrets {
    const fn new() -> Self {
        Self { unsorted: Vec::new(), values: Vec::new() }
    }

    /// Returns the fault of a pattern that had to be replaced.
    fn sort_out(&mut self) -> Result<(), regex::Error> {
        let mut result = Ok(());
        for (pattern, settings) in mem::take(&mut self.unsorted) {
            // Java's look-around and back references are errors here.
            if let Err(fault) = self.select(&pattern, &settings) {
                result = self.select(DEFAULT_PATTERN, &settings).and(Err(fault));
            }
        }
        result
    }

    fn select(&mut self, pattern: &str, settings: &Settings) -> Result<(), regex::Error> {
        let pattern = Regex::new(pattern)?;
        for (name, value) in settings {
            if pattern.is_match(name) || pattern.is_match(value) {
                self.add(value);
            }
            // As in `-Ddb.password=...` among JVM options, or in the query of a URL.
            let words = value.split(|c: char| c.is_whitespace() || "&;,?".contains(c));
            let pairs = words.filter_map(|word| word.split_once('='));
            for (_, value) in pairs.filter(|(name, _)| pattern.is_match(name)) {
                self.add(value.trim_matches(['"', '\'']));
            }
        }
        self.values.sort_by(|a, b| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
        self.values.dedup();
        Ok(())
    }

    fn add(&mut self, value: &str) {
        if value.len() >= SHORTEST_SECRET && value.to_ascii_lowercase().parse::<bool>().is_err() {
            // Messages quote values with Rust's escapes.
            let quoted = format!("{value:?}");
            self.values.extend([value, &quoted[1..quoted.len() - 1]].map(String::from));
        }
    }

    fn mask(&self, text: &str) -> String {
        self.values.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(pattern: &str, settings: &[(&str, &str)]) -> (Secrets, bool) {
        let settings = settings.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let mut secrets = Secrets { unsorted: vec![(pattern.into(), settings)], ..Secrets::new() };
        let is_usable = secrets.sort_out().is_ok();
        (secrets, is_usable)
    }

    fn masked(settings: &[(&str, &str)], text: &str) -> String {
        secrets(DEFAULT_PATTERN, settings).0.mask(text).replace(MASK, "#")
    }

    #[test]
    fn a_value_is_hidden_if_it_or_its_name_matches() {
        let settings = [("a.Password", "tiger"), ("b", "my secret"), ("c", "lion")];
        assert_eq!(masked(&settings, "tiger, my secret, lion, tigers"), "#, #, lion, #s");
    }

    #[test]
    fn a_secret_among_options_or_in_a_url_is_hidden_on_its_own() {
        let settings =
            [("a", "-Dx=lion -Ddb.password='tiger' -ea"), ("b", "db://h?token=puma==&user=lynx")];
        assert_eq!(masked(&settings, "lion tiger puma== lynx"), "lion # # lynx");
    }

    #[test]
    fn a_secret_is_hidden_whole_when_it_holds_another_or_is_quoted() {
        let settings = [("secret1", "tiger"), ("secret2", "a \"tiger\"\nlily")];
        assert_eq!(masked(&settings, &format!("{0} {0:?}", settings[1].1)), "# \"#\"");
    }

    #[test]
    fn switches_and_tiny_values_stay() {
        let settings = [("token.use_ip", "false"), ("token.tries", "10"), ("password", "")];
        assert_eq!(masked(&settings, "false at 10"), "false at 10");
    }

    #[test]
    fn a_pattern_replaces_the_default_unless_it_is_unusable() {
        let settings = [("pin", "1234"), ("password", "tiger")];
        let outcome = |pattern| {
            let (secrets, is_usable) = secrets(pattern, &settings);
            (secrets.mask("1234 tiger").replace(MASK, "#"), is_usable)
        };
        assert_eq!(outcome("^pin"), ("# tiger".into(), true));
        assert_eq!(outcome("(?<!s)pin"), ("1234 #".into(), false));
    }
}
