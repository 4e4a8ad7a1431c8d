//! The address of a pull request, as a browser shows it.

use url::Url;

use crate::{ForgeError, Kind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PullAddress {
    pub kind: Kind,
    /// The forge's own address.
    pub host: Url,
    pub repository: String,
    pub number: u64,
}

/// How one forge reads an address.
pub(crate) enum Reading {
    /// No other forge has addresses of this shape.
    Certain(PullAddress),
    Possible(PullAddress),
}

impl PullAddress {
    /// That of the pull request for which this CI job runs, if the variables tell it.
    pub fn in_job(variable: impl Fn(&str) -> Option<String>) -> Result<Option<Self>, ForgeError> {
        let mut kinds = Kind::ALL.into_iter();
        let address = kinds.find_map(|kind| (kind.descriptor().address_in_job)(&variable));
        address.transpose()
    }

    /// Each way to read `url`, since some forges shape their addresses alike.
    pub fn readings(url: &Url) -> Result<Vec<Self>, ForgeError> {
        let mut possible = vec![];
        for kind in Kind::ALL {
            match (kind.descriptor().read_address)(url) {
                Some(Reading::Certain(address)) => return Ok(vec![address]),
                Some(Reading::Possible(address)) => possible.push(address),
                None => {}
            }
        }
        if possible.is_empty() {
            return Err(ForgeError::Setup(
                "this is not the address of a pull request, such as \
                 https://github.com/acme/api/pull/7"
                    .into(),
            ));
        }
        Ok(possible)
    }
}

/// A path of the form `…/OWNER/REPO/WORD/NUMBER/…`.
pub(crate) struct PullPath<'a> {
    url: &'a Url,
    /// The segments before the word, of which there are at least two.
    pub leading: Vec<&'a str>,
    number: u64,
}

impl<'a> PullPath<'a> {
    pub fn find(url: &'a Url, word: &str) -> Option<Self> {
        let mut leading = vec![];
        let mut segments = url.path_segments()?.peekable();
        while let Some(segment) = segments.next() {
            if segment == word
                && leading.len() >= 2
                && let Ok(number) = segments.peek()?.parse()
            {
                return Some(Self {
                    url,
                    leading,
                    number,
                });
            }
            leading.push(segment);
        }
        None
    }

    /// Its address, on a forge that is served under the path `root`.
    pub fn address(&self, kind: Kind, root: &[&str], repository: &[&str]) -> Option<PullAddress> {
        // The origin leaves out any user name and password.
        let mut host = Url::parse(&self.url.origin().ascii_serialization()).ok()?;
        host.set_path(&root.join("/"));
        Some(PullAddress {
            kind,
            host,
            repository: repository.join("/"),
            number: self.number,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readings(url: &str) -> Vec<String> {
        let describe = |address: PullAddress| {
            let PullAddress {
                kind,
                host,
                repository,
                number,
            } = address;
            format!("{kind:?} {host} {repository} {number}")
        };
        let readings = PullAddress::readings(&url.parse().unwrap()).unwrap_or_default();
        readings.into_iter().map(describe).collect()
    }

    #[test]
    fn credentials_and_trailing_parts_are_dropped() {
        assert_eq!(
            readings("https://u:p@github.com/pull/7/pull/8/files?w=1#x"),
            ["GitHub https://github.com/ pull/7 8"]
        );
    }

    #[test]
    fn gitea_and_open_source_harness_look_alike() {
        assert_eq!(
            readings("http://h:3/git/a/b/pulls/7"),
            [
                "Gitea http://h:3/git a/b 7",
                "HarnessCode http://h:3/ git/a/b 7"
            ]
        );
    }

    #[test]
    fn hosted_harness_leaves_no_doubt() {
        let url = "https://app.harness.io/ng/account/A/module/code/orgs/o/projects/p/repos/r\
                   /pulls/7/changes";
        assert_eq!(
            readings(url),
            ["HarnessCode https://app.harness.io/ng A/o/p/r 7"]
        );
    }

    #[test]
    fn a_project_on_gitlab_may_be_deep_in_groups() {
        assert_eq!(
            readings("https://gitlab.com/a/b/c/d/e/-/merge_requests/7/diffs"),
            ["GitLab https://gitlab.com/ a/b/c/d/e 7"]
        );
    }

    #[test]
    fn an_issue_is_not_a_pull_request() {
        assert_eq!(readings("https://github.com/a/b/issues/7"), [""; 0]);
    }
}
