//! From Spark's resource profiles to the sizes of containers and executors.

use std::collections::{BTreeMap, BTreeSet};

use super::conf::{ByteUnit, Reader};
use super::rpc::ResourceProfile;
use crate::allocator::{Mebibytes, Profile, ProfileId, Quantity, Resources};

pub const DEFAULT_PROFILE: ProfileId = ProfileId(0);

const YARN_RESOURCE_PREFIX: &str = "spark.yarn.executor.resource.";

/// Spark's names for devices, each with the setting for YARN's name and that setting's default.
const DEVICES: [(&str, &str, &str); 2] = [
    ("gpu", "spark.yarn.resourceGpuDeviceName", "yarn.io/gpu"),
    ("fpga", "spark.yarn.resourceFpgaDeviceName", "yarn.io/fpga"),
];

/// One kind of executor. It has the profile's cores, whatever YARN shows in a grant.
#[derive(Clone, Debug, PartialEq)]
pub struct ExecutorKind {
    pub profile: Profile,
    pub heap: Mebibytes,
}

/// The default profile, from which every other inherits what it does not name.
#[derive(Clone, Debug)]
pub struct Profiles {
    /// By Spark's names, as in a `ResourceProfile`.
    executor_amounts: BTreeMap<String, u64>,
    task_amounts: BTreeMap<String, f64>,
    /// For the default profile alone, by YARN's names.
    yarn_resources: BTreeMap<String, Quantity>,
    yarn_device_names: BTreeMap<&'static str, String>,
    counts_off_heap: bool,
    counts_python: bool,
}

impl Profiles {
    pub fn read(conf: &Reader<'_>, spark_version: (u32, u32)) -> Self {
        let mebibytes = |key| conf.size(key, ByteUnit::Mebibytes);
        let heap = mebibytes("spark.executor.memory").unwrap_or(1024);
        let overhead = mebibytes("spark.executor.memoryOverhead").unwrap_or_else(|| {
            let factor = conf.positive_decimal("spark.executor.memoryOverheadFactor");
            let minimum = (spark_version >= (4, 0))
                .then(|| mebibytes("spark.executor.minMemoryOverhead"))
                .flatten();
            ((factor.unwrap_or(0.1) * heap as f64) as u64).max(minimum.unwrap_or(384))
        });
        let counts_off_heap = conf.is_on("spark.memory.offHeap.enabled");
        let off_heap = conf.size("spark.memory.offHeap.size", ByteUnit::Bytes).unwrap_or(0) >> 20;
        if counts_off_heap && off_heap == 0 {
            conf.reject(
                "spark.memory.offHeap.size",
                "must be at least 1m when off-heap is enabled",
            );
        }

        let mut executor_amounts =
            amounts(conf, "spark.executor.resource.", |key| conf.count(key).map(u64::from));
        executor_amounts.extend(
            [
                ("cores", conf.count("spark.executor.cores").unwrap_or(1).into()),
                ("memory", heap),
                ("memoryOverhead", overhead),
                ("offHeap", off_heap),
                ("pyspark.memory", mebibytes("spark.executor.pyspark.memory").unwrap_or(0)),
            ]
            .map(|(name, amount)| (name.to_owned(), amount)),
        );
        let mut task_amounts = amounts(conf, "spark.task.resource.", |key| {
            conf.parsed(key, "a number", |text| text.parse().ok())
        });
        task_amounts.insert("cpus".into(), conf.positive_decimal("spark.task.cpus").unwrap_or(1.0));

        let device_name = |(device, key, default): (_, _, &str)| {
            (device, conf.text(key).unwrap_or_else(|| default.to_owned()))
        };
        Self {
            executor_amounts,
            task_amounts,
            yarn_resources: yarn_resources(conf),
            yarn_device_names: DEVICES.map(device_name).into(),
            counts_off_heap,
            counts_python: conf.is_on("spark.yarn.isPython"),
        }
    }

    /// YARN's names for the devices that the user asked of Spark alone. Spark can find those with a
    /// script on a cluster that does not schedule them.
    pub fn implied_resources(&self) -> BTreeSet<String> {
        let names = self.yarn_device_names.values();
        names.filter(|name| !self.yarn_resources.contains_key(*name)).cloned().collect()
    }

    pub fn default_kind(&self) -> ExecutorKind {
        self.kind(&ResourceProfile { id: DEFAULT_PROFILE, ..ResourceProfile::default() })
    }

    pub fn kind(&self, requested: &ResourceProfile) -> ExecutorKind {
        let is_default = requested.id == DEFAULT_PROFILE;
        let (executor, task) = if is_default {
            (&self.executor_amounts, &self.task_amounts)
        } else {
            (&requested.executor, &requested.task)
        };
        let mut custom = executor.clone();
        let mut take = |name: &str| custom.remove(name).unwrap_or(self.executor_amounts[name]);
        let cores = take("cores");
        let heap = take("memory");
        let memory = [
            heap,
            take("memoryOverhead"),
            take("offHeap") * u64::from(self.counts_off_heap),
            take("pyspark.memory") * u64::from(self.counts_python),
        ];

        let cpus = task.get("cpus").unwrap_or(&self.task_amounts["cpus"]);
        let task_slots = (custom.iter())
            .filter_map(|(name, &amount)| Some(amount as f64 / task.get(name)?))
            .fold(cores as f64 / cpus, f64::min);

        let mut yarn_custom =
            if is_default { self.yarn_resources.clone() } else { BTreeMap::new() };
        for (name, value) in custom {
            // The default profile's other resources are Spark's own to find, not YARN's to give.
            let device = self.yarn_device_names.get(&*name).cloned();
            let name = device.or((!is_default).then_some(name));
            yarn_custom.extend(name.map(|name| (name, Quantity { value, unit: String::new() })));
        }
        yarn_custom.retain(|_, quantity| quantity.value > 0);

        let resources = Resources {
            memory: Mebibytes(memory.into_iter().fold(0, u64::saturating_add)),
            vcores: cores.try_into().unwrap_or(u32::MAX),
            custom: yarn_custom,
        };
        let task_slots = requested.max_tasks_per_executor.unwrap_or(task_slots as u32).max(1);
        ExecutorKind {
            profile: Profile { id: requested.id, resources, task_slots },
            heap: Mebibytes(heap),
        }
    }
}

/// The values of `<prefix><name>.amount`, by name.
fn amounts<T>(
    conf: &Reader<'_>,
    prefix: &str,
    read: impl Fn(&str) -> Option<T>,
) -> BTreeMap<String, T> {
    let amount = |(key, _): (&str, _)| {
        Some((key.strip_suffix(".amount")?.to_owned(), read(&format!("{prefix}{key}"))?))
    };
    conf.conf().with_prefix(prefix).filter_map(amount).collect()
}

fn yarn_resources(conf: &Reader<'_>) -> BTreeMap<String, Quantity> {
    for (key, _) in conf.conf().with_prefix(YARN_RESOURCE_PREFIX) {
        if !key.ends_with(".amount") {
            conf.reject(&format!("{YARN_RESOURCE_PREFIX}{key}"), "the name must end in .amount");
        }
    }
    amounts(conf, YARN_RESOURCE_PREFIX, |key| {
        conf.parsed(key, "a whole number with an optional unit, such as 2 or 4G", |text| {
            let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            let unit = match &text[digits.len()..] {
                unit @ ("g" | "t" | "p") => unit.to_ascii_uppercase(),
                unit => unit.to_owned(),
            };
            Some(Quantity { value: digits.parse().ok()?, unit })
        })
    })
}

#[cfg(test)]
mod tests;
