//! Java object serialization and class files.

mod class_file;
mod class_path;
mod data;
mod graph;
mod protocol;
mod read;
mod serial_id;
mod write;

pub use class_file::{Class, ClassError, Field, MAX_CLASS_BYTES};
pub use class_path::{ClassPathEntry, expand_class_path};
pub use data::{DataError, DataInput, put_utf};
pub use graph::{Graph, Item, Primitive};
pub use read::{MAX_DEPTH, MAX_VALUES, ReadError, read};
pub use write::{Value, WriteError, write};

#[cfg(test)]
mod tests;
