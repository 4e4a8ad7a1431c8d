//! Reads what a comment says to us.

/// What a comment that is addressed to us says.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Said {
    /// One for each line that starts so.
    Commands(Vec<Command>),
    /// Any other words.
    Question(String),
}

/// One command, with the words after its name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    /// Retry what has no verdict, or review a draft.
    Rerun,
    /// `CHECK REASON`.
    Bypass(String),
    /// `ID REASON`.
    Dismiss(String),
    /// `ID`.
    Undismiss(String),
    /// One that comes after other words, where it may be only an example.
    Misplaced,
    /// A call for help, or a word that is no command.
    Unknown,
}

impl Said {
    /// `None` if no line addresses us. Text that the comment quotes plays no part.
    pub fn parse(comment: &str) -> Option<Self> {
        let is_quoted = |line: &&str| line.trim_start().starts_with('>');
        let unquoted = comment.lines().filter(|line| !is_quoted(line));
        let mut lines = unquoted.skip_while(|line| line.trim().is_empty());
        let opening = lines.next()?;
        let Some(first) = after_our_name(opening) else {
            let prose = [opening].into_iter().chain(lines);
            let mut said = prose
                .take_while(|it| !is_fence(it))
                .filter_map(after_our_name);
            let has_command = said.any(|text| Command::parse(text) != Command::Unknown);
            return has_command.then(|| Self::Commands(vec![Command::Misplaced]));
        };
        let (name, _) = first_word(first);
        if Command::parse(first) == Command::Unknown && !name.eq_ignore_ascii_case("help") {
            let lines: Vec<&str> = [first].into_iter().chain(lines).collect();
            let question = lines.join("\n").trim().to_owned();
            if question.is_empty() {
                return Some(Self::Commands(vec![Command::Unknown]));
            }
            return Some(Self::Question(question));
        }

        // A command runs on until the next one, or until a blank line.
        let mut texts = vec![first.to_owned()];
        let mut runs_on = true;
        for line in lines.take_while(|line| !is_fence(line)) {
            if let Some(text) = after_our_name(line) {
                texts.push(text.to_owned());
                runs_on = true;
            } else if line.trim().is_empty() {
                runs_on = false;
            } else if let Some(text) = texts.last_mut().filter(|_| runs_on) {
                text.extend([" ", line]);
            }
        }
        let commands = texts.iter().map(|text| Command::parse(text));
        Some(Self::Commands(commands.collect()))
    }

    /// Whether it may add a decision to the record.
    pub fn has_decision(&self) -> bool {
        let decides = |command: &Command| {
            matches!(
                command,
                Command::Bypass(_) | Command::Dismiss(_) | Command::Undismiss(_)
            )
        };
        matches!(self, Self::Commands(commands) if commands.iter().any(decides))
    }

    /// Whether it may take a dismissal back.
    pub fn has_undismissal(&self) -> bool {
        let undoes = |command: &Command| matches!(command, Command::Undismiss(_));
        matches!(self, Self::Commands(commands) if commands.iter().any(undoes))
    }

    /// Whether it asks for a review.
    pub fn has_rerun(&self) -> bool {
        matches!(self, Self::Commands(commands) if commands.contains(&Command::Rerun))
    }
}

impl Command {
    fn parse(text: &str) -> Self {
        let (name, rest) = first_word(text);
        let words = rest.split_whitespace().collect::<Vec<_>>().join(" ");
        match name.trim_end_matches([':', '.']).to_lowercase().as_str() {
            "rerun" | "re-run" => Self::Rerun,
            "bypass" => Self::Bypass(words),
            "dismiss" => Self::Dismiss(words),
            "undismiss" => Self::Undismiss(words),
            _ => Self::Unknown,
        }
    }
}

fn after_our_name(line: &str) -> Option<&str> {
    let (word, rest) = first_word(line);
    let word = word.trim_end_matches([':', ',']);
    word.eq_ignore_ascii_case("/aicr").then_some(rest)
}

/// What follows is an example, and no command.
fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("```") || line.starts_with("~~~")
}

pub(super) fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}
