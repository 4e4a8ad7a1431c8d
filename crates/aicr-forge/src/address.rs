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

impl PullAddress {
    /// Each way to read `url`. Gitea and open-source Harness shape theirs alike.
    pub fn readings(url: &Url) -> Result<Vec<Self>, ForgeError> {
        let segments: Vec<&str> = url.path_segments().into_iter().flatten().collect();
        let marker = segments
            .windows(2)
            .enumerate()
            .skip(2)
            .find_map(|(at, pair)| match pair {
                [word @ ("pull" | "pulls"), number] => Some((at, *word, number.parse().ok()?)),
                _ => None,
            });
        let refusal = || {
            ForgeError::Setup(
                "this is not the address of a pull request, such as https://github.com/acme/api/pull/7"
                    .into(),
            )
        };
        let (at, word, number) = marker.ok_or_else(refusal)?;
        let before = segments.split_at(at).0;
        let reading = |kind, prefix: &[&str], repository: &[&str]| {
            let mut host =
                Url::parse(&url.origin().ascii_serialization()).map_err(|_| refusal())?;
            host.set_path(&prefix.join("/"));
            Ok(Self {
                kind,
                host,
                repository: repository.join("/"),
                number,
            })
        };
        let (prefix, name) = before.split_at(at - 2);
        if let [gateway @ ("ng" | "gateway"), rest @ ..] = before {
            let after = |key: &str| {
                rest.windows(2)
                    .find(|pair| pair.first() == Some(&key))
                    .and_then(|pair| pair.last().copied())
            };
            let path: Vec<&str> = ["account", "orgs", "projects", "repos"]
                .into_iter()
                .filter_map(after)
                .collect();
            if after("account").is_some() {
                return Ok(vec![reading(Kind::HarnessCode, &[gateway], &path)?]);
            }
        }
        match word {
            "pull" => Ok(vec![reading(Kind::GitHub, prefix, name)?]),
            _ => Ok(vec![
                reading(Kind::Gitea, prefix, name)?,
                reading(Kind::HarnessCode, &[], before)?,
            ]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read() {
        let read = |url: &str| {
            let readings = PullAddress::readings(&url.parse().unwrap()).unwrap_or_default();
            readings
                .iter()
                .map(|a| format!("{:?} {} {} {}", a.kind, a.host, a.repository, a.number))
                .collect::<Vec<_>>()
        };
        assert_eq!(
            read("https://u:p@github.com/pull/7/pull/8/files?w=1#x"),
            ["GitHub https://github.com/ pull/7 8"]
        );
        assert_eq!(
            read("http://h:3/git/a/b/pulls/7"),
            [
                "Gitea http://h:3/git a/b 7",
                "HarnessCode http://h:3/ git/a/b 7"
            ]
        );
        assert_eq!(
            read(
                "https://app.harness.io/ng/account/A/module/code/orgs/o/projects/p/repos/r/pulls/7/changes"
            ),
            ["HarnessCode https://app.harness.io/ng A/o/p/r 7"]
        );
        assert!(read("https://github.com/a/b/issues/7").is_empty());
    }
}
