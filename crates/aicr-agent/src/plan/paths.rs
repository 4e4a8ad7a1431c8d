//! Which files a criterion's `paths` cover.

use std::path::Path;

use aicr_results::Text;
use ignore::gitignore::{Gitignore, GitignoreBuilder, Glob};

/// Says why `glob` cannot be an entry of `paths`.
pub fn check_glob(glob: &str) -> Result<(), String> {
    // Each of these would match nothing, and so pass for ever.
    let mut after_backslashes = glob.split('\\').skip(1);
    if after_backslashes.any(|rest| rest.starts_with(char::is_alphanumeric)) {
        return Err("has a backslash; separate folders with `/`".to_owned());
    }
    if glob.contains(", ") || (glob.contains(",*") && !glob.contains('{')) {
        return Err("looks like a list; write each pattern as an entry of its own".to_owned());
    }
    let entry: Text = glob.parse().map_err(|_| "is blank")?;
    let filter = PathFilter::new(&[entry])?;
    if filter.globs.len() != 1 || glob.trim().contains('\n') {
        let problem = "is not one pattern; write a leading `#` as `\\#`, and each pattern as an \
                       entry of its own";
        return Err(problem.to_owned());
    }
    Ok(())
}

/// Gitignore patterns, where the last entry that matches a file or one of its folders decides.
pub(crate) struct PathFilter {
    entries: Vec<String>,
    globs: Gitignore,
}

impl PathFilter {
    pub fn new(paths: &[Text]) -> Result<Self, String> {
        let entries: Vec<String> = paths.iter().map(|entry| anchored(entry.trim())).collect();
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false);
        for entry in &entries {
            builder
                .add_line(None, entry)
                .map_err(|error| error.to_string())?;
        }
        Ok(Self {
            globs: builder.build().map_err(|error| error.to_string())?,
            entries,
        })
    }

    /// Whether it names files, rather than only leaving some out.
    pub fn is_explicit(&self) -> bool {
        self.globs.num_ignores() > 0
    }

    /// Whether an entry names the type of the file at `path`, as `*.svg` does and `src/` does not.
    pub fn names_type_of(&self, path: &str) -> bool {
        let extension = extension_of(path);
        let names_it = |entry: &String| {
            let mut words = entry.split(['.', '{', '}', ',']).skip(1);
            !entry.starts_with('!') && words.any(|word| word.eq_ignore_ascii_case(&extension))
        };
        !extension.is_empty() && self.entries.iter().any(names_it)
    }

    pub fn covers(&self, path: &str) -> bool {
        let mut matches = vec![];
        for (depth, place) in Path::new(path).ancestors().enumerate() {
            if !place.as_os_str().is_empty() {
                let is_folder = depth > 0;
                matches.extend(self.globs.matched(place, is_folder).inner().copied());
            }
        }
        let position = |glob: &&Glob| {
            self.entries
                .iter()
                .rposition(|entry| entry == glob.original())
        };
        match matches.into_iter().max_by_key(position) {
            // Gitignore's whitelist is the entries that start with `!`.
            Some(last) => !last.is_whitelist(),
            None => !self.is_explicit(),
        }
    }
}

/// A guess, which only chooses what is shown beside the diff.
pub(crate) fn looks_like_a_test(path: &str) -> bool {
    let is_telling = |word: &str| {
        matches!(word, "test" | "tests" | "spec" | "testdata") || word.ends_with("Test")
    };
    path.split(['/', '_', '.', '-']).any(is_telling)
}

/// In lower case; empty if it has none.
pub(crate) fn extension_of(path: &str) -> String {
    let extension = Path::new(path).extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// People write the root as `./`, and gitignore writes it as `/`.
fn anchored(entry: &str) -> String {
    if entry.trim_start_matches('!').starts_with("./") {
        entry.replacen("./", "/", 1)
    } else {
        entry.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covered(entries: &[&str]) -> Vec<&'static str> {
        let entries: Vec<Text> = entries.iter().map(|entry| entry.parse().unwrap()).collect();
        let filter = PathFilter::new(&entries).unwrap();
        let mut paths = vec!["a.py", "src/a.py", "src/b.rs", "tests/a.py"];
        paths.retain(|path| filter.covers(path));
        paths
    }

    #[test]
    fn the_last_matching_entry_decides() {
        assert_eq!(covered(&["*.py", "!tests/"]), ["a.py", "src/a.py"]);
        assert_eq!(covered(&["!src"]), ["a.py", "tests/a.py"]);
        assert_eq!(
            covered(&["./src/", "!*.py", "/a.{py,rs} "]),
            ["a.py", "src/b.rs"]
        );
    }

    #[test]
    fn an_entry_must_be_one_pattern_that_can_match() {
        for glob in ["a[", "#a", "a\nb", "src\\a.py", "*.py, *.js"] {
            assert!(check_glob(glob).is_err(), "{glob:?} was accepted");
        }
        for glob in ["src/**", "\\#a"] {
            assert_eq!(check_glob(glob), Ok(()), "{glob:?}");
        }
    }
}
