//! The event loop that joins the allocator to YARN and to a driver.
