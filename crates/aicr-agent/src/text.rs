//! Makes text fit to show: short enough, on one line, and with nothing hidden in it.

use aicr_secrets::mask_lines;

pub(crate) fn clip(text: &str, max_bytes: usize) -> &str {
    text.split_at(text.floor_char_boundary(max_bytes)).0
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
    (c.is_control() && c != '\t')
        || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{E0000}'..='\u{E007F}')
}

pub(crate) fn spelt_out(c: char) -> String {
    if is_hidden(c) {
        c.escape_unicode().to_string()
    } else {
        c.to_string()
    }
}

pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Free text with its credentials masked, in at most `max_bytes`.
pub(crate) fn masked_and_clipped(text: &str, max_bytes: usize) -> String {
    let lines: Vec<_> = mask_lines(text.trim().lines()).collect();
    clip(&lines.join("\n"), max_bytes).to_owned()
}
