//! What a file's name says about a value that has no quotes.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// `.env`, INI, properties and the like, where such a value is text.
    Settings,
    /// It is text after a colon. Anything else may belong to an embedded script.
    Yaml,
    /// It is text, up to the next operator.
    Shell,
    /// A programming language, where it is code.
    Source,
    /// Prose, markup or no file at all, where it could be either.
    Unknown,
}

impl Syntax {
    pub fn of(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
        // The last part that says something decides: `app.yml.example`, `.env.local`, `env.py`.
        name.rsplit('.')
            .find_map(Self::of_name_part)
            .unwrap_or(Self::Unknown)
    }

    fn of_name_part(part: &str) -> Option<Self> {
        Some(match part {
            "env" | "ini" | "cfg" | "cnf" | "conf" | "properties" | "toml" | "npmrc" | "yarnrc"
            | "pypirc" | "netrc" | "_netrc" | "s3cfg" | "boto" | "gitconfig" | "credentials"
            | "secrets" | "service" | "xcconfig" | "ovpn" | "vars" => Self::Settings,
            "yml" | "yaml" | "kubeconfig" => Self::Yaml,
            "sh" | "bash" | "zsh" | "ksh" | "fish" | "bashrc" | "zshrc" | "profile" | "envrc"
            | "bash_profile" | "dockerfile" | "containerfile" | "makefile" | "mk" | "procfile"
            | "bat" | "cmd" => Self::Shell,
            "py" | "pyi" | "pyx" | "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts"
            | "vue" | "svelte" | "rs" | "go" | "java" | "kt" | "kts" | "scala" | "groovy"
            | "gradle" | "jenkinsfile" | "cs" | "fs" | "vb" | "c" | "h" | "cc" | "cpp" | "cxx"
            | "hpp" | "m" | "mm" | "swift" | "dart" | "rb" | "rake" | "php" | "pl" | "pm"
            | "lua" | "r" | "jl" | "ex" | "exs" | "erl" | "hs" | "ml" | "clj" | "zig" | "nim"
            | "nix" | "sol" | "sql" | "ps1" | "psm1" | "tf" | "tfvars" | "hcl" | "bicep"
            | "bzl" | "proto" | "graphql" | "json" | "jsonnet" | "ipynb" => Self::Source,
            "md" | "rst" | "html" | "xml" => Self::Unknown,
            _ => return None,
        })
    }
}

pub(crate) fn is_makefile(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    name.contains("makefile") || name.ends_with(".mk")
}

/// Whether a line of a makefile is `target: prerequisites`, which gives no name a value.
pub(crate) fn is_make_rule(line: &str) -> bool {
    !line.starts_with([' ', '\t', '#']) && line.contains(':') && !line.contains(['=', '#', ';'])
}

/// What surrounds a place in a line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Surrounding {
    #[default]
    Nothing,
    String {
        quote: u8,
    },
    Comment,
}

/// Follows quotes and comment marks along one line. It knows no language and no earlier line, so
/// it is a hint and never the only reason to mask.
#[derive(Default)]
pub(crate) struct Cursor {
    position: usize,
    surrounding: Surrounding,
}

impl Cursor {
    /// What surrounds `target`, which is not before the last one.
    pub fn advance(&mut self, line: &str, target: usize) -> Surrounding {
        while self.position < target {
            let rest = line.as_bytes().get(self.position..).unwrap_or_default();
            match (self.surrounding, rest) {
                (Surrounding::Nothing, [quote @ (b'"' | b'\'' | b'`'), ..]) => {
                    self.surrounding = Surrounding::String { quote: *quote };
                }
                (Surrounding::Nothing, [b'/', b'/' | b'*', ..] | [b'#', b' ', ..]) => {
                    self.surrounding = Surrounding::Comment;
                }
                (Surrounding::Nothing, [b'-', b'-', b' ', ..]) if self.position == 0 => {
                    self.surrounding = Surrounding::Comment;
                }
                (Surrounding::String { .. }, [b'\\', ..]) => self.position += 1,
                (Surrounding::String { quote }, [byte, ..]) if *byte == quote => {
                    self.surrounding = Surrounding::Nothing;
                }
                _ => {}
            }
            self.position += 1;
        }
        self.surrounding
    }
}
