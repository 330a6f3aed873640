//! A Java serialization stream, and every way to look into its objects.

#![no_main]

use std::hint::black_box;

use yarnmaster::java;

/// The objects may refer to each other in cycles.
const MAX_VISITS: usize = 200;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(graph) = java::read(bytes, &["scala.collection.mutable.ListBuffer"]) else { return };
    let mut items = vec![graph.root()];
    for _ in 0..MAX_VISITS {
        let Some(item) = items.pop() else { break };
        black_box((item.primitive(), item.text(), item.bytes(), item.to_string()));
        black_box((item.class_literal(), item.enum_constant()));
        let fields = ["executorIds", "grid", "list", "self", "type", "unit"];
        items.extend(fields.into_iter().filter_map(|name| item.field(name)));
        items.extend(item.extras().chain(item.elements().into_iter().flatten()).take(MAX_VISITS));
    }
});
