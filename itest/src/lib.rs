//! Real Hadoop and Spark on loopback.
