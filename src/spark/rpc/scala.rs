//! Scala's values and collections, in the forms that 2.12 and 2.13 serialize them.

use std::cell::Cell;

use super::classes::MODULE_PROXY;
use crate::java::{self, DataError, Graph, Item, Primitive, ReadError};

/// Back references let a small message use one large collection many times, or itself. This
/// limits a message with each use counted: `VISIT_BYTES` for a value, and a string's length.
pub const MAX_EXPANDED_BYTES: usize = 64 << 20;
const VISIT_BYTES: usize = 32;

/// In Scala 2.12 these write their content in place of their fields.
const FIELDLESS: [&str; 2] =
    ["scala.collection.mutable.ListBuffer", "scala.collection.immutable.TreeMap"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MessageError {
    #[error("bad envelope: {0}")]
    Envelope(#[from] DataError),
    #[error("bad Java stream: {0}")]
    Stream(#[from] ReadError),
    #[error("expected {expected}, found {found}")]
    Unexpected { expected: &'static str, found: String },
    #[error("{class} has no field {field}")]
    NoField { class: String, field: &'static str },
    #[error("it expands to more than {MAX_EXPANDED_BYTES} bytes")]
    TooLarge,
}

type Result<T> = std::result::Result<T, MessageError>;

/// A Java stream from the driver.
pub struct Message {
    graph: Graph,
    spent: Cell<usize>,
}

/// A value within a [`Message`].
#[derive(Clone, Copy)]
pub struct Scala<'a> {
    item: Item<'a>,
    spent: &'a Cell<usize>,
}

impl Message {
    pub fn read(stream: &[u8]) -> Result<Self> {
        Ok(Self { graph: java::read(stream, &FIELDLESS)?, spent: Cell::new(0) })
    }

    pub fn root(&self) -> Scala<'_> {
        Scala { item: self.graph.root(), spent: &self.spent }
    }
}

impl<'a> Scala<'a> {
    /// The class's name, also of a singleton that 2.13 sends by proxy. Empty for a non-object.
    pub fn class(self) -> &'a str {
        match self.item.class() {
            Some(MODULE_PROXY) => self.item.field("moduleClass").and_then(Item::class_literal),
            class => class,
        }
        .unwrap_or_default()
    }

    pub fn is_null(self) -> bool {
        self.item.is_null()
    }

    pub fn field(self, field: &'static str) -> Result<Self> {
        let missing = || MessageError::NoField { class: self.item.to_string(), field };
        self.visit(self.item.field(field).ok_or_else(missing)?)
    }

    pub fn text(self) -> Result<&'a str> {
        let text = self.item.text().ok_or_else(|| self.unexpected("a string"))?;
        self.spend(text.len())?;
        Ok(text)
    }

    pub fn bytes(self) -> Result<&'a [u8]> {
        self.item.bytes().ok_or_else(|| self.unexpected("a byte array"))
    }

    pub fn bool(self) -> Result<bool> {
        match self.item.primitive() {
            Some(Primitive::Bool(value)) => Ok(value),
            _ => Err(self.unexpected("a boolean")),
        }
    }

    /// An `Int` or a `Long` that fits a `T`.
    pub fn integer<T: TryFrom<i64>>(self) -> Result<T> {
        let value = match self.item.primitive() {
            Some(Primitive::Int(value)) => value.into(),
            Some(Primitive::Long(value)) => value,
            _ => return Err(self.unexpected("an integer")),
        };
        let found = || value.to_string();
        T::try_from(value)
            .map_err(|_| MessageError::Unexpected { expected: "a number in range", found: found() })
    }

    pub fn double(self) -> Result<f64> {
        match self.item.primitive() {
            Some(Primitive::Double(value)) => Ok(value),
            _ => Err(self.unexpected("a double")),
        }
    }

    pub fn option(self) -> Result<Option<Self>> {
        match self.class() {
            "scala.None$" => Ok(None),
            "scala.Some" => self.field("value").map(Some),
            _ => Err(self.unexpected("an Option")),
        }
    }

    /// The elements of a sequence or a set.
    pub fn elements(self) -> Result<Vec<Self>> {
        match self.collection() {
            "immutable.Nil$" | "immutable.Set$EmptySet$" | "immutable.Stream$Empty$" => {
                Ok(Vec::new())
            }
            "immutable.Set$Set1" | "immutable.Set$Set2" | "immutable.Set$Set3"
            | "immutable.Set$Set4" => self.present(&["elem1", "elem2", "elem3", "elem4"]),
            "generic.DefaultSerializationProxy"
            | "immutable.HashSet$SerializationProxy"
            | "immutable.List$SerializationProxy"
            | "immutable.LazyList$SerializationProxy"
            | "immutable.Stream$SerializationProxy"
            | "mutable.ListBuffer" => self.written(),
            "immutable.ArraySeq$ofRef" => self.field("unsafeArray")?.array(),
            "mutable.WrappedArray$ofRef" | "mutable.ArraySeq" => self.field("array")?.array(),
            "mutable.ArrayBuffer" => {
                let mut slots = self.field("array")?.array()?;
                slots.truncate(self.field("size0")?.integer()?);
                Ok(slots)
            }
            "immutable.Vector" => self.vector(),
            "immutable.Stream$Cons" => {
                self.chain("hd", "tlVal", |cell| Ok(cell.collection() == "immutable.Stream$Empty$"))
            }
            "mutable.Queue" | "mutable.MutableList" => {
                self.field("first0")?
                    .chain("elem", "next", |cell| Ok(cell.field("elem")?.is_null()))
            }
            "immutable.Queue" => {
                let (front, back) = (self.field("out")?.written()?, self.field("in")?.written()?);
                Ok(front.into_iter().chain(back.into_iter().rev()).collect())
            }
            _ => Err(self.unexpected("a sequence or a set")),
        }
    }

    /// The keys and values of a map.
    pub fn entries(mut self) -> Result<Vec<(Self, Self)>> {
        while self.collection() == "immutable.Map$WithDefault" {
            self = self.field("underlying")?;
        }
        let pairs = |flat: &[Self]| flat.as_chunks().0.iter().map(|&[k, v]| (k, v)).collect();
        match self.collection() {
            "immutable.Map$EmptyMap$" | "immutable.ListMap$EmptyListMap$" => Ok(Vec::new()),
            "immutable.Map$Map1" | "immutable.Map$Map2" | "immutable.Map$Map3"
            | "immutable.Map$Map4" => Ok(pairs(&self.present(SMALL_MAP_FIELDS.as_flattened())?)),
            "immutable.HashMap$SerializationProxy" => Ok(pairs(&self.written()?)),
            "immutable.TreeMap" => self.tree_map(),
            "immutable.ListMap$Node" => {
                let is_end = |cell: Self| Ok(cell.collection() != "immutable.ListMap$Node");
                let keys = self.chain("key", "$outer", is_end)?;
                Ok(keys.into_iter().zip(self.chain("value", "$outer", is_end)?).collect())
            }
            "generic.DefaultSerializationProxy" => self
                .written()?
                .into_iter()
                .map(|pair| Ok((pair.field("_1")?, pair.field("_2")?)))
                .collect(),
            _ => Err(self.unexpected("a map")),
        }
    }

    pub fn unexpected(self, expected: &'static str) -> MessageError {
        MessageError::Unexpected { expected, found: format!("{:.200}", self.item.to_string()) }
    }

    fn collection(self) -> &'a str {
        self.class().strip_prefix("scala.collection.").unwrap_or_default()
    }

    fn present(self, fields: &[&str]) -> Result<Vec<Self>> {
        self.visit_all(fields.iter().filter_map(|name| self.item.field(name)))
    }

    /// The objects that a `writeObject` method wrote, up to its end mark if it uses one.
    fn written(self) -> Result<Vec<Self>> {
        let is_end = |item| Self { item, ..self }.class().ends_with("SerializeEnd$");
        self.visit_all(self.item.extras().take_while(|&item| !is_end(item)))
    }

    fn array(self) -> Result<Vec<Self>> {
        self.visit_all(self.item.elements().ok_or_else(|| self.unexpected("an array"))?)
    }

    fn chain(
        mut self,
        head: &'static str,
        tail: &'static str,
        is_end: impl Fn(Self) -> Result<bool>,
    ) -> Result<Vec<Self>> {
        let mut elements = Vec::new();
        while !is_end(self)? {
            elements.push(self.field(head)?);
            self = self.field(tail)?;
        }
        Ok(elements)
    }

    /// A 2.12 vector is a tree of arrays. The driver filters what it sends, so the tree is whole.
    fn vector(self) -> Result<Vec<Self>> {
        const LEVELS: [&str; 6] =
            ["display0", "display1", "display2", "display3", "display4", "display5"];
        let depth: usize = self.field("depth")?.integer()?;
        let mut level =
            self.present(LEVELS.get(depth.wrapping_sub(1)..depth).unwrap_or_default())?;
        for _ in 0..depth.min(LEVELS.len()) {
            let mut below = Vec::new();
            for branch in level {
                below.extend(branch.array()?.into_iter().filter(|slot| !slot.is_null()));
            }
            level = below;
        }
        if level.len() != self.field("endIndex")?.integer::<usize>()? {
            return Err(self.unexpected("a vector that has not been sliced or extended"));
        }
        Ok(level)
    }

    /// A 2.12 `TreeMap` writes its ordering, and then a binary tree.
    fn tree_map(self) -> Result<Vec<(Self, Self)>> {
        let mut trees = self.visit_all(self.item.extras().skip(1))?;
        let mut entries = Vec::new();
        while let Some(tree) = trees.pop() {
            if !tree.is_null() {
                entries.push((tree.field("key")?, tree.field("value")?));
                trees.extend([tree.field("left")?, tree.field("right")?]);
            }
        }
        Ok(entries)
    }

    fn visit_all(self, items: impl Iterator<Item = Item<'a>>) -> Result<Vec<Self>> {
        items.map(|item| self.visit(item)).collect()
    }

    fn visit(self, item: Item<'a>) -> Result<Self> {
        self.spend(VISIT_BYTES)?;
        Ok(Self { item, ..self })
    }

    fn spend(self, bytes: usize) -> Result<()> {
        self.spent.set(self.spent.get() + bytes);
        if self.spent.get() > MAX_EXPANDED_BYTES { Err(MessageError::TooLarge) } else { Ok(()) }
    }
}

/// The fields of `Map1` to `Map4`.
pub const SMALL_MAP_FIELDS: [[&str; 2]; 4] =
    [["key1", "value1"], ["key2", "value2"], ["key3", "value3"], ["key4", "value4"]];
