//! Java exceptions, as YARN's daemons report them.

/// An exception without its stack trace.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{name}: {message}")]
pub struct Exception {
    /// The name of the class, without its package or outer class.
    name: String,
    message: String,
}

impl Exception {
    pub(super) fn new(class: &str, text: &str) -> Self {
        let is_frame = |line: &str| line.starts_with("\tat ") || line.starts_with("\t... ");
        let mut message = String::new();
        for line in text.lines().filter(|line| !is_frame(line)).map(str::trim) {
            // A wrapping exception often quotes its cause in full.
            let is_repeat =
                line.strip_prefix("Caused by: ").is_some_and(|it| message.ends_with(it));
            if !line.is_empty() && !is_repeat {
                message.push(' ');
                message.push_str(line);
            }
        }
        let name = class.rsplit(['.', '$']).next().unwrap_or(class);
        Self { name: name.to_owned(), message: message.trim_start().to_owned() }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn message(&self) -> &str {
        &self.message
    }

    /// Whether the daemon says that it cannot serve calls just now.
    pub(super) fn is_temporary(&self) -> bool {
        matches!(self.name(), "StandbyException" | "RetriableException" | "NMNotYetReadyException")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_message_and_its_causes_and_drops_the_frames() {
        let text = "Cannot start.\n Check the clock.\n\tat a.B.c(B.java:1)\n\
                    Caused by: java.io.IOException: disk full\n\tat d.E.f(E.java:2)\n\t... 9 more\n";
        assert_eq!(
            Exception::new("a.b.Outer$Inner", text).to_string(),
            "Inner: Cannot start. Check the clock. Caused by: java.io.IOException: disk full"
        );
    }

    #[test]
    fn a_cause_that_the_message_quotes_is_given_once() {
        let text = "x.Full: no room\n\tat a.B.c(B.java:1)\nCaused by: x.Full: no room\n";
        assert_eq!(Exception::new("x.Wrapper", text).to_string(), "Wrapper: x.Full: no room");
    }
}
