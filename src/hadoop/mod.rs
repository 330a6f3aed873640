//! Hadoop's settings, credentials and staging file system.
