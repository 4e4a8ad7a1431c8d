//! A literal value that follows a secret-sounding name on the same line.

use std::ops::Range;

use crate::bare::Bare;
use crate::expression::{Expression, part};
use crate::names::{self, Strength, is_variable_name, words};
use crate::site::Site;
use crate::syntax::{Cursor, Surrounding, Syntax};
use crate::values::{self, is_secret};

// Each of these leads from the end of a name to the start of its value.

/// `name = `, `"name": `, `name: &str = `, `name == `, `name = Secret::new(`.
static ASSIGNMENT: Expression = Expression::new(
    r#"^ \s*
    (?: (?: \??: [\w\s&'<>\[\]|.?]+                # a type, as in Python, Rust and TypeScript
          | (?:As\s)? (?:\[\])? \w+ (?:\(\d+\))?   # as in Go, Visual Basic and SQL
          | \[\w*\] | \{[\sa-z;]+\}                # C's array, and C#'s property
        ) \s* :?=
      | (?:\\?["'`])? \]? \s*
        (?: [=!]==? | => | <- | (?:[:?]|\|\||\?\?)?= | : (?:\s+&[\w-]+\s)? )
    ) \s*
    # What only wraps a literal.
    (?: (?: Some | String::from | (?:new\s)? String | \[\]byte | Buffer\.from | SecretStr | Secret
          | Secret\w*::(?:new|from) | (?:aws|pulumi)\.String | sensitive | Optional\.of | Field
        ) \( (?: default= )?
      | ConvertTo-SecureString \s+ (?:-String\s+)? | \[ | \(
    )*"#,
);

/// `env["NAME"] || `, `var("NAME").unwrap_or(`, `getenv("NAME", default=`.
static FALLBACK: Expression = Expression::new(
    r#"^ ["']? [\])]? \s*
    (?: \|\| | \?\? | \?: | or\s | , \s* (?:default|fallback)\w* \s* [=:]
      | \. (?: unwrap_or\w* | orElse | getOrElse ) \( (?: \|_?\| )? \s* (?:String::from\()?
      | \{
    ) \s*"#,
);

/// `name="password" value=`, `"name": "PASSWORD", "value": `.
static VALUE_FIELD: Expression = Expression::new(
    r#"^ ["']? ,? \s* (?: type="\w+" \s+ )?
    ["']? (?i: (?:parameter)? value | content ) ["']? \s* [=:] \s*"#,
);

/// `getenv("NAME", `, `put("name", `.
static NEXT_ARGUMENT: Expression = Expression::new(r#"^ ["']? \s* , \s*"#);

/// `setName(`.
static CALL: Expression = Expression::new(r"^ \( \s*");

/// `<name>`, `<entry key="name">`, `<key>name</key><string>`.
static ELEMENT: Expression = Expression::new(
    r#"^ (?: </\w+> \s* <(?:string|value) | ["']? (?: \s+ [\w:]+ = "[^"]*" )* ) >
    (?:<!\[CDATA\[)?"#,
);

/// `${NAME:-`, and Spring's `${name:`.
static EXPANSION: Expression = Expression::new(r"^ : [-=]?");

/// `NAME=${OTHER:-`, where the other name need not sound secret.
static ASSIGNED_EXPANSION: Expression =
    Expression::new(r#"^ ["']? \s* [=:] \s* ["']? \$\{ [\w.]+ : [-=]?"#);

/// The rest of an attribute's name, and the quote that opens its value.
static ATTRIBUTE: Expression = Expression::new(r#"^ \]? = ["']"#);

/// `--name `, `ENV NAME `, `PASSWORD `, `the password is `.
static SPACE: Expression = Expression::new(r"^ \s+ (?: is:? \s+ )?");

/// Up to the next quote, within one statement, and not past an attribute that holds code.
static UP_TO_QUOTE: Expression = Expression::new(r#"^ (?: [^"';]*? \s[:@][a-z] | [^"';]* )"#);

/// An assignment that a value without quotes may follow: `name: `, `name: &anchor `, `**Name:** `.
static OPERATOR: Expression = Expression::new(
    r#"^ (?:["']|\*\*)? \s* (?: => | [:?]?= | : (?:\*\*|\s!!str|\s+&[\w-]+\s)? ) \s*"#,
);

pub(crate) fn find(line: &str, syntax: Syntax) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut cursor = Cursor::default();
    for name in names::find(line) {
        if found.last().is_some_and(|last| name.range.start < last.end) {
            continue;
        }
        let site = Site {
            line,
            syntax,
            surrounding: cursor.advance(line, name.range.start),
            name,
        };
        found.extend(site.value());
    }
    found
}

impl Site<'_> {
    fn value(&self) -> Option<Range<usize>> {
        if let Some(code) = self.bound_attribute() {
            return self.quoted(code, self.name.strength);
        }
        self.in_expansion()
            .or_else(|| self.assigned())
            .or_else(|| self.quoted(self.after(&FALLBACK)?, self.name.strength))
            .or_else(|| self.in_value_field())
            .or_else(|| self.in_next_argument())
            .or_else(|| self.in_call())
            .or_else(|| self.in_element())
            .or_else(|| self.after_space())
            .or_else(|| self.nearby())
    }

    /// Where the code starts in an attribute that a template evaluates, as in Vue's `:name="code"`.
    fn bound_attribute(&self) -> Option<usize> {
        let prefix = self.before().trim_end_matches([':', '@', '[']);
        let mark = part(self.before(), prefix.len()..);
        let is_directive = ["v-bind", "v-model", " th"]
            .iter()
            .any(|name| prefix.ends_with(name));
        let is_bound = mark.len() == 1 && (prefix.ends_with([' ', '\t']) || is_directive);
        self.after(&ATTRIBUTE).filter(|_| is_bound)
    }

    fn in_expansion(&self) -> Option<Range<usize>> {
        let start = if self.before().ends_with("${") {
            self.after(&EXPANSION)?
        } else {
            self.after(&ASSIGNED_EXPANSION)?
        };
        let value = values::unquoted(self.line, start, |byte| byte == b'}')?;
        // `${NAME:?message}`, `${NAME:+other}` and `${NAME:0:4}` have no default.
        let text = part(self.line, value.clone());
        let is_operator = text.starts_with(['?', '+']) || text.contains(':');
        self.checked(value, self.name.strength)
            .filter(|_| !is_operator)
    }

    pub fn assigned(&self) -> Option<Range<usize>> {
        if self.before().ends_with("${") {
            return None;
        }
        // In `ready ? "password" : "text"` the colon assigns nothing.
        let before_quote = self.before().trim_end_matches(['"', '\'']);
        let is_branch = before_quote.ends_with("? ");
        let strength = if is_branch {
            Strength::Faint
        } else {
            self.name.strength
        };
        let quoted = self
            .after(&ASSIGNMENT)
            .and_then(|start| self.quoted(start, strength));
        if quoted.is_some() {
            return quoted;
        }

        let start = self.after(&OPERATOR)?;
        let operator = part(self.line, self.name.range.end..start);
        self.bare(start, self.bare_after(operator))
    }

    fn in_value_field(&self) -> Option<Range<usize>> {
        let start = self.after(&VALUE_FIELD)?;
        let bare = if self.syntax == Syntax::Yaml {
            Bare::Text
        } else {
            Bare::Code
        };
        self.quoted(start, self.name.strength)
            .or_else(|| self.bare(start, bare))
    }

    fn in_next_argument(&self) -> Option<Range<usize>> {
        if !self.before().ends_with(['"', '\'', ':']) {
            return None;
        }
        // A list of field names looks the same, but seldom starts with a variable or a flag.
        let is_first = self.before().trim_end_matches(['"', '\'']).ends_with('(');
        let is_setting = is_variable_name(self.name()) || self.name().contains('.');
        let is_sure = (is_first && is_setting) || self.is_password_flag();
        self.quoted(self.after(&NEXT_ARGUMENT)?, self.strength_if(is_sure))
    }

    fn in_call(&self) -> Option<Range<usize>> {
        let start = self.after(&CALL)?;
        let method = self.name().rsplit('.').next().unwrap_or_default();
        let words = words(method);
        let strength = match words.first()?.as_str() {
            "set" | "with" | "equals" | "password" => self.name.strength,
            // These take the name of a secret.
            "get" | "read" | "fetch" | "load" | "find" | "delete" | "secret" => Strength::Faint,
            _ => self.strength_if(false),
        };
        self.quoted(start, strength)
    }

    pub fn in_element(&self) -> Option<Range<usize>> {
        if self.before().ends_with('/') {
            return None;
        }
        let start = self.after(&ELEMENT)?;
        let mut value = values::unquoted(self.line, start, |byte| byte == b'<')?;
        if !part(self.line, value.end..).starts_with("</") {
            return None;
        }
        if part(self.line, value.clone()).ends_with("]]>") {
            value.end -= "]]>".len();
        }
        // `<label for="password">` holds a caption.
        let is_caption = self.before().ends_with(['"', '\''])
            && !["key=", "name="]
                .iter()
                .any(|key| self.before().trim_end_matches(['"', '\'']).ends_with(key));
        self.checked(value, self.strength_if(!is_caption))
    }

    fn after_space(&self) -> Option<Range<usize>> {
        let start = self.after(&SPACE)?;
        let is_flag = self.name().starts_with('-');
        let is_directive = match self.syntax {
            Syntax::Settings => self.opens_line(),
            Syntax::Shell => self.opens_line() && self.before().starts_with("ENV "),
            _ => false,
        };

        let is_in_string = matches!(self.surrounding, Surrounding::String { .. });
        let is_keyword = is_variable_name(self.name()) || self.opens_line();
        let strength = self.strength_if(is_directive || is_flag || (is_keyword && !is_in_string));
        let bare = match (self.syntax, self.surrounding) {
            _ if is_directive => Bare::Text,
            (Syntax::Source, Surrounding::Nothing) if !is_flag => Bare::Code,
            (Syntax::Shell | Syntax::Yaml, _) if self.is_password_flag() => Bare::Text,
            _ => Bare::TextOrCode,
        };
        self.quoted(start, strength)
            .or_else(|| self.bare(start, bare))
    }

    /// A string soon after the name, in whatever syntax, that looks like nothing but a secret.
    fn nearby(&self) -> Option<Range<usize>> {
        if self.name.strength < Strength::Secret {
            return None;
        }
        let mut position = self.name.range.end;
        for _ in 0..6 {
            let quote = UP_TO_QUOTE.end_of_match(self.line, position)?;
            if !part(self.line, quote..).starts_with(['"', '\'']) {
                return None;
            }
            if let Some(value) = self.quoted(quote, Strength::Likely) {
                let text = part(self.line, value.clone());
                if values::meets_policy(text) || is_secret(text, Strength::Faint) {
                    return Some(value);
                }
            }
            position = quote + 1;
        }
        None
    }
}
