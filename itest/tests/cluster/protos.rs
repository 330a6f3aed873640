//! `hadoop-protos/` against the descriptors in Hadoop's jars.

use std::collections::BTreeSet;
use std::fs;

use itest::{JavaProgram, source_path};
use prost::Message;
use prost_types::FileDescriptorSet;
use prost_types::field_descriptor_proto::Label;

#[test]
fn every_message_field_and_enum_value_is_as_hadoop_has_it() {
    let (ours, hadoops) = (our_descriptors(), hadoops_descriptors());
    let facts_of_ours = facts(&ours);
    assert!(facts_of_ours.contains("hadoop.yarn.NodeStateProto: NS_DECOMMISSIONING = 7"));
    let unknown: Vec<_> = facts_of_ours.difference(&facts(&hadoops)).cloned().collect();
    assert!(unknown.is_empty(), "Hadoop has none of these:\n{}", unknown.join("\n"));

    // Hadoop refuses a message that lacks a required field.
    let required = format!(": {:?} ", Label::Required);
    for fact in facts(&hadoops).iter().filter(|fact| fact.contains(&required)) {
        let (message, _) = fact.split_once(':').unwrap();
        assert_eq!(facts_of_ours.contains(message), facts_of_ours.contains(fact), "{fact}");
    }
}

fn our_descriptors() -> FileDescriptorSet {
    let folder = source_path("../hadoop-protos");
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
    protox::compile(files, [&folder]).unwrap()
}

fn hadoops_descriptors() -> FileDescriptorSet {
    let file = tempfile::NamedTempFile::new().unwrap();
    JavaProgram::hadoop("WriteDescriptors").run(&[file.path().to_str().unwrap()]);
    FileDescriptorSet::decode(&*fs::read(file.path()).unwrap()).unwrap()
}

/// One line for each message, field and enum value, with all that matters on the wire.
fn facts(descriptors: &FileDescriptorSet) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for file in &descriptors.file {
        for message in &file.message_type {
            let name = format!("{}.{}", file.package(), message.name());
            facts.extend(message.field.iter().map(|field| {
                format!(
                    "{name}: {:?} {:?} {} {} = {}, default {:?}",
                    field.label(),
                    field.r#type(),
                    field.type_name(),
                    field.name(),
                    field.number(),
                    field.default_value,
                )
            }));
            facts.insert(name);
        }
        for enumeration in &file.enum_type {
            let name = format!("{}.{}", file.package(), enumeration.name());
            let values = enumeration.value.iter();
            facts.extend(
                values.map(|value| format!("{name}: {} = {}", value.name(), value.number())),
            );
        }
    }
    facts
}
