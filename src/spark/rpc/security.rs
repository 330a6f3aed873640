//! How the link is authenticated and encrypted.

/// The default is a plain link.
#[derive(Clone, Debug, Default)]
pub struct LinkSecurity {}
