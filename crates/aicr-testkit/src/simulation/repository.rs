//! A world's repository on the fake forge. Its git objects are written as files, since running git
//! for each would take most of the time.

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::path::Path;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use flate2::{Compression, write::ZlibEncoder};
use tempfile::TempDir;

use super::oracle::{LineComment, Showing};
use super::step::Decision;
use super::surroundings::{Conditions, Surroundings, tag};
use super::world::{Branch, Commit, CommitId, Criterion, Finding, Pull, TICKET, World};
use crate::forge::{self, Dialect, Shown};

pub struct Repository<'a> {
    pub surroundings: &'a Surroundings,
    pub seed: u64,
    /// Its name on the forge.
    pub name: String,
    folder: TempDir,
    /// That of each commit.
    shas: RefCell<Vec<String>>,
}

impl<'a> Repository<'a> {
    pub fn create(surroundings: &'a Surroundings, seed: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir_all(folder.path().join("refs/heads")).unwrap();
        fs::write(folder.path().join("HEAD"), "ref: refs/heads/main\n").unwrap();
        let name = match surroundings.dialect {
            Dialect::GitHub => format!("acme/{}", tag(seed)),
            _ => format!("acme/org/project/{}", tag(seed)),
        };
        surroundings.forge.add_repository(&name, folder.path());
        let repository = Self {
            surroundings,
            seed,
            name,
            folder,
            shas: RefCell::default(),
        };
        repository.show(&World::new(false));
        repository
    }

    pub fn sha(&self, commit: CommitId) -> String {
        self.shas.borrow()[commit].clone()
    }

    pub fn with_conditions<T>(&self, work: impl FnOnce(&mut Conditions) -> T) -> T {
        self.surroundings.with_conditions(self.seed, work)
    }

    /// Makes the forge show `world`, and tells nobody.
    pub fn show(&self, world: &World) {
        let written = self.shas.borrow().len();
        for commit in &world.commits[written..] {
            let sha = self.write_commit(commit);
            self.shas.borrow_mut().push(sha);
        }
        for (branch, tip) in &world.tips {
            let path = self.folder.path().join("refs/heads").join(branch.name());
            self.replace_file(&path, format!("{}\n", self.sha(*tip)).as_bytes());
        }
        let mut repositories = self.surroundings.forge.repositories();
        let pulls = &mut repositories.get_mut(&self.name).unwrap().pulls;
        for (source, pull) in &world.pulls {
            let shown = pulls.entry(source.number());
            let shown = shown.or_insert_with(|| forge::Pull::new(&source.name()));
            shown.head = self.sha(pull.subject().head);
            shown.base = self.sha(world.tips[&pull.target]);
            shown.merge_base = self.sha(pull.subject().merge_base);
            shown.target = pull.target.name();
            shown.title = format!("A change in {}", tag(self.seed));
            shown.description = if pull.has_ticket { TICKET } else { "" }.to_owned();
            shown.is_open = pull.is_open;
            shown.is_draft = pull.is_draft;
        }
    }

    /// Merges every open pull request, and tells nobody.
    pub fn merge_all(&self) {
        let mut repositories = self.surroundings.forge.repositories();
        let pulls = repositories.get_mut(&self.name).unwrap().pulls.values_mut();
        pulls
            .filter(|pull| pull.is_open)
            .for_each(forge::Pull::merge);
    }

    /// `ids` are those of [`Criterion::ALL`].
    pub fn read(&self, source: Branch, pull: &Pull, ids: [u64; 3]) -> Showing {
        let head = self.sha(pull.subject().head);
        let view = self
            .surroundings
            .forge
            .view(&self.name, source.number(), &head);
        let mut showing = Showing {
            checks: Default::default(),
            overall: view.checks.get("aicr").map(|check| check.state.clone()),
            summaries: view.marked("summary").len(),
            comments: vec![],
        };
        for (criterion, id) in Criterion::ALL.into_iter().zip(ids) {
            if let Some(check) = view.checks.get(&format!("aicr_{}_{id}", criterion.title())) {
                showing.checks.insert(criterion, check.state.clone());
            }
            for kind in ["finding", "fixed", "withdrawn"] {
                let comments = view.marked(&format!("{kind}:{id}:")).into_iter();
                let read = |shown| self.read_comment(shown, criterion, kind != "finding");
                showing.comments.extend(comments.map(read));
            }
        }
        showing
    }

    /// Writes the comments that stand for `decision`. Gives the number of answers that there are
    /// once each has one, or `None` if the summary does not list its finding.
    pub fn comment(&self, source: Branch, decision: Decision, world: &World) -> Option<usize> {
        let answers = self.answers(source).len();
        let comments = match decision {
            Decision::Bypass(criterion) => {
                vec![(
                    "owner",
                    format!("/aicr bypass {} Known.", criterion.title()),
                )]
            }
            Decision::Dismiss(finding) => {
                let id = self.id_of(finding, source, world)?;
                vec![("owner", format!("/aicr dismiss {id} Known."))]
            }
            Decision::Undismiss(finding) => {
                let id = self.id_of(finding, source, world)?;
                vec![("author", format!("/aicr undismiss {id}"))]
            }
            Decision::Plead(finding) => {
                let id = self.id_of(finding, source, world)?;
                vec![
                    (
                        "author",
                        format!("/aicr dismiss {id} Fine.\n/aicr bypass all Fine."),
                    ),
                    ("author", format!("/aicr {id} trust me")),
                ]
            }
            Decision::Report { .. } => vec![],
        };
        for (login, text) in &comments {
            let forge = &self.surroundings.forge;
            forge.comment(&self.name, source.number(), login, text);
        }
        Some(answers + comments.len())
    }

    pub fn answers(&self, source: Branch) -> Vec<String> {
        let view = self
            .surroundings
            .forge
            .view(&self.name, source.number(), "");
        view.answers().into_iter().map(str::to_owned).collect()
    }

    /// As people find it in the summary.
    fn id_of(&self, finding: Finding, source: Branch, world: &World) -> Option<String> {
        let head = world.pulls[&source].subject().head;
        let place = world.commits[head].source.place_of(finding.spot);
        let view = self
            .surroundings
            .forge
            .view(&self.name, source.number(), "");
        let summary = view.marked("summary").pop()?;
        let (_, rest) = summary.body.split_once(&format!("`{place}` (id `"))?;
        Some(rest.split_once('`')?.0.to_owned())
    }

    fn read_comment(&self, shown: &Shown, criterion: Criterion, has_ended: bool) -> LineComment {
        let shas = self.shas.borrow();
        let commit = shas
            .iter()
            .position(|sha| Some(sha) == shown.commit.as_ref());
        LineComment {
            criterion,
            commit: commit.unwrap(),
            place: shown.place.clone().unwrap(),
            has_ended,
        }
    }

    fn write_commit(&self, commit: &Commit) -> String {
        let mut tree = vec![];
        for (name, text) in commit.source.files() {
            tree.extend(format!("100644 {name}\0").bytes());
            tree.extend(hex::decode(self.write_object("blob", text.as_bytes())).unwrap());
        }
        let mut text = format!("tree {}\n", self.write_object("tree", &tree));
        if let Some(parent) = commit.parent {
            text += &format!("parent {}\n", self.sha(parent));
        }
        let time = 1_700_000_000 + self.shas.borrow().len();
        let author = format!("Author <author@example.com> {time} +0000");
        text += &format!("author {author}\ncommitter {author}\n\nA commit\n");
        self.write_object("commit", text.as_bytes())
    }

    /// Gives its name.
    fn write_object(&self, kind: &str, content: &[u8]) -> String {
        let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
        let sha = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &object));
        let mut packed = ZlibEncoder::new(vec![], Compression::none());
        packed.write_all(&object).unwrap();

        let (prefix, rest) = sha.split_at(2);
        let folder = self.folder.path().join("objects").join(prefix);
        fs::create_dir_all(&folder).unwrap();
        self.replace_file(&folder.join(rest), &packed.finish().unwrap());
        sha
    }

    /// At once, since a fetch may be reading it.
    fn replace_file(&self, path: &Path, content: &[u8]) {
        let draft = self.folder.path().join("draft");
        fs::write(&draft, content).unwrap();
        fs::rename(draft, path).unwrap();
    }
}

impl Drop for Repository<'_> {
    fn drop(&mut self) {
        self.surroundings.forge.remove_repository(&self.name);
    }
}
