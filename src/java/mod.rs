//! Java object serialization and class files.
