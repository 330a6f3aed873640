//! The serialVersionUID of a class that declares none: section 4.6 of the specification.

use std::borrow::Cow;

use bytes::BufMut;
use sha1::{Digest, Sha1};

use super::data::{DataError, put_utf};

pub mod access {
    pub const PRIVATE: u16 = 0x02;
    pub const STATIC: u16 = 0x08;
    pub const FINAL: u16 = 0x10;
    pub const TRANSIENT: u16 = 0x80;
    pub const INTERFACE: u16 = 0x200;
    pub const ABSTRACT: u16 = 0x400;
}

/// Public, final, interface and abstract.
const CLASS_FLAGS: u16 = 0x611;
/// The three visibilities, static, final, volatile and transient.
const FIELD_FLAGS: u16 = 0xDF;
/// The three visibilities, static, final, synchronized, native, abstract and strict.
const METHOD_FLAGS: u16 = 0xD3F;

pub struct Outline<'a> {
    pub name: String,
    pub flags: u16,
    pub interfaces: Vec<String>,
    pub fields: Vec<Member<'a>>,
    /// With the constructors and the static initializer.
    pub methods: Vec<Member<'a>>,
}

pub struct Member<'a> {
    pub flags: u16,
    pub name: Cow<'a, str>,
    pub signature: Cow<'a, str>,
    /// The place of a constant field's value in the constant pool.
    pub constant: Option<u16>,
}

impl Member<'_> {
    pub fn has(&self, any_of: u16) -> bool {
        self.flags & any_of != 0
    }
}

impl Outline<'_> {
    pub fn default_serial_id(&self) -> Result<i64, DataError> {
        let mut out = Vec::new();
        put_utf(&mut out, &self.name)?;
        let mut flags = self.flags & CLASS_FLAGS;
        if flags & access::INTERFACE != 0 && self.methods.iter().all(|m| m.name == "<clinit>") {
            flags &= !access::ABSTRACT;
        }
        out.put_u32(flags.into());

        let mut interfaces: Vec<_> = self.interfaces.iter().collect();
        interfaces.sort();
        interfaces.into_iter().try_for_each(|name| put_utf(&mut out, name))?;

        let mut fields: Vec<_> = self.fields.iter().collect();
        fields.retain(|f| !(f.has(access::PRIVATE) && f.has(access::STATIC | access::TRANSIENT)));
        fields.sort_by_key(|field| &field.name);
        for field in fields {
            put_member(&mut out, &field.name, field.flags & FIELD_FLAGS, &field.signature)?;
        }

        let mut methods: Vec<_> = self.methods.iter().collect();
        methods.sort_by_key(|m| (m.name != "<clinit>", m.name != "<init>", &m.name, &m.signature));
        for method in methods {
            if method.name == "<clinit>" {
                put_member(&mut out, &method.name, access::STATIC, "()V")?;
            } else if !method.has(access::PRIVATE) {
                let signature = method.signature.replace('/', ".");
                put_member(&mut out, &method.name, method.flags & METHOD_FLAGS, &signature)?;
            }
        }
        let digest = Sha1::digest(&out);
        Ok(i64::from_le_bytes(std::array::from_fn(|index| digest[index])))
    }
}

fn put_member(out: &mut Vec<u8>, name: &str, flags: u16, signature: &str) -> Result<(), DataError> {
    put_utf(out, name)?;
    out.put_u32(flags.into());
    put_utf(out, signature)
}
