//! What a line is inside of, such as a function, told by indentation alone.

/// Far deeper than code is nested.
const MAX_DEPTH: usize = 32;

pub(crate) struct Outline {
    lines: Vec<OutlineLine>,
}

struct OutlineLine {
    text: String,
    /// The index of the nearest heading above that is indented less.
    parent: Option<usize>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut lines = vec![];
        // The indentation and index of each heading whose block may not have ended.
        let mut open: Vec<(usize, usize)> = vec![];
        for (index, line) in text.lines().enumerate() {
            let text = line.trim();
            let indentation = line.len() - line.trim_start().len();
            // A bracket, as after a long signature, belongs to the heading before it.
            let is_heading = !text.is_empty() && !text.starts_with(['{', '}', ')', ']']);
            if is_heading {
                open.truncate(open.partition_point(|(outer, _)| *outer < indentation));
            }
            lines.push(OutlineLine {
                text: text.to_owned(),
                parent: open.last().map(|(_, index)| *index),
            });
            if is_heading {
                open.push((indentation, index));
            }
        }
        Self { lines }
    }

    /// From the innermost on. Lines count from 1.
    pub fn headings_of(&self, line: u32) -> Vec<&str> {
        let own = self.lines.get((line as usize).saturating_sub(1));
        let chain = std::iter::successors(own, |line| self.lines.get(line.parent?));
        let headings = chain.skip(1).take(MAX_DEPTH);
        headings.map(|line| line.text.as_str()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_inside_each_block_that_has_not_ended() {
        let outline = Outline::of(
            "impl A {\n  fn first() {\n    one\n  }\n\n  fn second(\n    x,\n  ) -> B\n  {\n    two\n",
        );
        assert_eq!(outline.headings_of(3), ["fn first() {", "impl A {"]);
        assert_eq!(outline.headings_of(10), ["fn second(", "impl A {"]);
        assert!(outline.headings_of(1).is_empty());
    }
}
