//! Sizes of containers.

use std::collections::BTreeMap;
use std::fmt;

use super::ProfileId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mebibytes(pub u64);

/// An amount of a custom resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quantity {
    pub value: u64,
    /// One of YARN's unit prefixes, such as `G` or `Mi`; empty for a plain count.
    pub unit: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub memory: Mebibytes,
    pub vcores: u32,
    /// By YARN's name for the resource, such as `yarn.io/gpu`.
    pub custom: BTreeMap<String, Quantity>,
}

/// A kind of executor. Its size is fixed when the allocator first sees its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    pub id: ProfileId,
    pub resources: Resources,
    /// How many tasks one executor runs at once; at least 1.
    pub task_slots: u32,
}

impl Quantity {
    pub fn has_known_unit(&self) -> bool {
        self.in_picos().is_some()
    }

    /// The amount in units of the smallest prefix, if the unit is one of YARN's.
    fn in_picos(&self) -> Option<u128> {
        const DECIMAL: [&str; 10] = ["p", "n", "u", "m", "", "k", "M", "G", "T", "P"];
        const BINARY: [&str; 6] = ["", "Ki", "Mi", "Gi", "Ti", "Pi"];
        let power = |units: &[&str]| (0..).zip(units).find(|(_, u)| **u == self.unit).map(|p| p.0);
        let scale = match power(&DECIMAL) {
            Some(power) => 1000_u128.pow(power),
            None => 1024_u128.pow(power(&BINARY)?) * 1000_u128.pow(4),
        };
        Some(scale.saturating_mul(self.value.into()))
    }
}

impl Resources {
    /// In what this size exceeds `largest`, if it does.
    pub fn excess_over(&self, largest: &Self) -> Option<String> {
        if self.memory > largest.memory {
            return Some("too much memory".into());
        }
        if self.vcores > largest.vcores {
            return Some("too many cores".into());
        }
        self.custom.iter().find_map(|(name, amount)| {
            let limit = largest.custom.get(name)?;
            (amount.in_picos()? > limit.in_picos()?).then(|| format!("too much of {name}"))
        })
    }

    /// The name of a resource that this size needs and `largest` does not list.
    pub fn unknown_to(&self, largest: &Self) -> Option<&String> {
        let wanted = self.custom.iter().filter(|(_, amount)| amount.value > 0);
        wanted.map(|(name, _)| name).find(|name| !largest.custom.contains_key(*name))
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} core(s) and {} MB memory", self.vcores, self.memory.0)?;
        for (name, Quantity { value, unit }) in &self.custom {
            write!(f, ", {value}{unit} {name}")?;
        }
        Ok(())
    }
}
