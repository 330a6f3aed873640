//! Getting text through a NodeManager unchanged.
//!
//! It first replaces `{{`, `}}`, `<LOG_DIR>` and the like, wherever they stand. Then it writes each
//! variable into a script as `export NAME="VALUE"`, and the command as `bash -c "WORDS"`. So every
//! byte that could mean something on the way is written as `\xHH` within bash's `$'...'`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// One word of a command. The script's own shell takes the first backslash, and leaves `\x` alone.
pub(super) fn word(text: &OsStr) -> String {
    match text.to_str().filter(|text| !text.is_empty() && text.bytes().all(is_plain)) {
        Some(plain) => plain.to_owned(),
        None => format!(r"\$'{}'", escaped(text.as_bytes())),
    }
}

/// A variable's value. A plain one stays so, as the NodeManager reads some itself.
pub(super) fn value(text: &str) -> String {
    match escaped(text.as_bytes()) {
        plain if plain == text => plain,
        escaped => format!(r#""$'{escaped}'""#),
    }
}

fn escaped(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte == b' ' || is_plain(byte) {
        true => char::from(byte).to_string(),
        false => format!(r"\x{byte:02x}"),
    };
    bytes.iter().map(escape).collect()
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/._-+=@:,%".contains(&byte)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn every_byte_passes_both_shells_and_nothing_is_left_for_yarn_to_expand() {
        let every_byte: Vec<u8> = (1..=255).collect();
        let texts: [&[u8]; 5] = [&every_byte, b"", b"{{HOME}}<LOG_DIR>", b"a  b", b"\tab\\"];
        let variable = "\"$(id)\" `id` \\ '{{A}}' é\n";
        let words = texts.map(|text| word(OsStr::from_bytes(text))).join(" ");
        let script = format!(
            "export V=\"{}\"\nexec bash -c \"printf '%s\\0' \\\"\\$V\\\" {words}\"",
            value(variable)
        );
        assert!(script.is_ascii() && !script.contains(['{', '}', '<']));
        let printed = Command::new("bash").args(["-c", &script]).output().unwrap().stdout;
        let expected = [variable.as_bytes()].into_iter().chain(texts).flat_map(|it| [it, b"\0"]);
        assert_eq!(printed, Vec::from_iter(expected).concat());
    }
}
