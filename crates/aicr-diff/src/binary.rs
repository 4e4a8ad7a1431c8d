//! Tells source from binaries. Git goes by one NUL byte, which anyone can put in a script.

/// Files that are run or compiled whatever else they hold.
const SOURCE_EXTENSIONS: &[&str] = &[
    "bash", "bat", "c", "cc", "cjs", "cmd", "cpp", "cs", "go", "gradle", "groovy", "h", "html",
    "java", "js", "jsx", "kt", "lua", "mjs", "php", "pl", "ps1", "py", "rb", "rs", "sh", "sql",
    "swift", "tf", "ts", "tsx", "yaml", "yml", "zsh",
];

/// Whether a file that git calls binary should be read all the same, given its first bytes.
pub fn looks_like_text(path: &str, start: &[u8]) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_source = SOURCE_EXTENSIONS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(extension));
    let text = encoding_rs::UTF_8.decode(start).0;
    let odd = text
        .chars()
        .filter(|c| *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace()));
    let mostly_printable = !start.is_empty() && odd.count() <= 1.max(start.len() / 50);
    is_source || text.starts_with("#!") || (mostly_printable && !text.starts_with("%PDF"))
}
