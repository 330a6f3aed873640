//! The link to Spark's driver.
