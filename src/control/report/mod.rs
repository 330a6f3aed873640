//! An application's history as one HTML page, with no script and no outside resource.
//!
//! Markup is written with maud, which escapes every value. Other people's text also goes through
//! [`words::Text`]. `docs/report.md` says how to read the page.

mod axis;
mod chart;
mod exits;
mod history;
mod hosts;
mod outcome;
pub mod sample;
#[cfg(test)]
mod tests;
mod waiting;
mod words;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, PreEscaped, html};
use ring::digest::{SHA256, digest};

use super::record::{Millis, View, date};
use crate::allocator::ApplicationId;
use crate::yarn::client::{Application, Attempt};
use history::History;
use words::Text;

const STYLE: &str = include_str!("style.css");

/// All that the page is made from.
pub struct Report {
    pub id: ApplicationId,
    /// `None` if the ResourceManager has forgotten it, and only its aggregated logs are left.
    pub application: Option<Application>,
    /// Oldest first, each with its master's record or the reason that there is none.
    pub attempts: Vec<(Attempt, Result<View, String>)>,
    pub now: Millis,
}

impl Report {
    fn last_view(&self) -> Option<&View> {
        self.attempts.last()?.1.as_ref().ok()
    }

    pub fn to_html(&self) -> String {
        let history = History::of(self);
        let style_hash = BASE64_STANDARD.encode(digest(&SHA256, STYLE.as_bytes()));
        let policy = format!(
            "default-src 'none'; style-src 'sha256-{style_hash}'; \
             base-uri 'none'; form-action 'none'"
        );
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title {
                        @if let Some(it) = &self.application { (Text(&it.name)) " · " }
                        (self.id)
                    }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    (outcome::header(self, &history))
                    main {
                        (chart::section(&history))
                        (waiting::section(&history))
                        (exits::section(&history))
                        (outcome::attempts(self))
                        (hosts::section(&history))
                    }
                    footer {
                        "Written by yarnmaster " (env!("CARGO_PKG_VERSION")) " at " (date(self.now))
                        ". Times on the axes count from " (date(history.times.start)) "."
                    }
                }
            }
        };
        page.into_string()
    }
}
