//! File names as patches spell them.

/// The name on a `---`, `+++` or `rename` line, without quotes or timestamp. `None` for `/dev/null`.
pub(crate) fn name(field: &str) -> Option<String> {
    let name = match unquote(field) {
        Some((name, _)) => name,
        None => field.split('\t').next()?.to_owned(),
    };
    (name != "/dev/null").then_some(name)
}

/// The two names on a `diff --git` line of a file that keeps its name.
pub(crate) fn git_names(line: &str) -> Option<(String, String)> {
    if let Some((old, rest)) = unquote(line) {
        return Some((old, name(rest.trim_start())?));
    }
    split_pair(line, " ")
}

/// The two names in `Binary files OLD and NEW differ`.
pub(crate) fn binary_names(pair: &str) -> Option<(String, String)> {
    split_pair(pair, " and ").or_else(|| {
        let (old, new) = pair.split_once(" and ")?;
        Some((old.to_owned(), new.to_owned()))
    })
}

/// Names may hold the `separator`, but the two are the same apart from their prefixes.
fn split_pair(pair: &str, separator: &str) -> Option<(String, String)> {
    for (at, _) in pair.match_indices(separator) {
        let old = pair.get(..at)?;
        let new = pair.get(at + separator.len()..)?;
        if common_path(old, new).is_some() {
            return Some((old.to_owned(), new.to_owned()));
        }
    }
    None
}

/// The path in the repository, whether the patch was made with `a/` and `b/`, other prefixes or none.
pub(crate) fn path(old: Option<&str>, new: Option<&str>) -> Option<String> {
    let path = old
        .zip(new)
        .and_then(|(old, new)| common_path(old, new))
        .or_else(|| match new {
            Some(new) => Some(new.strip_prefix("b/").unwrap_or(new)),
            None => old.map(|old| old.strip_prefix("a/").unwrap_or(old)),
        })?;
    Some(path.trim_start_matches("./").to_owned()).filter(|path| !path.is_empty())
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
    let (mut rest, mut bytes) = (field.strip_prefix('"')?, vec![]);
    loop {
        let (plain, special) = rest.split_at(rest.find(['"', '\\'])?);
        bytes.extend(plain.bytes());
        let Some(escape) = special.strip_prefix('\\') else {
            let chunks = bytes
                .utf8_chunks()
                .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()));
            return Some((chunks.collect(), special.get(1..)?));
        };
        let (byte, length) = match escape.bytes().next()? {
            b'0'..=b'3' => (u8::from_str_radix(escape.get(..3)?, 8).ok()?, 3),
            letter => (
                *b"\x07\x08\t\n\x0b\x0c\r\"\\"
                    .get(b"abtnvfr\"\\".iter().position(|c| *c == letter)?)?,
                1,
            ),
        };
        bytes.push(byte);
        rest = escape.get(length..)?;
    }
}
