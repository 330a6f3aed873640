//! Reads from a class file what serialization needs to know of the class.

use std::borrow::Cow;
use std::cell::Cell;

use super::data::{DataError, DataInput};
use super::protocol::primitive_size;
use super::serial_id::{Member, Outline, access};

/// The limit for a class file, and for its names and signatures with each use counted.
pub const MAX_CLASS_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    /// With dots, as `Class.getName` gives it.
    pub name: String,
    pub superclass: Option<String>,
    pub serial_id: i64,
    /// Those that are serialized, in the stream's order: primitives first, then by name.
    pub fields: Vec<Field>,
    pub has_write_replace: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    /// Such as `I` or `Ljava/lang/String;`.
    pub signature: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClassError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("it is not a class file")]
    BadMagic,
    #[error("it holds more than {MAX_CLASS_BYTES} bytes")]
    TooLarge,
    #[error("it has a constant of unknown kind {0}")]
    UnknownConstant(u8),
    #[error("constant {0} is missing or of the wrong kind")]
    BadConstant(u16),
    #[error("its serialVersionUID is not a constant")]
    ComputedAtRunTime,
}

impl Field {
    pub(super) fn code(&self) -> u8 {
        self.signature.bytes().next().unwrap_or(b'L')
    }
}

impl Class {
    pub fn parse(mut input: &[u8]) -> Result<Self, ClassError> {
        if input.len() > MAX_CLASS_BYTES {
            return Err(ClassError::TooLarge);
        }
        if input.bytes(4)? != [0xCA, 0xFE, 0xBA, 0xBE] {
            return Err(ClassError::BadMagic);
        }
        let _version = input.i32()?;
        let pool = Pool::read(&mut input)?;
        let (flags, this, parent) = (input.u16()?, input.u16()?, input.u16()?);
        let interfaces = (0..input.u16()?).map(|_| pool.class(input.u16()?));
        let interfaces = interfaces.collect::<Result<_, _>>()?;
        let (fields, methods) = (pool.members(&mut input)?, pool.members(&mut input)?);
        let nested = pool.attribute(&mut input, "InnerClasses")?;
        let flags =
            nested.map(|table| nested_flags(table, this)).transpose()?.flatten().unwrap_or(flags);

        let outline = Outline { name: pool.class(this)?, flags, interfaces, fields, methods };
        let declared = outline.fields.iter().find(|field| {
            field.name == "serialVersionUID"
                && field.has(access::STATIC)
                && field.has(access::FINAL)
        });
        Ok(Self {
            name: outline.name.clone(),
            superclass: (parent != 0).then(|| pool.class(parent)).transpose()?,
            fields: serialized(&outline.fields),
            has_write_replace: outline.methods.iter().any(|method| method.name == "writeReplace"),
            serial_id: match declared {
                Some(field) => pool.long(field.constant.ok_or(ClassError::ComputedAtRunTime)?)?,
                None => outline.default_serial_id()?,
            },
        })
    }
}

fn serialized(members: &[Member<'_>]) -> Vec<Field> {
    let mut fields: Vec<_> = (members.iter())
        .filter(|field| !field.has(access::STATIC | access::TRANSIENT))
        .map(|field| Field { name: field.name.to_string(), signature: field.signature.to_string() })
        .collect();
    fields.sort_by_cached_key(|field| (primitive_size(field.code()).is_none(), field.name.clone()));
    fields
}

/// A nested class's modifiers are those in this table, not those at the top of its file.
fn nested_flags(mut table: &[u8], this: u16) -> Result<Option<u16>, DataError> {
    for _ in 0..table.u16()? {
        let (inner, _outer_and_name, flags) = (table.u16()?, table.i32()?, table.u16()?);
        if inner == this {
            return Ok(Some(flags));
        }
    }
    Ok(None)
}

#[derive(Clone, Copy)]
enum Constant<'a> {
    Text(&'a [u8]),
    Long(i64),
    Class(u16),
    Other,
}

struct Pool<'a> {
    constants: Vec<Constant<'a>>,
    /// Bytes of text handed out. Many members can share one long name.
    used: Cell<usize>,
}

impl<'a> Pool<'a> {
    fn read(input: &mut &'a [u8]) -> Result<Self, ClassError> {
        let count = usize::from(input.u16()?);
        let mut constants = vec![Constant::Other];
        while constants.len() < count {
            let kind = input.u8()?;
            let size = match kind {
                1 => input.u16()?.into(),
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                3 | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => 8,
                _ => return Err(ClassError::UnknownConstant(kind)),
            };
            let mut body = input.bytes(size)?;
            constants.push(match kind {
                1 => Constant::Text(body),
                5 => Constant::Long(body.i64()?),
                7 => Constant::Class(body.u16()?),
                _ => Constant::Other,
            });
            // Longs and doubles take two places.
            constants.extend(matches!(kind, 5 | 6).then_some(Constant::Other));
        }
        Ok(Self { constants, used: Cell::new(0) })
    }

    fn get(&self, index: u16) -> Constant<'a> {
        self.constants.get(usize::from(index)).copied().unwrap_or(Constant::Other)
    }

    fn text(&self, index: u16) -> Result<Cow<'a, str>, ClassError> {
        let Constant::Text(mut bytes) = self.get(index) else {
            return Err(ClassError::BadConstant(index));
        };
        self.used.set(self.used.get() + bytes.len());
        if self.used.get() > MAX_CLASS_BYTES {
            return Err(ClassError::TooLarge);
        }
        Ok(bytes.text(bytes.len())?)
    }

    fn class(&self, index: u16) -> Result<String, ClassError> {
        match self.get(index) {
            Constant::Class(name) => Ok(self.text(name)?.replace('/', ".")),
            _ => Err(ClassError::BadConstant(index)),
        }
    }

    fn long(&self, index: u16) -> Result<i64, ClassError> {
        match self.get(index) {
            Constant::Long(value) => Ok(value),
            _ => Err(ClassError::BadConstant(index)),
        }
    }

    fn members(&self, input: &mut &'a [u8]) -> Result<Vec<Member<'a>>, ClassError> {
        let mut members = Vec::new();
        for _ in 0..input.u16()? {
            let flags = input.u16()?;
            let (name, signature) = (self.text(input.u16()?)?, self.text(input.u16()?)?);
            let constant = self.attribute(input, "ConstantValue")?.map(|mut body| body.u16());
            members.push(Member { flags, name, signature, constant: constant.transpose()? });
        }
        Ok(members)
    }

    /// Reads a table of attributes, and returns the body of the one named.
    fn attribute(&self, input: &mut &'a [u8], name: &str) -> Result<Option<&'a [u8]>, ClassError> {
        let mut found = None;
        for _ in 0..input.u16()? {
            let (key, body) = (self.get(input.u16()?), input.sized()?);
            if matches!(key, Constant::Text(key) if key == name.as_bytes()) {
                found = Some(body);
            }
        }
        Ok(found)
    }
}
