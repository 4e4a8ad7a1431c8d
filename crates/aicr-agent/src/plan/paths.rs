//! Which files a criterion's `paths` cover.

use std::path::Path;

use aicr_results::Text;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Says why `glob` cannot be an entry of `paths`.
pub fn check_glob(glob: &str) -> Result<(), String> {
    // Each of these would match nothing, and so pass for ever.
    if glob
        .split('\\')
        .skip(1)
        .any(|rest| rest.starts_with(char::is_alphanumeric))
    {
        return Err("has a backslash; separate folders with `/`".to_owned());
    } else if glob.contains(", ") || (glob.contains(",*") && !glob.contains('{')) {
        return Err("looks like a list; write each pattern as an entry of its own".to_owned());
    }
    match PathFilter::new(&[glob.parse().map_err(|_| "is blank")?])?.globs.len() {
        1 if !glob.trim().contains('\n') => Ok(()),
        _ => Err("is not one pattern; write a leading `#` as `\\#`, and each pattern as an entry of its own"
            .to_owned()),
    }
}

/// Gitignore patterns, where the last entry that matches a file or one of its folders decides.
pub(crate) struct PathFilter {
    entries: Vec<String>,
    globs: Gitignore,
}

impl PathFilter {
    pub fn new(paths: &[Text]) -> Result<Self, String> {
        let anchored = |entry: &str| {
            entry.replacen(
                "./",
                "/",
                usize::from(entry.trim_start_matches('!').starts_with("./")),
            )
        };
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

    pub fn covers(&self, path: &str) -> bool {
        let places = Path::new(path)
            .ancestors()
            .enumerate()
            .filter(|(_, place)| !place.as_os_str().is_empty());
        let matches = places
            .filter_map(|(depth, place)| self.globs.matched(place, depth > 0).inner().copied());
        let last = matches.max_by_key(|glob| {
            self.entries
                .iter()
                .rposition(|entry| entry == glob.original())
        });
        last.map_or(!self.is_explicit(), |glob| !glob.is_whitelist())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_entry_decides() {
        let covered = |entries: &[&str]| {
            let filter = PathFilter::new(
                &entries
                    .iter()
                    .map(|entry| entry.parse().unwrap())
                    .collect::<Vec<_>>(),
            )
            .unwrap();
            ["a.py", "src/a.py", "src/b.rs", "tests/a.py"]
                .into_iter()
                .filter(|path| filter.covers(path))
                .collect::<Vec<_>>()
        };
        assert_eq!(covered(&["*.py", "!tests/"]), ["a.py", "src/a.py"]);
        assert_eq!(covered(&["!src"]), ["a.py", "tests/a.py"]);
        assert_eq!(
            covered(&["./src/", "!*.py", "/a.{py,rs} "]),
            ["a.py", "src/b.rs"]
        );
        assert_eq!(
            [
                "a[",
                "#a",
                "a\nb",
                "src\\a.py",
                "*.py, *.js",
                "src/**",
                "\\#a"
            ]
            .map(|glob| check_glob(glob).is_ok()),
            [false, false, false, false, false, true, true]
        );
    }
}
