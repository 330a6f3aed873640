//! An application as its owner describes it, by flags and by a TOML file.

mod flags;
mod reader;
mod shipments;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::shell;
use crate::allocator::{Mebibytes, Placement, Quantity, Resources, scaling};
use crate::control::api;
use crate::control::metrics::{MetricsSettings, Ports};
use crate::logging::{LogFormat, LogLevel, LogSettings};
pub use flags::Flags;
pub use reader::Mistakes;
use reader::Reader;
pub use shipments::{Shipment, Source};

const MOST_EXECUTORS: u32 = api::MAX_TOTAL;
const DEFAULT_DRIVER_TIMEOUT: Duration = Duration::from_secs(300);
/// The largest number that YARN's messages take.
const MOST: u32 = i32::MAX as u32;
const DEFAULT_MEMORY: u64 = 1024;
/// In MiB. The master needs far less, but YARN also checks what it and a rack script have mapped.
const MASTER_MEMORY: u64 = 256;
/// For commands and variables, once quoted. Linux takes 128 KiB in the one argument of `bash -c`.
const MAX_QUOTED_BYTES: usize = 100 << 10;

const DYNAMIC_KEYS: [&str; 8] = [
    "min-executors",
    "max-executors",
    "initial-executors",
    "allocation-ratio",
    "backlog-timeout",
    "sustained-backlog-timeout",
    "idle-timeout",
    "cached-idle-timeout",
];

/// Has no `Debug`, because the command and the environment may hold secrets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Application {
    pub name: String,
    pub queue: Option<String>,
    pub label: Option<String>,
    pub command: Vec<OsString>,
    pub environment: BTreeMap<String, String>,
    pub executors: u32,
    /// In MiB.
    memory: u64,
    cores: u32,
    /// Amounts and their units, by YARN's name for the resource.
    custom_resources: BTreeMap<String, (u64, String)>,
    pub task_slots: u32,
    pub placement: Placement,
    pub placement_wait: Option<Duration>,
    pub max_failures: u32,
    pub max_attempts: Option<u32>,
    pub failure_window: Option<Duration>,
    /// In YARN's form: users, a blank, groups. The owner needs no mention.
    pub view_acl: String,
    pub modify_acl: String,
    pub driver: Driver,
    pub dynamic: Option<scaling::Settings>,
    pub log: LogSettings,
    pub metrics: Option<MetricsSettings>,
    #[serde(skip)]
    pub shipments: Vec<Shipment>,
    #[serde(skip)]
    pub detaches: bool,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Driver {
    /// The application ends when its executors have finished.
    None,
    /// A child of the master. `memory` is in MiB.
    Inside { command: Vec<OsString>, memory: u64, cores: u32 },
    Outside {
        /// How long it may be out of touch.
        timeout: Duration,
    },
}

impl Application {
    /// Where there is a mistake, the application has the default, so that checking can go on.
    pub fn read(flags: &Flags) -> (Self, Mistakes) {
        let mut owner = Reader::new(flags);
        let reader = &mut owner;
        let written = reader.command("command");
        let command = Some(flags.command.clone()).filter(|words| !words.is_empty()).or(written);
        let command = command.unwrap_or_default();
        let driver = read_driver(reader);
        let is_alone = driver == Driver::None;
        let fewest = u32::from(is_alone);
        let executors = reader.count("executors", fewest..=MOST_EXECUTORS).unwrap_or(fewest);
        let cores = reader.count("cores", 1..=MOST).unwrap_or(1);
        let task_slots = reader.count("task-slots", 1..=MOST).unwrap_or(cores);
        let placement = reader
            .parsed("placement", "spread or pack", |text| text.parse().ok())
            .unwrap_or_default();
        let given = scaling::Settings {
            requested_executors: executors,
            task_slots,
            placement,
            ..Default::default()
        };
        let dynamic = read_dynamic(reader, given, is_alone);
        let most_executors = dynamic.as_ref().map_or(executors, |dynamic| dynamic.max_executors);
        let application = Self {
            name: reader.text("name").unwrap_or_else(|| program_name(&command)),
            queue: reader.text("queue"),
            label: reader.parsed("label", "a single node label", |label| {
                let is_part = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
                (!label.is_empty() && label.chars().all(is_part)).then(|| label.to_owned())
            }),
            environment: reader.pairs("env", variable),
            memory: reader.mebibytes("memory").unwrap_or(DEFAULT_MEMORY),
            custom_resources: reader.pairs("resources", amount),
            placement_wait: reader.time("placement-wait"),
            max_failures: reader
                .count("max-failures", 1..=MOST)
                .unwrap_or((2 * most_executors).max(3)),
            max_attempts: reader.count("max-attempts", 1..=MOST),
            failure_window: reader.time("failure-window"),
            view_acl: reader.text("view-acl").unwrap_or_else(|| " ".into()),
            modify_acl: reader.text("modify-acl").unwrap_or_else(|| " ".into()),
            log: LogSettings {
                level: reader
                    .parsed("log-level", LogLevel::CHOICES, LogLevel::named)
                    .unwrap_or_default(),
                format: reader
                    .parsed("log-format", LogFormat::CHOICES, LogFormat::named)
                    .unwrap_or_default(),
            },
            metrics: read_metrics(reader),
            shipments: shipments::read(reader),
            detaches: reader.is_on("detach"),
            command,
            executors,
            cores,
            task_slots,
            placement,
            driver,
            dynamic,
        };
        if application.command.first().is_none_or(|it| it.is_empty()) && !reader.is_blind {
            reader.reject("there is no command: put it after --, or set command in the file");
        }
        if application.quoted_bytes() > MAX_QUOTED_BYTES {
            reader.reject("the commands and variables take more than 100 KiB; ship them in a file");
        }
        (application, owner.finish())
    }

    /// An executor's.
    pub fn resources(&self) -> Resources {
        let quantity =
            |(value, unit): &(u64, String)| Quantity { value: *value, unit: unit.clone() };
        let custom = self.custom_resources.iter().map(|(name, it)| (name.clone(), quantity(it)));
        Resources { memory: Mebibytes(self.memory), vcores: self.cores, custom: custom.collect() }
    }

    pub fn master_resources(&self) -> Resources {
        let (memory, vcores) = match self.driver {
            Driver::Inside { memory, cores, .. } => (memory.saturating_add(MASTER_MEMORY), cores),
            Driver::None | Driver::Outside { .. } => (MASTER_MEMORY, 1),
        };
        Resources { memory: Mebibytes(memory), vcores, custom: BTreeMap::new() }
    }

    pub fn first_total(&self) -> u32 {
        self.dynamic.as_ref().map_or(self.executors, scaling::Settings::first_target)
    }

    /// A driver beside the master dies with it, and its successor would not know them.
    pub fn executors_outlive_master(&self) -> bool {
        !matches!(self.driver, Driver::Inside { .. })
    }

    fn quoted_bytes(&self) -> usize {
        let driver = match &self.driver {
            Driver::Inside { command, .. } => &command[..],
            Driver::None | Driver::Outside { .. } => &[],
        };
        let words = self.command.iter().chain(driver).map(|word| shell::word(word).len() + 1);
        let variables =
            self.environment.iter().map(|(name, it)| name.len() + shell::value(it).len());
        words.chain(variables).sum()
    }
}

/// The token has no flag, since others can read a command line.
fn read_metrics(reader: &mut Reader) -> Option<MetricsSettings> {
    let token = reader.text("metrics-token");
    let ports = reader.parsed("metrics-port", Ports::FORM, Ports::parse)?;
    Some(MetricsSettings { ports, token })
}

fn read_driver(reader: &mut Reader) -> Driver {
    let is_outside = reader.is_on("outside-driver");
    if !is_outside {
        reader.forbid(&["driver-timeout"], "--outside-driver");
    }
    let timeout = reader.time("driver-timeout").unwrap_or(DEFAULT_DRIVER_TIMEOUT);
    let Some(command) = reader.command("driver") else {
        reader.forbid(&["driver-memory", "driver-cores"], "--driver");
        return if is_outside { Driver::Outside { timeout } } else { Driver::None };
    };
    if is_outside {
        reader.reject("--driver and --outside-driver exclude each other");
    }
    let memory = reader.mebibytes("driver-memory").unwrap_or(DEFAULT_MEMORY);
    Driver::Inside { command, memory, cores: reader.count("driver-cores", 1..=MOST).unwrap_or(1) }
}

/// `given` has what is not particular to dynamic allocation.
fn read_dynamic(
    reader: &mut Reader,
    given: scaling::Settings,
    lacks_driver: bool,
) -> Option<scaling::Settings> {
    if !reader.is_on("dynamic") {
        reader.forbid(&DYNAMIC_KEYS, "--dynamic");
        return None;
    }
    if lacks_driver && !reader.is_blind {
        reader.reject("--dynamic needs --driver or --outside-driver, to report the load");
    }
    let ratio = |text: &str| text.parse().ok().filter(|&ratio| 0.0 < ratio && ratio <= 1.0);
    let ratio = reader.parsed("allocation-ratio", "a number above 0 and at most 1", ratio);
    let backlog_timeout = reader.time("backlog-timeout").unwrap_or(given.backlog_timeout);
    let settings = scaling::Settings {
        min_executors: reader.count("min-executors", 0..=MOST_EXECUTORS).unwrap_or(0),
        max_executors: reader.count("max-executors", 1..=MOST_EXECUTORS).unwrap_or(MOST_EXECUTORS),
        initial_executors: reader.count("initial-executors", 0..=MOST_EXECUTORS).unwrap_or(0),
        allocation_ratio: ratio.unwrap_or(given.allocation_ratio),
        backlog_timeout,
        sustained_backlog_timeout: reader
            .time("sustained-backlog-timeout")
            .unwrap_or(backlog_timeout),
        idle_timeout: reader.time("idle-timeout").unwrap_or(given.idle_timeout),
        cached_idle_timeout: reader.time("cached-idle-timeout"),
        ..given
    };
    settings.check().unwrap_or_else(|mistake| reader.reject(mistake));
    Some(settings)
}

fn variable(name: &str, value: &str) -> Result<String, &'static str> {
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match name {
        _ if !is_name => Err("is not the name of a variable"),
        _ if value.contains('\0') => Err("holds a zero byte"),
        _ => Ok(value.to_owned()),
    }
}

fn amount(name: &str, text: &str) -> Result<(u64, String), &'static str> {
    if ["memory", "memory-mb", "vcores"].contains(&name) {
        return Err("is set with --memory or --cores");
    }
    let (digits, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let value =
        digits.parse().ok().filter(|&value| Quantity { value, unit: unit.into() }.has_known_unit());
    Ok((value.ok_or("needs a whole number, perhaps with a unit such as G or Mi")?, unit.into()))
}

/// Without its arguments, since all users of a cluster may see an application's name.
fn program_name(command: &[OsString]) -> String {
    let program = command.first().and_then(|program| Path::new(program).file_name());
    program.unwrap_or_default().to_string_lossy().replace(char::is_control, " ")
}
