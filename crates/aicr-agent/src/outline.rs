//! Finds definitions in source of any language, by keywords and indentation.
//!
//! This only chooses what is shown beside a change, so a wrong guess costs a look-up and no more.
//! Git's own function context is not used: it takes a whole class for a function in many languages,
//! and has no bound.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::expression::constant;

/// `def name`, `pub(crate) async fn name`, `func (s *Server) name`, or `const name = () =>`.
static BY_KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    constant(concat!(
        r#"(?-u)^\s*(?:[a-z()"C]+ +)*(?:(?:def|fn|func|fun|function\*?|sub) +"#,
        r"(?:\([ -(*-~]*\) *|\w+\.)?([\w$]+)",
        r"|(?:const|let|var) +([\w$]+) *= *(?:async *)?(?:function|\([ -~]*=> *\{))",
    ))
});
/// `static int name(int a,` or `name(a) {`, as in C, Java and JavaScript's methods.
static BY_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    constant(concat!(
        r"(?-u)^(?:\s*(?:[\w@][\w:.<>,?\[\]]*[ *&]+)+|)(?:\w+::)?([\w$#]+)(?:<\w*>)? *\([ -:<-~]*$",
        r"|^\s+([\w$#]+)\([\w ,.=:{}]*\)[\w :<>|\[\]]*\{$",
    ))
});
/// A type, a macro or a constant.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    constant(concat!(
        r"(?-u)^\s*(?:[a-z()]+ +)*(?:class|struct|enum|trait|interface|type|union|module|record",
        r"|macro_rules!|# *define) +(\w+) *(?:$|[({<:=\[\\]|\b[\w\x22'-])",
        r"|^\t(\w+) +(?:struct|interface) *\{",
        r"|^(?:[a-z()]+ +)*([\w$]+) *(?::[ -<>-~]+)?=(?: |$)",
    ))
});
/// Words that start a statement which may look like a signature.
const STATEMENTS: &str = "and assert await case catch defer do elif else except for go if in \
    match new not or pub raise return switch synchronized throw try when while with yield";

/// The name of what `line` starts to define.
pub(crate) fn defined_name(line: &str) -> Option<&str> {
    function_name(line).or_else(|| first_group(&DECLARATION, line))
}

pub(crate) fn function_name(line: &str) -> Option<&str> {
    first_group(&BY_KEYWORD, line).or_else(|| {
        let mut words = line.trim_start().split(|c: char| !is_name_char(c));
        let first_word = words.next()?;
        let is_statement = STATEMENTS.split(' ').any(|word| word == first_word);
        first_group(&BY_SHAPE, line.trim_end()).filter(|_| !is_statement)
    })
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn first_group<'t>(expression: &Regex, line: &'t str) -> Option<&'t str> {
    const MAX_LINE_BYTES: usize = 400;
    if line.len() > MAX_LINE_BYTES {
        return None;
    }
    let groups = expression.captures(line)?;
    Some(groups.iter().skip(1).flatten().next()?.as_str())
}

/// The indexes of the innermost function that holds the line at `index`.
pub(crate) fn function_around(lines: &[impl AsRef<str>], index: usize) -> Option<Range<usize>> {
    const MAX_LINES_UP: usize = 1_000;
    // Only a line that is indented less than this can hold those seen so far.
    let mut depth_limit = usize::MAX;
    for (start, line) in lines
        .get(..=index)?
        .iter()
        .enumerate()
        .rev()
        .take(MAX_LINES_UP)
    {
        let line = line.as_ref();
        let Some(depth) = depth_of(line).filter(|depth| *depth < depth_limit) else {
            continue;
        };
        if function_name(line).is_some() {
            let block = block_at(lines, start);
            if block.contains(&index) && block.len() > 1 {
                return Some(block);
            }
        }
        // A `)` or `{` belongs to a heading at its own depth, so that depth stays open.
        depth_limit = depth + usize::from(continues_a_heading(line));
        if depth_limit == 0 {
            break;
        }
    }
    None
}

/// The indexes of the line at `start` and of all that belongs under it.
pub(crate) fn block_at(lines: &[impl AsRef<str>], start: usize) -> Range<usize> {
    let own_depth = lines
        .get(start)
        .map_or(0, |line| indentation(line.as_ref()));
    let mut end = start + 1;
    let mut is_in_string = false;
    for (index, line) in lines.iter().enumerate().skip(start + 1) {
        let line = line.as_ref();
        let starts_in_string = is_in_string;
        is_in_string ^= opens_or_closes_a_string(line);
        let depth = match depth_of(line) {
            _ if starts_in_string => usize::MAX,
            Some(depth) => depth,
            None => continue,
        };
        if depth < own_depth || (depth == own_depth && !continues_a_heading(line)) {
            break;
        }
        end = index + 1;
    }
    start..end
}

/// The index of the first decorator, annotation or attribute of the definition at `start`.
pub(crate) fn start_with_decorators(lines: &[impl AsRef<str>], start: usize) -> usize {
    let is_decorator = |line: &str| line.starts_with('@') || line.starts_with("#[");
    let above = lines.iter().take(start).rev();
    start
        - above
            .take_while(|line| is_decorator(line.as_ref().trim_start()))
            .count()
}

/// Of those that can span lines, whose indentation is their own.
fn opens_or_closes_a_string(line: &str) -> bool {
    let is_comment = line.trim_start().starts_with(['/', '#', '*']);
    let quotes = line.matches("\"\"\"").count() + line.matches('`').count();
    !is_comment && quotes % 2 == 1
}

/// Whether the line goes with an earlier one that is indented as far.
fn continues_a_heading(line: &str) -> bool {
    let line = line.trim();
    let first_word = line.split(' ').next().unwrap_or_default();
    line.starts_with(['{', '}', ')', ']', '>'])
        || matches!(first_word, "where" | "end" | "rescue" | "ensure")
}

/// `None` for a line whose indentation says nothing: an empty one, a comment, a directive or a label.
fn depth_of(line: &str) -> Option<usize> {
    let text = line.trim();
    let is_label = text
        .strip_suffix(':')
        .is_some_and(|name| name.chars().all(is_name_char) && indentation(line) == 0);
    let is_comment = text.starts_with("//") || text.starts_with("# ");
    let says_nothing = text.is_empty() || line.starts_with('#') || is_comment || is_label;
    (!says_nothing).then(|| indentation(line))
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_known_in_many_languages() {
        for line in [
            "    async def pay(self, amount):",
            "pub(crate) async fn pay<T>(",
            "func (s *Server) pay(amount int) error {",
            "export const pay = async (amount) => {",
            "static CURLcode *pay(struct Order *order,",
            "pay(order, amount)",
            "    public Map<String, Long> pay(Order order) throws IOException {",
            "  pay(amount) {",
            "  async pay<T>(amount: T) {",
            "fun Order.pay(amount: Int) {",
            "class pay(Base):",
            "typedef struct pay {",
            "#define pay 3",
            "pub(crate) enum pay {",
            "\tpay struct {",
            "pub const pay: usize = 3;",
        ] {
            assert_eq!(defined_name(line), Some("pay"), "in {line:?}");
        }
    }

    #[test]
    fn a_use_is_no_definition() {
        for line in [
            "    pay(order)",
            "    return pay(order,",
            "    if (pay(order)) {",
            "    total = pay(order)",
            "int pay(int amount);",
            "    struct pay *next;",
            "    // fn pay()",
        ] {
            assert_eq!(defined_name(line), None, "in {line:?}");
        }
    }

    fn around_the_mark(source: &str) -> Option<Range<usize>> {
        let lines: Vec<&str> = source.lines().collect();
        let mark = lines.iter().position(|line| line.contains("MARK")).unwrap();
        function_around(&lines, mark)
    }

    #[test]
    fn the_function_around_a_line_is_the_method_and_not_its_class() {
        let python =
            "class A:\n  def a(\n    self,\n  ):\n    if x:\n      MARK\n\n  def b():\n    y";
        assert_eq!(around_the_mark(python), Some(1..6));
        let c =
            "int a(void)\n{\n#if X\n  if (x) {\n  } else {\n    MARK;\n  }\nout:\n  y;\n}\nint b;";
        assert_eq!(around_the_mark(c), Some(0..10));
        let with_string = "def a():\n  MARK = \"\"\"\nSELECT 1\n\"\"\"\n  x\ny";
        assert_eq!(around_the_mark(with_string), Some(0..5));
        assert_eq!(around_the_mark("def a():\n  x\nMARK = 1"), None);
    }
}
