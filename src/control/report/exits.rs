//! How executors ended, grouped by cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};

use super::history::{History, Life, MISHAPS};
use super::words::{Text, counted, folded, mark, message, number};
use crate::control::record::ExitKind;

const CAUSES_SHOWN: usize = 6;
const HOSTS_NAMED: usize = 3;

pub fn section(history: &History) -> Markup {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for life in &history.lives {
        let Some(exit) = life.exit else { continue };
        groups.entry((exit.kind, exit.cause.as_str())).or_default().push(life);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|((kind, _), lives)| {
        let rank = MISHAPS.iter().position(|mishap| mishap == kind);
        (rank.unwrap_or(MISHAPS.len()), Reverse(lives.len()))
    });
    html! {
        @if !groups.is_empty() {
            section #exits {
                h2 { "How executors ended" }
                (folded(&groups, CAUSES_SHOWN, "cause", |((kind, cause), lives)| {
                    group(*kind, cause, lives)
                }))
            }
        }
    }
}

fn group(kind: ExitKind, cause: &str, lives: &[&Life]) -> Markup {
    let quoted = lives.iter().filter_map(|life| Some((life, &life.exit?.quotes)));
    let latest = quoted.filter(|(_, quotes)| !quotes.is_empty()).max_by_key(|(life, _)| life.until);
    html! {
        div.item {
            b { (mark(kind)) " " (number(lives.len() as u64)) " " (kind.name()) }
            div {
                p {
                    "The container " (Text(cause)) ". "
                    @if MISHAPS.contains(&kind) { span.aside { (whereabouts(lives)) } }
                }
                @if let Some((life, quotes)) = latest {
                    (message(&format!("Executor {}: {}", life.executor.id, quotes.join("\n"))))
                }
            }
        }
    }
}

fn whereabouts(lives: &[&Life]) -> Markup {
    let mut hosts = BTreeMap::<&str, u64>::new();
    lives.iter().for_each(|life| *hosts.entry(&life.executor.placement.host).or_default() += 1);
    let mut hosts: Vec<_> = hosts.into_iter().collect();
    hosts.sort_by_key(|&(_, count)| Reverse(count));
    let (named, rest) = hosts.split_at(hosts.len().min(HOSTS_NAMED));
    html! {
        @for (index, &(host, count)) in named.iter().enumerate() {
            (if index == 0 { "On " } else { ", " }) (Text(host))
            @if count > 1 { " (" (number(count)) ")" }
        }
        @if !rest.is_empty() { " and " (counted(rest.len(), "more host")) }
        "."
    }
}
