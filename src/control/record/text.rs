//! A summary for people: in a terminal, and in the page that Spark's UI links.

use std::cmp::Reverse;
use std::fmt::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use super::{Counts, Master, Millis, ProfileSummary, Size, Summary};

const HOSTS_SHOWN: usize = 8;
const EXCLUSIONS_SHOWN: usize = 20;
/// The end of the year 9999, past which a time cannot be written.
const LAST_SECOND: u64 = 253_402_300_799;

/// Escapes whatever could move a terminal's cursor, begin a line or reorder the text around it.
pub fn printable(text: &str) -> String {
    let is_active = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(c, '\u{2066}'..='\u{2069}')
    };
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => safe.push_str("    "),
            c if is_active(c) => safe.extend(c.escape_default()),
            c => safe.push(c),
        }
    }
    safe
}

impl Summary {
    /// Lines that are safe in a terminal. With `now`, times are given as ages, and else as dates.
    pub fn text(&self, now: Option<Millis>) -> String {
        let mut page = Page { text: String::new(), now };
        page.state(self);
        page.profiles(&self.profiles);
        page.exits(self);
        page.exclusions(self);
        if let Some(address) = self.metrics.as_ref().filter(|_| self.ending.is_none()) {
            page.heading(format_args!("Metrics: http://{address}/metrics"));
        }
        page.text
    }

    /// The same as a file that stands alone.
    pub(super) fn page(&self) -> String {
        let Master { application, attempt, host, version, .. } = &self.master;
        let mut page = Page { text: String::new(), now: None };
        page.line(format_args!(
            "{application}, attempt {attempt}, under yarnmaster {version} on {host}"
        ));
        page.line(format_args!("Last changed at {}", date(self.updated_at)));
        format!("{}\n{}", page.text, self.text(None))
    }
}

struct Page {
    text: String,
    now: Option<Millis>,
}

impl Page {
    fn state(&mut self, summary: &Summary) {
        if let Some(ending) = &summary.ending {
            let (attempt, when) = (summary.master.attempt, self.when(ending.at));
            match ending.exit_code {
                0 => self.line(format_args!("Attempt {attempt} succeeded {when}.")),
                code => self
                    .line(format_args!("Attempt {attempt} ended {when}, with exit code {code}.")),
            }
            ending.message.lines().for_each(|line| self.line(format_args!("    {line}")));
        } else if let Some(wait) = &summary.wait {
            let (name, when) = (wait.obstacle.reason.name(), self.when(wait.since));
            self.line(format_args!("Waiting ({name}), which began {when}:"));
            self.line(format_args!("    {}", wait.obstacle.message));
        } else if summary.queue.is_none() {
            self.line("The master is starting.");
        } else if summary.profiles.iter().any(|it| it.counts.pending > 0 || it.counts.starting > 0)
        {
            self.line("Executors are on their way.");
        } else {
            self.line("Nothing is waited for.");
        }
    }

    fn profiles(&mut self, profiles: &[ProfileSummary]) {
        if !profiles.is_empty() {
            self.heading("Profile  Target  Pending  Starting  Running  Each");
        }
        for ProfileSummary { id, size, counts, .. } in profiles {
            let Counts { target, pending, starting, running } = counts;
            self.line(format_args!(
                "{id:>7}  {target:>6}  {pending:>7}  {starting:>8}  {running:>7}  {size}"
            ));
        }
        for ProfileSummary { id, hosts, .. } in profiles.iter().filter(|it| !it.hosts.is_empty()) {
            self.heading(format_args!("Hosts of profile {id}"));
            let mut hosts: Vec<_> = hosts.iter().collect();
            hosts.sort_by_key(|&(_, count)| Reverse(count));
            for (host, count) in hosts.iter().take(HOSTS_SHOWN) {
                self.line(format_args!("{count:>7}  {host}"));
            }
            self.rest(hosts.len(), HOSTS_SHOWN);
        }
    }

    fn exits(&mut self, summary: &Summary) {
        if summary.exit_counts.is_empty() {
            return;
        }
        let counts =
            summary.exit_counts.iter().map(|(kind, count)| format!("{count} {}", kind.name()));
        self.heading(format_args!("Exits: {}", counts.collect::<Vec<_>>().join(", ")));
        for it in &summary.recent_exits {
            let (id, host, cause, when) = (it.executor, &it.host, &it.exit.cause, self.when(it.at));
            self.line(format_args!("    Executor {id} on {host}, {when}: its container {cause}."));
            it.exit.quotes.iter().for_each(|quote| self.line(format_args!("        {quote}")));
        }
    }

    fn exclusions(&mut self, Summary { exclusions, .. }: &Summary) {
        if !exclusions.is_empty() {
            self.heading("Excluded hosts");
        }
        for (host, it) in exclusions.iter().take(EXCLUSIONS_SHOWN) {
            let when = self.when(it.since);
            self.line(format_args!("    {host}, {when}, {}.", it.why));
        }
        self.rest(exclusions.len(), EXCLUSIONS_SHOWN);
    }

    fn when(&self, time: Millis) -> String {
        when(time, self.now)
    }

    fn rest(&mut self, hosts: usize, shown: usize) {
        if hosts > shown {
            self.line(format_args!("    and {} more host(s)", hosts - shown));
        }
    }

    fn heading(&mut self, text: impl fmt::Display) {
        self.text.push('\n');
        self.line(text);
    }

    fn line(&mut self, text: impl fmt::Display) {
        let _ = writeln!(self.text, "{}", printable(&text.to_string()));
    }
}

/// With `now` an age, and else a date.
pub fn when(time: Millis, now: Option<Millis>) -> String {
    match now {
        Some(now) => {
            let seconds = now.saturating_sub(time) / 1000;
            format!("{} ago", humantime::format_duration(Duration::from_secs(seconds)))
        }
        None => format!("at {}", date(time)),
    }
}

pub fn date(time: Millis) -> impl fmt::Display {
    humantime::format_rfc3339_seconds(
        UNIX_EPOCH + Duration::from_secs((time / 1000).min(LAST_SECOND)),
    )
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} core(s), {} MB", self.vcores, self.memory_mb)?;
        self.custom.iter().try_for_each(|(name, amount)| write!(f, ", {amount} {name}"))
    }
}
