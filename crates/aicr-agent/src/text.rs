//! Makes text fit to show: short enough, on one line, and with nothing hidden in it.

use aicr_secrets::mask_lines;

/// The start of `text`, in whole characters.
pub(crate) fn clip(text: &str, max_bytes: usize) -> &str {
    text.split_at(text.floor_char_boundary(max_bytes)).0
}

/// The start of `text`, in whole lines unless the first one is too long.
pub(crate) fn whole_lines(text: &str, max_bytes: usize) -> &str {
    let start = clip(text, max_bytes);
    match start.rsplit_once('\n') {
        Some((lines, _)) if start.len() < text.len() => lines,
        _ => start,
    }
}

/// A commit message in about `max_bytes`. It keeps its last lines, where `Closes` and
/// `Signed-off-by` are.
pub(crate) fn start_and_end(message: &str, max_bytes: usize) -> String {
    if message.len() <= max_bytes {
        return message.to_owned();
    }
    let start = whole_lines(message, max_bytes * 2 / 3);
    let end_at = message.ceil_char_boundary(message.len() - max_bytes / 3);
    let end = message.split_at(end_at).1;
    let end = end.split_once('\n').map_or(end, |(_, lines)| lines);
    format!("{start}\n[…]\n{end}")
}

/// Adds each line of `text`, behind `prefix`.
pub(crate) fn push_lines(out: &mut String, prefix: &str, text: &str) {
    for line in text.trim().lines() {
        push_line(out, prefix, line);
    }
}

/// Adds `text` as one line, with what could end it early, or hide in it, spelt out.
pub(crate) fn push_line(out: &mut String, prefix: &str, text: &str) {
    out.push_str(prefix);
    if text.contains(is_hidden) {
        out.extend(text.chars().map(spelt_out))
    } else {
        out.push_str(text)
    }
    out.push('\n');
}

fn is_hidden(c: char) -> bool {
    let is_separator_or_direction = matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let is_tag = matches!(c, '\u{E0000}'..='\u{E007F}');
    (c.is_control() && c != '\t') || is_separator_or_direction || is_tag
}

pub(crate) fn spelt_out(c: char) -> String {
    if is_hidden(c) {
        c.escape_unicode().to_string()
    } else {
        c.to_string()
    }
}

/// As a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Free text with its credentials masked, in at most `max_bytes`.
pub(crate) fn masked_and_clipped(text: &str, max_bytes: usize) -> String {
    let lines: Vec<_> = mask_lines(text.trim().lines()).collect();
    clip(&lines.join("\n"), max_bytes).to_owned()
}
