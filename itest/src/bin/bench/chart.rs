//! The README's chart: a small group of bars for each measure, each group on its own scale.

use std::fmt::Write;

use itest::comparison::{Comparison, rounded};

use crate::{start, supply};

const COLUMNS: usize = 2;
const GROUP_WIDTH: usize = 420;
const GROUP_HEIGHT: usize = 104;
const MARGIN: usize = 16;
const LABEL_WIDTH: usize = 104;
const LONGEST_BAR: f64 = 210.0;
const BAR_PITCH: usize = 21;
/// By contender.
const COLOURS: [&str; 3] = ["#0b6fc2", "#8c949e", "#c3c9d0"];

pub fn draw(client_start: &Comparison, replacement: &Comparison) -> String {
    let groups = [
        (client_start, start::REGISTERED),
        (client_start, start::MEMORY),
        (client_start, start::CPU),
        (client_start, start::FIRST_EXECUTOR),
        (replacement, supply::REPLACED),
        (client_start, start::JOB_DONE),
    ];
    let width = COLUMNS * GROUP_WIDTH + MARGIN;
    let height = groups.len().div_ceil(COLUMNS) * GROUP_HEIGHT + MARGIN;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         font-family=\"sans-serif\" font-size=\"13\" fill=\"#1f2328\">\n\
         <title>Medians in client mode. Shorter is better.</title>\n\
         <rect width=\"100%\" height=\"100%\" rx=\"6\" fill=\"#fff\"/>\n"
    );
    for (at, (comparison, measure)) in groups.into_iter().enumerate() {
        let (x, y) = (at % COLUMNS * GROUP_WIDTH + MARGIN, at / COLUMNS * GROUP_HEIGHT + MARGIN);
        let bars = group(comparison, measure);
        let _ = writeln!(svg, "<g transform=\"translate({x} {y})\">\n{bars}</g>");
    }
    svg + "</svg>\n"
}

fn group(comparison: &Comparison, measure: &str) -> String {
    let medians = comparison.medians(measure);
    let most = medians.iter().flatten().copied().fold(0.0, f64::max);
    let mut svg = format!("<text y=\"12\" font-weight=\"bold\">{measure}</text>\n");
    for (at, (name, median)) in comparison.contenders.iter().zip(&medians).enumerate() {
        let Some(median) = *median else { continue };
        let length = (median / most * LONGEST_BAR).max(1.0);
        let gain = medians[1].filter(|_| at == 0).map(|stock| stock / median);
        let gain = gain.map(|gain| format!(" ({}×)", rounded(gain))).unwrap_or_default();
        let _ = writeln!(
            svg,
            "<g transform=\"translate(0 {})\"><text y=\"12\">{name}</text>\
             <rect x=\"{LABEL_WIDTH}\" width=\"{length:.1}\" height=\"15\" fill=\"{}\"/>\
             <text x=\"{:.1}\" y=\"12\">{}{gain}</text></g>",
            (at + 1) * BAR_PITCH,
            COLOURS[at],
            LABEL_WIDTH as f64 + length + 6.0,
            rounded(median),
        );
    }
    svg
}
