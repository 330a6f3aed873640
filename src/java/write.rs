//! Writes a tree of objects as a serialization stream.
//!
//! Nothing is shared, so there are no back references, and no class gets to write data of its own.

use bytes::BufMut;

use super::class_file::{Class, Field};
use super::data::{DataError, put_utf};
use super::graph::is_named;
use super::protocol::{HEADER, flag, primitive_size, tag};

/// The JDK's own classes are in no jar. This id is part of its published serialized form.
const BOOLEAN_SERIAL_ID: i64 = -3_665_804_199_014_368_530;

pub enum Value<'a> {
    Null,
    /// A `boolean` field, or elsewhere a `java.lang.Boolean`.
    Bool(bool),
    /// An `int` field.
    Int(i32),
    /// A `long` field.
    Long(i64),
    Text(&'a str),
    Enum {
        class: &'a str,
        constant: &'a str,
    },
    /// A `java.lang.Class`.
    Class(&'a Class),
    /// `lineage` is the object's class, then each superclass that has fields. `fields` go by their
    /// names in the source; those left out are null or zero.
    Object {
        lineage: Vec<&'a Class>,
        fields: Vec<(&'a str, Value<'a>)>,
    },
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("class {class} has no field {field}")]
    UnknownField { class: String, field: String },
    #[error("{0} cannot hold the value given")]
    WrongType(String),
}

/// Appends a stream that holds `value`.
pub fn write(out: &mut Vec<u8>, value: &Value<'_>) -> Result<(), WriteError> {
    out.put_slice(&HEADER);
    reference(out, value, "the stream")
}

fn reference(out: &mut Vec<u8>, value: &Value<'_>, place: &str) -> Result<(), WriteError> {
    match value {
        Value::Null => out.put_u8(tag::NULL),
        Value::Int(_) | Value::Long(_) => return Err(WriteError::WrongType(place.to_owned())),
        Value::Text(text) => string(out, text),
        Value::Bool(value) => {
            let field = Field { name: "value".to_owned(), signature: "Z".to_owned() };
            out.put_u8(tag::OBJECT);
            descriptor(out, "java.lang.Boolean", BOOLEAN_SERIAL_ID, flag::SERIALIZABLE, &[field])?;
            out.put_slice(&[tag::NULL, u8::from(*value)]);
        }
        Value::Enum { class, constant } => {
            out.put_u8(tag::ENUM);
            descriptor(out, class, 0, flag::SERIALIZABLE | flag::ENUM, &[])?;
            out.put_u8(tag::NULL);
            string(out, constant);
        }
        Value::Class(class) => {
            out.put_u8(tag::CLASS);
            descriptors(out, &[class])?;
        }
        Value::Object { lineage, fields } => object(out, lineage, fields)?,
    }
    Ok(())
}

fn object(
    out: &mut Vec<u8>,
    lineage: &[&Class],
    values: &[(&str, Value<'_>)],
) -> Result<(), WriteError> {
    let declared = || lineage.iter().rev().flat_map(|class| &class.fields);
    // The JVM would drop such a value without a word.
    if let Some((name, _)) =
        values.iter().find(|(name, _)| !declared().any(|f| is_named(&f.name, name)))
    {
        let class = lineage.first().map(|class| class.name.clone()).unwrap_or_default();
        return Err(WriteError::UnknownField { class, field: (*name).to_owned() });
    }
    out.put_u8(tag::OBJECT);
    descriptors(out, lineage)?;
    for field in declared() {
        let given = values.iter().find(|(name, _)| is_named(&field.name, name));
        match (field.code(), primitive_size(field.code()), given.map(|(_, value)| value)) {
            (_, None, value) => reference(out, value.unwrap_or(&Value::Null), &field.name)?,
            (_, Some(size), None) => out.put_bytes(0, size),
            (b'Z', _, Some(Value::Bool(value))) => out.put_u8(u8::from(*value)),
            (b'I', _, Some(Value::Int(value))) => out.put_i32(*value),
            (b'J', _, Some(Value::Long(value))) => out.put_i64(*value),
            _ => return Err(WriteError::WrongType(field.name.clone())),
        }
    }
    Ok(())
}

fn descriptors(out: &mut Vec<u8>, lineage: &[&Class]) -> Result<(), DataError> {
    for class in lineage {
        descriptor(out, &class.name, class.serial_id, flag::SERIALIZABLE, &class.fields)?;
    }
    out.put_u8(tag::NULL);
    Ok(())
}

/// Writes a descriptor up to where its superclass's follows.
fn descriptor(
    out: &mut Vec<u8>,
    name: &str,
    serial_id: i64,
    flags: u8,
    fields: &[Field],
) -> Result<(), DataError> {
    out.put_u8(tag::DESCRIPTOR);
    put_utf(out, name)?;
    out.put_i64(serial_id);
    out.put_u8(flags);
    // A class file counts its fields in 16 bits too.
    out.put_u16(fields.len() as u16);
    for field in fields {
        out.put_u8(field.code());
        put_utf(out, &field.name)?;
        if primitive_size(field.code()).is_none() {
            string(out, &field.signature);
        }
    }
    out.put_u8(tag::END);
    Ok(())
}

fn string(out: &mut Vec<u8>, text: &str) {
    let bytes = cesu8::to_java_cesu8(text);
    if let Ok(length) = u16::try_from(bytes.len()) {
        out.put_u8(tag::STRING);
        out.put_u16(length);
    } else {
        out.put_u8(tag::LONG_STRING);
        out.put_u64(bytes.len() as u64);
    }
    out.put_slice(&bytes);
}
