//! Reads a serialization stream without knowing its classes.
//!
//! The reader keeps its own stack, so deep nesting cannot overflow the thread's.

use super::data::{DataError, DataInput};
use super::graph::{Descriptor, Graph, Node, Primitive, Slot};
use super::protocol::{FIRST_HANDLE, HEADER, flag, primitive_size, tag};

/// Objects, fields and array elements in one stream, all told. A `byte[]` counts once.
pub const MAX_VALUES: usize = 1_000_000;
/// Unfinished classes and arrays at one time. A JVM's stack gives out well before this.
pub const MAX_DEPTH: usize = 20_000;
const MAX_ANCESTORS: usize = 16;
const MAX_FIELDS: usize = 128;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("it is not a Java serialization stream")]
    BadHeader,
    #[error("tag {0:#04x} is unknown or out of place")]
    BadTag(u8),
    #[error("a reference is dangling, or to the wrong kind of thing")]
    BadReference,
    #[error("it has more than {0} {1}")]
    Limit(usize, &'static str),
}

/// Reads the first object of a stream.
///
/// `fieldless` names classes whose `writeObject` leaves out the fields that they declare, which
/// the stream itself does not show.
pub fn read(mut input: &[u8], fieldless: &[&str]) -> Result<Graph, ReadError> {
    if input.bytes(HEADER.len())? != HEADER {
        return Err(ReadError::BadHeader);
    }
    let graph = Graph { nodes: Vec::new(), root: Slot::Null };
    let mut reader = Reader { input, fieldless, graph, steps: Vec::new(), values: 0 };
    reader.graph.root = reader.value(b'L')?;
    while let Some(step) = reader.steps.pop() {
        reader.take(step)?;
        if reader.steps.len() > MAX_DEPTH {
            return Err(ReadError::Limit(MAX_DEPTH, "levels of nesting"));
        }
    }
    Ok(reader.graph)
}

struct Reader<'a> {
    input: &'a [u8],
    fieldless: &'a [&'a str],
    graph: Graph,
    /// What remains to be read of the nodes that have been begun, the next step last.
    steps: Vec<Step>,
    values: usize,
}

#[derive(Clone, Copy)]
enum Step {
    Field { object: usize, class: usize, index: usize },
    Extra { object: usize },
    Element { array: usize, code: u8, left: usize },
}

impl Reader<'_> {
    fn take(&mut self, step: Step) -> Result<(), ReadError> {
        let (node, code) = match step {
            Step::Field { object, class, index } => {
                let descriptor = self.graph.descriptor(class).ok_or(ReadError::BadReference)?;
                let Some(&(code, _)) = descriptor.fields.get(index) else {
                    self.steps.extend(descriptor.has_extras.then_some(Step::Extra { object }));
                    return Ok(());
                };
                self.steps.push(Step::Field { object, class, index: index + 1 });
                (object, code)
            }
            Step::Extra { object } => {
                if !self.skip_to_extra()? {
                    return Ok(());
                }
                self.steps.push(step);
                (object, b'L')
            }
            Step::Element { left: 0, .. } => return Ok(()),
            Step::Element { array, code, left } => {
                self.steps.push(Step::Element { array, code, left: left - 1 });
                (array, code)
            }
        };
        let slot = self.value(code)?;
        match (step, self.graph.nodes.get_mut(node)) {
            (Step::Field { .. }, Some(Node::Object { fields: slots, .. }))
            | (Step::Extra { .. }, Some(Node::Object { extras: slots, .. }))
            | (Step::Element { .. }, Some(Node::Array { elements: slots, .. })) => slots.push(slot),
            _ => return Err(ReadError::BadReference),
        }
        Ok(())
    }

    /// Passes over primitive data, and says whether an object comes before the end mark.
    fn skip_to_extra(&mut self) -> Result<bool, ReadError> {
        loop {
            let mut rest = self.input;
            let length = match rest.u8()? {
                tag::BLOCK => rest.u8()?.into(),
                tag::LONG_BLOCK => rest.length()?,
                tag::END => {
                    self.input = rest;
                    return Ok(false);
                }
                _ => return Ok(true),
            };
            rest.bytes(length)?;
            self.input = rest;
        }
    }

    /// Begins a value. The content of an object or array is left to the steps that this adds.
    fn value(&mut self, code: u8) -> Result<Slot, ReadError> {
        self.count(1)?;
        let input = &mut self.input;
        Ok(Slot::Primitive(match code {
            b'Z' => Primitive::Bool(input.u8()? != 0),
            b'B' => Primitive::Byte(input.u8()?.cast_signed()),
            b'C' => Primitive::Char(input.u16()?),
            b'S' => Primitive::Short(input.u16()?.cast_signed()),
            b'I' => Primitive::Int(input.i32()?),
            b'J' => Primitive::Long(input.i64()?),
            b'F' => Primitive::Float(f32::from_bits(input.i32()?.cast_unsigned())),
            b'D' => Primitive::Double(f64::from_bits(input.i64()?.cast_unsigned())),
            _ => return Ok(self.reference()?.map_or(Slot::Null, Slot::Node)),
        }))
    }

    fn reference(&mut self) -> Result<Option<usize>, ReadError> {
        Ok(Some(match self.input.u8()? {
            tag::NULL => return Ok(None),
            tag::OBJECT => self.object()?,
            tag::ARRAY => self.array()?,
            tag::CLASS => {
                let descriptor = self.class()?;
                self.add(Node::Class { descriptor })
            }
            tag::ENUM => {
                let descriptor = self.class()?;
                let index = self.add(Node::Unfinished);
                let constant = self.string()?;
                self.graph.nodes[index] = Node::Enum { descriptor, constant };
                index
            }
            other => self.string_or_handle(other)?,
        }))
    }

    fn object(&mut self) -> Result<usize, ReadError> {
        let descriptor = self.class()?;
        let object = self.graph.nodes.len();
        let mut field_count = 0;
        for (class, declared) in self.graph.lineage(descriptor) {
            field_count += declared.fields.len();
            self.steps.push(Step::Field { object, class, index: 0 });
        }
        // Most objects are small, and a declared count is no reason to reserve much.
        let fields = Vec::with_capacity(field_count.min(8));
        Ok(self.add(Node::Object { descriptor, fields, extras: Vec::new() }))
    }

    fn array(&mut self) -> Result<usize, ReadError> {
        let descriptor = self.class()?;
        let name = self.graph.descriptor(descriptor).map(|class| class.name.as_bytes());
        let Some(&[b'[', code, ..]) = name else { return Err(ReadError::BadReference) };
        if code == b'B' {
            let bytes = self.input.sized()?;
            return Ok(self.add(Node::Bytes(bytes.into())));
        }
        let left = self.input.length()?;
        let array = self.add(Node::Array { descriptor, elements: Vec::new() });
        self.steps.push(Step::Element { array, code, left });
        Ok(array)
    }

    fn string(&mut self) -> Result<usize, ReadError> {
        let tag = self.input.u8()?;
        self.string_or_handle(tag)
    }

    fn string_or_handle(&mut self, tag: u8) -> Result<usize, ReadError> {
        let length = match tag {
            tag::REFERENCE => return self.handle(),
            tag::STRING => self.input.u16()?.into(),
            tag::LONG_STRING => {
                self.input.i64()?.try_into().map_err(|_| DataError::NegativeLength)?
            }
            other => return Err(ReadError::BadTag(other)),
        };
        let text = self.input.text(length)?;
        Ok(self.add(Node::Text(text.into())))
    }

    fn handle(&mut self) -> Result<usize, ReadError> {
        let index = self.input.length()?.checked_sub(FIRST_HANDLE);
        index.filter(|&index| index < self.graph.nodes.len()).ok_or(ReadError::BadReference)
    }

    fn class(&mut self) -> Result<usize, ReadError> {
        self.descriptor(0)?.ok_or(ReadError::BadTag(tag::NULL))
    }

    fn descriptor(&mut self, subclasses: usize) -> Result<Option<usize>, ReadError> {
        const TOO_TALL: ReadError = ReadError::Limit(MAX_ANCESTORS, "superclasses of one class");
        match self.input.u8()? {
            tag::NULL => return Ok(None),
            tag::REFERENCE => {
                let index = self.handle()?;
                return self
                    .graph
                    .descriptor(index)
                    .map(|_| Some(index))
                    .ok_or(ReadError::BadReference);
            }
            tag::DESCRIPTOR if subclasses > MAX_ANCESTORS => return Err(TOO_TALL),
            tag::DESCRIPTOR => {}
            other => return Err(ReadError::BadTag(other)),
        }
        let index = self.add(Node::Unfinished);
        let name: Box<str> = self.input.utf()?.into();
        let _serial_id = self.input.i64()?;
        let flags = self.input.u8()?;
        let mut fields = self.declared_fields()?;
        if self.fieldless.contains(&&*name) {
            fields.clear();
        }
        match self.input.u8()? {
            tag::END => {}
            annotation => return Err(ReadError::BadTag(annotation)),
        }
        let parent = self.descriptor(subclasses + 1)?;
        let ancestors =
            parent.and_then(|p| self.graph.descriptor(p)).map_or(0, |p| p.ancestors + 1);
        if ancestors > MAX_ANCESTORS {
            return Err(TOO_TALL);
        }
        // An externalizable class writes all its data itself, that of its superclasses too.
        let parent = parent.filter(|_| flags & flag::EXTERNALIZABLE == 0);
        let has_extras = flags & (flag::WRITE_METHOD | flag::EXTERNALIZABLE) != 0;
        let descriptor = Descriptor { name, fields, has_extras, parent, ancestors };
        self.graph.nodes[index] = Node::Descriptor(Box::new(descriptor));
        Ok(Some(index))
    }

    fn declared_fields(&mut self) -> Result<Vec<(u8, Box<str>)>, ReadError> {
        let count = usize::from(self.input.u16()?);
        if count > MAX_FIELDS {
            return Err(ReadError::Limit(MAX_FIELDS, "fields in one class"));
        }
        self.count(count + 1)?;
        let mut fields = Vec::with_capacity(count);
        for _ in 0..count {
            let code = self.input.u8()?;
            fields.push((code, self.input.utf()?.into()));
            if primitive_size(code).is_none() {
                self.string()?;
            }
        }
        Ok(fields)
    }

    fn count(&mut self, values: usize) -> Result<(), ReadError> {
        self.values += values;
        if self.values > MAX_VALUES { Err(ReadError::Limit(MAX_VALUES, "values")) } else { Ok(()) }
    }

    fn add(&mut self, node: Node) -> usize {
        self.graph.nodes.push(node);
        self.graph.nodes.len() - 1
    }
}
