//! Measuring several contenders in turn, and reporting how they compare.

use std::fmt;

use anyhow::Result;
use rand::prelude::*;

const RESAMPLES: usize = 2000;

/// What one run gave, by the measure's name and unit. A name may come more than once.
pub type Figures = Vec<(&'static str, f64)>;

#[derive(Clone, Copy, Debug)]
pub struct Rounds {
    /// Runs of each contender that do not count, while the daemons warm up.
    pub warm_up: usize,
    pub measured: usize,
}

/// Less is better in every measure. It prints as a Markdown table.
#[derive(Debug)]
pub struct Comparison {
    title: String,
    /// Each ratio is another's figure over that of the first.
    pub contenders: Vec<String>,
    rounds: usize,
    /// Each measure's samples, by contender.
    rows: Vec<(String, Vec<Vec<f64>>)>,
}

impl Comparison {
    pub fn run<C>(
        title: &str,
        contenders: &[(&str, C)],
        rounds: Rounds,
        mut measure: impl FnMut(&C) -> Result<Figures>,
    ) -> Result<Self> {
        let mut comparison = Self {
            title: title.into(),
            contenders: contenders.iter().map(|(name, _)| (*name).into()).collect(),
            rounds: rounds.measured,
            rows: Vec::new(),
        };
        let mut order: Vec<_> = contenders.iter().enumerate().collect();
        let mut random = StdRng::seed_from_u64(0);
        for round in 0..rounds.warm_up + rounds.measured {
            // None always follows the same one's clean-up.
            order.shuffle(&mut random);
            for &(column, (name, contender)) in &order {
                let figures = measure(contender)?;
                eprintln!("{title}, round {}, {name}: {figures:.1?}", round + 1);
                if round >= rounds.warm_up {
                    figures.into_iter().for_each(|figure| comparison.add(column, figure));
                }
            }
        }
        Ok(comparison)
    }

    /// Each contender's, where it has samples.
    pub fn medians(&self, measure: &str) -> Vec<Option<f64>> {
        let row = self.rows.iter().filter(|(name, _)| name == measure);
        let columns = row.flat_map(|(_, columns)| columns);
        columns.map(|samples| (!samples.is_empty()).then(|| median(samples.clone()))).collect()
    }

    fn add(&mut self, column: usize, (measure, value): (&str, f64)) {
        let row = self.rows.iter().position(|(name, _)| name == measure).unwrap_or_else(|| {
            self.rows.push((measure.into(), vec![Vec::new(); self.contenders.len()]));
            self.rows.len() - 1
        });
        self.rows[row].1[column].push(value);
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.contenders.iter().enumerate();
        let heads =
            names.map(|(at, name)| if at == 0 { name.clone() } else { format!("{name} | Ratio") });
        writeln!(f, "{}, {} rounds\n", self.title, self.rounds)?;
        writeln!(f, "| Measure | {} |", heads.collect::<Vec<_>>().join(" | "))?;
        writeln!(f, "{}|", "|---".repeat(2 * self.contenders.len()))?;
        for (measure, columns) in &self.rows {
            write!(f, "| {measure} | {} |", spread(&columns[0]))?;
            for samples in &columns[1..] {
                write!(f, " {} | {} |", spread(samples), ratio(samples, &columns[0]))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// To three digits, or to a whole number.
pub fn rounded(value: f64) -> String {
    let decimals = usize::from(value.abs() < 100.0) + usize::from(value.abs() < 10.0);
    format!("{value:.decimals$}")
}

/// The median, then least to most.
pub fn spread(samples: &[f64]) -> String {
    let ends = [f64::min, f64::max].map(|pick| samples.iter().copied().reduce(pick).map(rounded));
    let [Some(least), Some(most)] = ends else { return String::new() };
    format!("{} ({least} to {most})", rounded(median(samples.into())))
}

/// The ratio of the medians, and the range that holds 90% of those of resampled runs.
fn ratio(theirs: &[f64], ours: &[f64]) -> String {
    if theirs.is_empty() || ours.iter().all(|&sample| sample == 0.0) {
        return String::new();
    }
    let mut random = StdRng::seed_from_u64(0);
    let mut resample = |samples: &[f64]| {
        median(samples.iter().map(|_| samples[random.random_range(..samples.len())]).collect())
    };
    let mut ratios: Vec<_> = (0..RESAMPLES).map(|_| resample(theirs) / resample(ours)).collect();
    ratios.sort_by(f64::total_cmp);
    let [low, high] = [5, 95].map(|percent| rounded(ratios[RESAMPLES * percent / 100]));
    format!("**{}** [{low}, {high}]", rounded(median(theirs.into()) / median(ours.into())))
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    let last = samples.len() - 1;
    f64::midpoint(samples[last / 2], samples[last.div_ceil(2)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warm_up_rounds_do_not_count_and_ratios_are_over_the_first_contender() {
        let mut runs = 0;
        let rounds = Rounds { warm_up: 1, measured: 3 };
        let comparison = Comparison::run("Title", &[("a", 2.0), ("b", 500.0)], rounds, |&time| {
            runs += 1;
            let only_b = (time > 2.0).then_some(("B", 1.0));
            Ok([("Time", if runs <= 2 { 9e9 } else { time })].into_iter().chain(only_b).collect())
        });
        assert_eq!(
            comparison.unwrap().to_string(),
            "Title, 3 rounds\n\n| Measure | a | b | Ratio |\n|---|---|---|---|\n\
             | Time | 2.00 (2.00 to 2.00) | 500 (500 to 500) | **250** [250, 250] |\n\
             | B |  | 1.00 (1.00 to 1.00) |  |\n"
        );
    }
}
