//! File names as patches spell them.

/// A file's names before and after the change, with their prefixes.
pub(crate) struct NamePair {
    pub old: String,
    pub new: String,
}

/// The name on a `---`, `+++` or `rename` line, without quotes or timestamp. `None` for
/// `/dev/null`.
pub(crate) fn name(field: &str) -> Option<String> {
    let name = match unquote(field) {
        Some((name, _)) => name,
        None => field.split('\t').next()?.to_owned(),
    };
    (name != "/dev/null").then_some(name)
}

/// The two names on a `diff --git` line of a file that keeps its name.
pub(crate) fn git_names(line: &str) -> Option<NamePair> {
    if let Some((old, rest)) = unquote(line) {
        return Some(NamePair {
            old,
            new: name(rest.trim_start())?,
        });
    }
    split_pair(line, " ")
}

/// The two names in `Binary files OLD and NEW differ`.
pub(crate) fn binary_names(pair: &str) -> Option<NamePair> {
    split_pair(pair, " and ").or_else(|| {
        let (old, new) = pair.split_once(" and ")?;
        Some(NamePair {
            old: old.to_owned(),
            new: new.to_owned(),
        })
    })
}

/// Names may hold the `separator`, but the two are the same apart from their prefixes.
fn split_pair(pair: &str, separator: &str) -> Option<NamePair> {
    for (at, _) in pair.match_indices(separator) {
        let old = pair.get(..at)?;
        let new = pair.get(at + separator.len()..)?;
        if common_path(old, new).is_some() {
            return Some(NamePair {
                old: old.to_owned(),
                new: new.to_owned(),
            });
        }
    }
    None
}

/// The path in the repository, whether the patch was made with `a/` and `b/`, other prefixes or
/// none.
pub(crate) fn path(old: Option<&str>, new: Option<&str>) -> Option<String> {
    let path = match (old, new) {
        (Some(old), Some(new)) if let Some(common) = common_path(old, new) => common,
        (_, Some(new)) => new.strip_prefix("b/").unwrap_or(new),
        (Some(old), None) => old.strip_prefix("a/").unwrap_or(old),
        (None, None) => return None,
    };
    let path = path.trim_start_matches("./");
    if path.is_empty() {
        None
    } else {
        Some(path.to_owned())
    }
}

fn common_path<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    if old == new {
        return Some(new);
    }
    let path = new.split_once('/')?.1;
    (old.split_once('/')?.1 == path).then_some(path)
}

/// Reads a name in git's C-style quotes, and gives what follows it. Bytes that are not UTF-8 stay
/// escaped, so that two names never become one.
fn unquote(field: &str) -> Option<(String, &str)> {
    let mut rest = field.strip_prefix('"')?;
    let mut bytes = vec![];
    loop {
        let (plain, special) = rest.split_at(rest.find(['"', '\\'])?);
        bytes.extend(plain.bytes());
        if let Some(after_quote) = special.strip_prefix('"') {
            return Some((with_invalid_bytes_escaped(&bytes), after_quote));
        }
        let escape = special.strip_prefix('\\')?;
        if escape.starts_with(['0', '1', '2', '3']) {
            bytes.push(u8::from_str_radix(escape.get(..3)?, 8).ok()?);
            rest = escape.get(3..)?;
        } else {
            bytes.push(escaped_byte(escape.bytes().next()?)?);
            rest = escape.get(1..)?;
        }
    }
}

/// What a backslash and this letter stand for.
fn escaped_byte(letter: u8) -> Option<u8> {
    match letter {
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b't' => Some(b'\t'),
        b'n' => Some(b'\n'),
        b'v' => Some(0x0b),
        b'f' => Some(0x0c),
        b'r' => Some(b'\r'),
        b'"' | b'\\' => Some(letter),
        _ => None,
    }
}

fn with_invalid_bytes_escaped(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}
