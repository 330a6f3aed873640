use super::*;
use crate::spark::conf::SparkConf;

fn read(version: (u32, u32), settings: &str) -> Result<Profiles, String> {
    let conf = SparkConf::of(settings);
    let reader = conf.reader();
    let profiles = Profiles::read(&reader, version);
    reader.finish().map(|()| profiles).map_err(|error| error.to_string())
}

fn custom(kind: &ExecutorKind) -> Vec<String> {
    let resources = kind.profile.resources.custom.iter();
    resources.map(|(name, amount)| format!("{name}={}{}", amount.value, amount.unit)).collect()
}

#[test]
fn a_container_holds_heap_overhead_off_heap_and_python() {
    for (version, settings, expected) in [
        ((3, 5), "", 1408),
        ((3, 5), "executor.memory=10g", 11264),
        ((3, 5), "executor.memory=4000 executor.memoryOverheadFactor=0.25", 5000),
        ((3, 5), "yarn.executor.memoryOverhead=1", 1025),
        ((3, 5), "executor.minMemoryOverhead=200m", 1408),
        ((4, 0), "executor.minMemoryOverhead=200m", 1224),
        ((4, 0), "memory.offHeap.size=1g executor.pyspark.memory=100", 1408),
        ((4, 0), "memory.offHeap.size=2097152 memory.offHeap.enabled=true", 1410),
        ((4, 0), "executor.pyspark.memory=100 yarn.isPython=true", 1508),
    ] {
        let kind = read(version, settings).unwrap().default_kind();
        assert_eq!(kind.profile.resources.memory, Mebibytes(expected), "{settings}");
    }
}

#[test]
fn the_default_profile_asks_yarn_for_devices_and_for_yarn_resources_only() {
    let settings = "executor.cores=8 executor.resource.gpu.amount=1 task.resource.gpu.amount=0.5 \
        executor.resource.gpu.vendor=acme executor.resource.licence.amount=9 \
        executor.resource.fpga.amount=0 yarn.executor.resource.acme.io/disk.amount=4g";
    let kind = read((4, 0), settings).unwrap().default_kind();
    assert_eq!(custom(&kind), ["acme.io/disk=4G", "yarn.io/gpu=1"]);
    assert_eq!(kind.profile.task_slots, 2);
}

/// SPARK-50421
#[test]
fn another_profile_overrides_what_it_names_and_inherits_the_rest() {
    let settings = "executor.memory=10g executor.cores=2 memory.offHeap.enabled=true \
        memory.offHeap.size=64m yarn.resourceGpuDeviceName=acme.io/gpu \
        yarn.executor.resource.disk.amount=1";
    let amounts = [("memory", 512), ("offHeap", 128), ("cores", 6), ("gpu", 2), ("licence", 1)];
    let kind = read((4, 0), settings).unwrap().kind(&ResourceProfile {
        id: ProfileId(1),
        executor: amounts.map(|(name, amount)| (name.to_owned(), amount)).into(),
        task: [("cpus".to_owned(), 2.0)].into(),
        max_tasks_per_executor: None,
    });
    let Profile { resources, task_slots, .. } = &kind.profile;
    assert_eq!((kind.heap.0, resources.memory.0), (512, 512 + 1024 + 128));
    assert_eq!((resources.vcores, *task_slots), (6, 3));
    assert_eq!(custom(&kind), ["acme.io/gpu=2", "licence=1"]);
}

#[test]
fn bad_sizes_are_named() {
    let settings = "executor.memory=1.5g memory.offHeap.enabled=true \
        yarn.executor.resource.a.count=1 yarn.executor.resource.b.amount=many";
    let message = read((4, 0), settings).unwrap_err();
    for key in ["executor.memory:", "offHeap.size:", "a.count:", "b.amount:"] {
        assert!(message.contains(key), "{message}");
    }
}
