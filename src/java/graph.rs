//! The objects of a stream that has been read.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Primitive {
    Bool(bool),
    Byte(i8),
    Char(u16),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
}

/// Objects refer to each other by index, so sharing copies nothing and cycles are harmless here.
/// Code that follows references in a loop must bound its own work.
pub struct Graph {
    /// Indexed by the stream's handles.
    pub(super) nodes: Vec<Node>,
    pub(super) root: Slot,
}

#[derive(Clone, Copy)]
pub(super) enum Slot {
    Null,
    Primitive(Primitive),
    Node(usize),
}

pub(super) enum Node {
    /// A descriptor whose superclass is still being read. Nothing may refer to it.
    Unfinished,
    Descriptor(Box<Descriptor>),
    Text(Box<str>),
    Class {
        descriptor: usize,
    },
    Enum {
        descriptor: usize,
        constant: usize,
    },
    Bytes(Box<[u8]>),
    Array {
        descriptor: usize,
        elements: Vec<Slot>,
    },
    /// `fields` starts with those of the topmost superclass.
    Object {
        descriptor: usize,
        fields: Vec<Slot>,
        extras: Vec<Slot>,
    },
}

pub(super) struct Descriptor {
    pub name: Box<str>,
    /// Type codes and names.
    pub fields: Vec<(u8, Box<str>)>,
    /// Whether the class's own code writes data after its fields.
    pub has_extras: bool,
    pub parent: Option<usize>,
    /// How many superclasses it has.
    pub ancestors: usize,
}

/// A value within a [`Graph`].
#[derive(Clone, Copy)]
pub struct Item<'a> {
    graph: &'a Graph,
    slot: Slot,
}

impl Graph {
    pub fn root(&self) -> Item<'_> {
        Item { graph: self, slot: self.root }
    }

    pub(super) fn descriptor(&self, index: usize) -> Option<&Descriptor> {
        match self.nodes.get(index)? {
            Node::Descriptor(descriptor) => Some(descriptor),
            _ => None,
        }
    }

    /// A class and its superclasses, upwards.
    pub(super) fn lineage(&self, index: usize) -> impl Iterator<Item = (usize, &Descriptor)> {
        let at = |index| Some((index, self.descriptor(index)?));
        std::iter::successors(at(index), move |(_, class)| at(class.parent?))
    }
}

impl<'a> Item<'a> {
    pub fn is_null(self) -> bool {
        matches!(self.slot, Slot::Null)
    }

    /// A primitive, boxed or not.
    pub fn primitive(self) -> Option<Primitive> {
        let is_box = self.class().is_some_and(|class| class.starts_with("java.lang."));
        match if is_box { self.field("value")?.slot } else { self.slot } {
            Slot::Primitive(primitive) => Some(primitive),
            _ => None,
        }
    }

    pub fn text(self) -> Option<&'a str> {
        match self.node()? {
            Node::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn bytes(self) -> Option<&'a [u8]> {
        match self.node()? {
            Node::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The class of an object, an enum constant or an array other than `byte[]`.
    pub fn class(self) -> Option<&'a str> {
        match self.node()? {
            Node::Object { descriptor, .. }
            | Node::Enum { descriptor, .. }
            | Node::Array { descriptor, .. } => Some(&self.graph.descriptor(*descriptor)?.name),
            _ => None,
        }
    }

    /// The class that a `java.lang.Class` stands for.
    pub fn class_literal(self) -> Option<&'a str> {
        match self.node()? {
            Node::Class { descriptor } => Some(&self.graph.descriptor(*descriptor)?.name),
            _ => None,
        }
    }

    pub fn enum_constant(self) -> Option<&'a str> {
        match self.node()? {
            Node::Enum { constant, .. } => self.at(Slot::Node(*constant)).text(),
            _ => None,
        }
    }

    /// A field, by the name that it has in the source. A subclass's hides a superclass's.
    pub fn field(self, name: &str) -> Option<Self> {
        let Node::Object { descriptor, fields, .. } = self.node()? else { return None };
        let declared = self.graph.lineage(*descriptor).flat_map(|(_, c)| c.fields.iter().rev());
        let mut pairs = declared.zip(fields.iter().rev());
        pairs.find(|((_, field), _)| is_named(field, name)).map(|(_, slot)| self.at(*slot))
    }

    /// The elements of an array other than `byte[]`.
    pub fn elements(self) -> Option<impl Iterator<Item = Self>> {
        let Node::Array { elements, .. } = self.node()? else { return None };
        Some(elements.iter().map(move |slot| self.at(*slot)))
    }

    /// The objects that this one's own `writeObject` wrote. Primitive data is not kept.
    pub fn extras(self) -> impl Iterator<Item = Self> {
        let extras = match self.node() {
            Some(Node::Object { extras, .. }) => extras.as_slice(),
            _ => &[],
        };
        extras.iter().map(move |slot| self.at(*slot))
    }

    fn at(self, slot: Slot) -> Self {
        Self { slot, ..self }
    }

    fn node(self) -> Option<&'a Node> {
        match self.slot {
            Slot::Node(index) => self.graph.nodes.get(index),
            _ => None,
        }
    }
}

/// Scala's compiler renames a private field that inner classes use to `its$Class$$name`.
pub(super) fn is_named(field: &str, name: &str) -> bool {
    field.strip_suffix(name).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with("$$"))
}

/// Names the kind alone: the content may be a secret.
impl fmt::Display for Item<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.slot, self.node()) {
            (Slot::Null, _) => "null",
            (Slot::Primitive(_), _) => "a primitive",
            (_, Some(Node::Text(_))) => "a string",
            (_, Some(Node::Bytes(_))) => "a byte array",
            _ => return write!(f, "{}", self.class().unwrap_or("a class").escape_debug()),
        })
    }
}
