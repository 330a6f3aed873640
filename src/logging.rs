//! The master's log, on standard error.

use std::fmt;
use std::io;
use std::sync::OnceLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tracing::{Event, Level, Subscriber, info};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{self, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::redaction;

static SETTINGS: OnceLock<LogSettings> = OnceLock::new();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogSettings {
    pub level: LogLevel,
    pub format: LogFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl LogLevel {
    pub const CHOICES: &str = "error, warn, info or debug";

    pub fn named(name: &str) -> Option<Self> {
        Some(match &*name.to_ascii_lowercase() {
            "error" => Self::Error,
            "warn" => Self::Warn,
            "info" => Self::Info,
            "debug" => Self::Debug,
            _ => return None,
        })
    }
}

impl LogFormat {
    pub const CHOICES: &str = "text or json";

    pub fn named(name: &str) -> Option<Self> {
        Some(match &*name.to_ascii_lowercase() {
            "text" => Self::Text,
            "json" => Self::Json,
            _ => return None,
        })
    }
}

/// Begins the log, with the default settings.
pub fn start() {
    // What libraries say below a warning includes the bytes that they send, tokens too.
    let filter = Targets::new().with_target("yarnmaster", Level::DEBUG).with_default(Level::WARN);
    // It asks for libgssapi to be installed, which tokens do not need.
    let filter = filter.with_target("hadoop_native::security::gssapi", Level::ERROR);
    // On a full disk, complaining of a failed write would fail too, and that is a panic.
    let log = tracing_subscriber::fmt::layer().log_internal_errors(false).with_writer(io::stderr);
    tracing_subscriber::registry().with(log.event_format(Lines)).with(filter).init();
}

/// Called once, as soon as the master knows its settings.
pub fn configure(settings: LogSettings) {
    let _ = SETTINGS.set(settings);
    info!("yarnmaster {} is this application's master", env!("CARGO_PKG_VERSION"));
}

struct Lines;

/// The names are those of Spark's structured log, with which a driver may share the file.
#[derive(Serialize)]
struct JsonLine<'a> {
    ts: String,
    level: &'a str,
    msg: &'a str,
    logger: &'a str,
}

impl<S, N> FormatEvent<S, N> for Lines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let settings = SETTINGS.get().copied().unwrap_or_default();
        let (level, logger) = (*event.metadata().level(), event.metadata().target());
        if level > Level::from(settings.level) {
            return Ok(());
        }
        let mut text = String::new();
        match settings.format {
            LogFormat::Text => {
                let plain = format::format().with_target(false);
                plain.format_event(context, Writer::new(&mut text), event)?;
            }
            LogFormat::Json => context.format_fields(Writer::new(&mut text), event)?,
        }
        // Ordinary lines quote no settings, and must not cost the compiling of a pattern.
        if level != Level::INFO {
            text = redaction::apply(&text);
        }
        if settings.format == LogFormat::Text {
            return out.write_str(&text);
        }
        let ts = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let line = JsonLine { ts, level: level.as_str(), msg: &text, logger };
        writeln!(out, "{}", serde_json::to_string(&line).map_err(|_| fmt::Error)?)
    }
}

impl From<LogLevel> for Level {
    fn from(level: LogLevel) -> Self {
        match level {
            LogLevel::Error => Self::ERROR,
            LogLevel::Warn => Self::WARN,
            LogLevel::Info => Self::INFO,
            LogLevel::Debug => Self::DEBUG,
        }
    }
}
