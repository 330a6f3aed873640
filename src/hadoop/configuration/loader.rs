//! From a settings file and its includes to a list of properties.
//!
//! Like Hadoop, this goes by local names alone and finds `<property>` at any depth.

use std::path::{Path, PathBuf};

use roxmltree::Node;

use super::ConfigError;
use super::document::{Reader, local_path};

const MAX_INCLUDE_DEPTH: usize = 16;

pub struct Property {
    pub name: String,
    /// Absent for an empty `<value>`, which leaves an earlier value in place.
    pub value: Option<String>,
    pub is_final: bool,
}

pub struct Loader<'a> {
    class_path_directories: &'a [PathBuf],
    reader: Reader,
}

impl<'a> Loader<'a> {
    pub fn new(class_path_directories: &'a [PathBuf]) -> Self {
        Self { class_path_directories, reader: Reader::default() }
    }

    /// The properties of the first file of this name on the class path, if there is one.
    pub fn resource(self, name: &str) -> Result<Vec<Property>, ConfigError> {
        let mut properties = Vec::new();
        if let Some(path) = find(self.class_path_directories, Path::new(name)) {
            self.load(&path, 0, &mut properties)?;
        }
        Ok(properties)
    }

    fn load(&self, path: &Path, depth: usize, into: &mut Vec<Property>) -> Result<(), ConfigError> {
        self.reader.with_document(path, |document| {
            let mut unvisited = vec![document.root_element()];
            while let Some(node) = unvisited.pop() {
                let refuse = |problem| ConfigError::File {
                    path: path.to_owned(),
                    line: document.text_pos_at(node.range().start).row as usize,
                    problem,
                };
                match (node.tag_name().name(), node.attribute("href")) {
                    ("property", _) => into.extend(property(node)),
                    ("include", Some(_)) if depth == MAX_INCLUDE_DEPTH => {
                        return Err(refuse(format!(
                            "includes are nested more than {MAX_INCLUDE_DEPTH} deep, or in a cycle"
                        )));
                    }
                    ("include", Some(href)) => {
                        let file = local_path(href).map_err(refuse)?;
                        // After the class path comes the working directory, at any depth.
                        let here = PathBuf::new();
                        let directories = self.class_path_directories.iter().chain([&here]);
                        match (find(directories, &file), child(node, "fallback")) {
                            (Some(file), _) => self.load(&file, depth + 1, into)?,
                            (None, Some(fallback)) => unvisited.push(fallback),
                            (None, None) => {
                                return Err(refuse(format!(
                                    "the included file {href:?} is missing and has no fallback"
                                )));
                            }
                        }
                    }
                    _ => unvisited.extend(node.children().filter(Node::is_element).rev()),
                }
            }
            Ok(())
        })
    }
}

fn find<'a>(directories: impl IntoIterator<Item = &'a PathBuf>, file: &Path) -> Option<PathBuf> {
    directories.into_iter().map(|directory| directory.join(file)).find(|path| path.is_file())
}

fn property(node: Node) -> Option<Property> {
    // The last element of that name with any text counts, and failing that the attribute.
    let field = |name| {
        let elements = node.children().filter(|child| child.tag_name().name() == name);
        let text = elements.map(text).rfind(|text| !text.is_empty());
        text.or_else(|| node.attribute(name).map(str::to_owned))
    };
    Some(Property {
        name: field("name")?,
        value: field("value"),
        is_final: field("final").is_some_and(|flag| flag == "true"),
    })
}

fn child<'a, 'input>(node: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    node.children().find(|child| child.tag_name().name() == name)
}

/// All of an element's text: a comment may stand in the middle of a list.
fn text(element: Node) -> String {
    element.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
}
