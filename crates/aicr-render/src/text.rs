//! Makes other people's text safe to show.

/// Invisible, and ends a mention, reference or address for every forge's parser.
const BREAK: char = '\u{200B}';

/// One line of at most `max_bytes`, cut with an ellipsis, with no control character in it.
pub fn one_line(text: &str, max_bytes: usize) -> String {
    let mut line = String::new();
    let words = text.split_whitespace();
    let spaced = words.flat_map(|word| std::iter::once(' ').chain(word.chars()));
    for c in spaced.skip(1) {
        line.push(visible(c));
        if line.len() > max_bytes {
            let room = max_bytes.saturating_sub('…'.len_utf8());
            line.truncate(line.floor_char_boundary(room));
            line.push('…');
            break;
        }
    }
    line
}

/// Replaces what would move a terminal's cursor or reorder the text around it.
pub fn visible(c: char) -> char {
    let reorders = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if reorders || (c.is_control() && c != '\t') {
        char::REPLACEMENT_CHARACTER
    } else {
        c
    }
}

/// Inline Markdown that reads as [`one_line`] of `text`. Only `code spans` keep their meaning.
pub fn prose(text: &str, max_bytes: usize) -> String {
    let line = one_line(text, max_bytes);
    let mut markdown = String::new();
    let mut rest = line.as_str();
    while let Some((before, after)) = rest.split_once('`')
        && let Some((span, after)) = after.split_once('`')
    {
        escape(before, &mut markdown);
        push_code(span, &mut markdown);
        rest = after;
    }
    escape(rest, &mut markdown);
    markdown
}

/// [`one_line`] of `text` as a code span.
pub fn code(text: &str, max_bytes: usize) -> String {
    let mut markdown = String::new();
    push_code(&one_line(text, max_bytes), &mut markdown);
    markdown
}

fn push_code(text: &str, markdown: &mut String) {
    // Tables split on `|`, and Harness Code finds mentions, even between backticks.
    if text.contains(['`', '|', '@']) || markdown.ends_with('`') {
        markdown.push_str("<code>");
        escape(text, markdown);
        markdown.push_str("</code>");
    } else if !text.trim().is_empty() {
        markdown.extend(["`", text, "`"]);
    }
}

fn escape(text: &str, markdown: &mut String) {
    for c in text.chars() {
        let may_open_a_block = markdown
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b' ');
        match c {
            '<' => markdown.push_str("&lt;"),
            '>' => markdown.push_str("&gt;"),
            '&' => markdown.push_str("&amp;"),
            '@' => markdown.extend([c, BREAK]),
            '#' | '!' => markdown.extend(['\\', c, BREAK]),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => markdown.extend(['\\', c]),
            '/' if markdown.is_empty() || markdown.ends_with(':') => markdown.extend([BREAK, c]),
            '.' if ends_in_www(markdown) => markdown.extend([BREAK, c]),
            '-' | '+' | '=' | '.' | ')' if may_open_a_block => markdown.extend(['\\', c]),
            _ => markdown.push(c),
        }
    }
}

/// A forge makes a link of whatever follows `www.`.
fn ends_in_www(text: &str) -> bool {
    let ending = text.as_bytes().last_chunk::<3>();
    ending.is_some_and(|ending| ending.eq_ignore_ascii_case(b"www"))
}

/// A fenced block that `code` cannot close.
pub(crate) fn fenced(info: &str, code: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    let newline = if code.is_empty() { "" } else { "\n" };
    format!("{fence}{info}\n{code}{newline}{fence}")
}

/// Code in a fenced block cannot be escaped, so such code is left out.
pub(crate) fn could_act(code: &str) -> bool {
    let has_mention = code.contains("@[");
    let has_control = code.chars().any(|c| c != '\n' && visible(c) != c);
    has_mention || has_control || has_command(code)
}

/// Whether a line starts like `/merge`, which a forge or a bot may obey.
pub fn has_command(text: &str) -> bool {
    text.lines().any(|line| {
        let name = line.trim_start().strip_prefix('/');
        name.is_some_and(|name| name.starts_with(char::is_alphabetic))
    })
}

/// As in `a, b and 3 more`.
pub(crate) fn first_few(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = items.len().saturating_sub(most);
    let list = items.take(most).collect::<Vec<_>>().join(", ");
    if rest == 0 {
        list
    } else {
        format!("{list} and {rest} more")
    }
}

/// As many whole `lines` as fit in `room` bytes, then a line that counts the rest.
pub(crate) fn fit(
    lines: impl ExactSizeIterator<Item = String>,
    room: usize,
    more: fn(usize) -> String,
) -> String {
    let total = lines.len();
    let room = room.saturating_sub(more(total).len() + 1);
    let mut text = String::new();
    for (shown, line) in lines.enumerate() {
        if text.len() + line.len() + 1 > room {
            return text + &more(total - shown) + "\n";
        }
        text.extend([line.as_str(), "\n"]);
    }
    text
}

/// A folded list of as many `items` as fit in `room` bytes.
pub(crate) fn details(label: &str, items: Vec<String>, room: usize) -> String {
    if items.is_empty() {
        return String::new();
    }
    let opening = format!("<details><summary>{label}</summary>\n\n");
    let closing = "\n</details>\n\n";
    let room = room.saturating_sub(opening.len() + closing.len());
    let more = |rest| format!("- *…and {rest} more, cut to fit*");
    format!("{opening}{}{closing}", fit(items.into_iter(), room, more))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folded_list_counts_its_own_tags() {
        for room in 90..200 {
            let list = super::details("x", vec!["-".into(); 100], room);
            assert!(list.len() <= room, "over {room} bytes: {list}");
        }
    }

    #[test]
    fn lines_fit_to_the_byte_with_room_for_the_count() {
        let fit = |room| {
            let lines = ["aaa", "bbb"].map(String::from);
            super::fit(lines.into_iter(), room, |rest| format!("+{rest}"))
        };
        assert_eq!(fit(6), "+2\n");
        assert_eq!(fit(7), "aaa\n+1\n");
        assert_eq!(fit(10), "aaa\n+1\n");
        assert_eq!(fit(11), "aaa\nbbb\n");
    }
}
