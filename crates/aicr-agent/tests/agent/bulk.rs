//! Bulk is left out and listed, and no source can hide in it.

use aicr_results::Status::{Error, Failure, Success};

use crate::*;

/// A review in which `BAD` is a finding.
struct Reviewed {
    review: Review,
    prompts: String,
}

async fn reviewed_under(repo: &TestRepo, effective: &Effective) -> Reviewed {
    let server = FakeModel::flagging("BAD");
    let review = review(&change_of(repo).await, effective, &server.model()).await;
    let prompts = questions(&server).concat();
    Reviewed { review, prompts }
}

async fn added(path: &str, text: &str) -> Reviewed {
    let repo = TestRepo::with_base(&[("a.py", "a\n")]);
    repo.commit(&[(path, text)]);
    reviewed_under(&repo, &criteria(1)).await
}

impl Reviewed {
    #[track_caller]
    fn assert_small_pass(&self, reason: &str) {
        assert_eq!(statuses(&self.review), [Success]);
        assert!(self.prompts.len() < 4_000, "{} bytes", self.prompts.len());
        assert_eq!(self.review.coverage.abridged[0].reason, reason);
    }
}

fn rows(count: usize) -> String {
    (0..count)
        .map(|row| format!("{row},widget,12.50\n"))
        .collect()
}

fn picture() -> String {
    format!("iVBORw0KGgo{}", "QUJD".repeat(40_000))
}

fn shapes() -> String {
    r##"<path d="M1 2L3.5 4z" fill="#fff"/><g><rect x="1"/></g>"##.repeat(3_000)
}

fn notebook(source: &str) -> Value {
    let plot = json!({"output_type": "display_data", "data": {"image/png": picture()}});
    let table = json!({"output_type": "stream", "text": vec!["1 widget\n"; 5_000]});
    json!({"cells": [{"cell_type": "code", "outputs": [plot, table], "source": [source]}]})
}

#[tokio::test]
async fn a_deleted_table_is_told_as_a_fact() {
    let repo = TestRepo::with_base(&[("prices.csv", &rows(100_000))]);
    repo.git("rm -q prices.csv");
    repo.commit(&[]);
    let reviewed = reviewed_under(&repo, &criteria(1)).await;
    reviewed.assert_small_pass("read without most removed lines");
    assert_contains(&reviewed.prompts, "[left out: 99980 more removed lines]");
}

#[tokio::test]
async fn what_is_added_to_a_shrunken_table_is_read() {
    let repo = TestRepo::with_base(&[("prices.csv", &rows(10_000))]);
    repo.commit(&[("prices.csv", &(rows(3) + "BAD\n"))]);
    let reviewed = reviewed_under(&repo, &criteria(1)).await;
    assert_eq!(places(&reviewed.review), ["prices.csv:4"]);
    assert_lacks(&reviewed.prompts, "9000,widget");
}

#[tokio::test]
async fn a_criterion_that_names_the_type_reads_all_of_it() {
    let repo = TestRepo::with_base(&[("prices.csv", &rows(3_000))]);
    repo.commit(&[("prices.csv", &rows(3))]);
    let effective = settings(json!({"criteria": [{"paths": ["*.{csv,tsv}"]}]}));
    let reviewed = reviewed_under(&repo, &effective).await;
    assert_contains(&reviewed.prompts, "2999,widget");
    assert_eq!(reviewed.review.coverage.abridged, []);
}

#[tokio::test]
async fn a_drawing_on_one_line_passes() {
    let reviewed = added("logo.svg", &format!("<svg>{}</svg>", shapes())).await;
    reviewed.assert_small_pass("read without drawing data");
}

#[tokio::test]
async fn whatever_in_a_drawing_could_run_is_read() {
    for code in [
        "<script>BAD()</script>",
        r#"<rect x="1" onload="BAD()"/>"#,
        r#"<use href="https://example.com/BAD.svg"/>"#,
        r#"<g style="fill:url(https:BAD.example.com)"/>"#,
    ] {
        let reviewed = added("logo.svg", &format!("<svg>{0}{code}{0}</svg>", shapes())).await;
        assert_eq!(statuses(&reviewed.review), [Failure], "with {code}");
    }
}

#[tokio::test]
async fn numbers_are_left_out_of_a_path_and_not_of_a_script() {
    let path = format!(
        "<path d=\"M 0 0\n{}z\n\" id=\"a\"/>",
        "L 12.5 7.25\n".repeat(2_000)
    );
    let script = format!("<script>run(\n{}\n)</script>", "99,111,".repeat(50));
    let reviewed = added("plot.svg", &format!("<svg>\n{path}\n{script}\n</svg>")).await;
    reviewed.assert_small_pass("read without drawing data");
    assert_contains(&reviewed.prompts, &"99,111,".repeat(50));
}

#[tokio::test]
async fn a_column_of_passwords_stays_masked_in_an_abridged_table() {
    let users = |word: &str| {
        let rows: String = (0..3_000)
            .map(|row| format!("user{row},{word}{row}\n"))
            .collect();
        format!("user,password\n{rows}")
    };
    let repo = TestRepo::with_base(&[("users.csv", &users("Winter"))]);
    repo.commit(&[("users.csv", &users("Summer"))]);
    let reviewed = reviewed_under(&repo, &criteria(1)).await;
    assert_contains(&reviewed.prompts, "more removed lines]");
    assert_lacks(&reviewed.prompts, "Summer");
}

#[tokio::test]
async fn a_notebook_is_read_by_its_cells() {
    let reviewed = added("sales.ipynb", &format!("{:#}", notebook("plot()"))).await;
    reviewed.assert_small_pass("read without cell outputs");
    let on_one_line = added("sales.ipynb", &notebook("BAD()").to_string()).await;
    assert_eq!(places(&on_one_line.review), ["sales.ipynb:1"]);
}

#[tokio::test]
async fn an_edited_notebook_keeps_its_line_numbers() {
    let before = format!("{:#}", notebook("plot()"));
    let after = format!("{:#}", notebook("BAD()")).replace("widget", "gadget");
    let repo = TestRepo::with_base(&[("sales.ipynb", &before)]);
    repo.commit(&[("sales.ipynb", &after)]);
    let reviewed = reviewed_under(&repo, &criteria(1)).await;

    let line = after.lines().position(|it| it.contains("BAD")).unwrap() + 1;
    assert_eq!(places(&reviewed.review), [format!("sales.ipynb:{line}")]);
    assert_lacks(&reviewed.prompts, "gadget");
    assert_contains(&reviewed.prompts, "[left out: lines of an output]");
}

#[tokio::test]
async fn source_that_only_looks_like_an_output_is_read() {
    let lines = "x = 1\\n".repeat(1_000);
    for cell in [
        format!(r#"{{"source": {{"outputs": ["{lines} BAD"]}}}}"#),
        format!(r#"{{"outputs": [], "outputs": ["{lines} BAD"]}}"#),
    ] {
        let reviewed = added("sales.ipynb", &format!(r#"{{"cells": [{cell}]}}"#)).await;
        assert_eq!(statuses(&reviewed.review), [Failure]);
    }
}

#[tokio::test]
async fn a_picture_is_left_out_of_a_page_and_not_of_a_program() {
    let text = format!("src = 'data:image/png;base64,{}'", picture());
    let in_page = added("index.html", &text).await;
    in_page.assert_small_pass("read without embedded pictures");
    let as_script = text.replace("image/png", "text/javascript");
    assert_eq!(
        statuses(&added("index.html", &as_script).await.review),
        [Error]
    );
    assert_eq!(statuses(&added("run.py", &text).await.review), [Error]);
}

#[tokio::test]
async fn a_picture_on_a_line_of_its_own_is_left_out() {
    let svg = format!("<image href=\"data:image/png;base64,\n{}\"/>", picture());
    added("plot.svg", &svg)
        .await
        .assert_small_pass("read without embedded pictures");
}

#[tokio::test]
async fn a_lock_file_that_one_criterion_reads_counts_as_read() {
    let repo = TestRepo::with_base(&[("a.py", "a\n")]);
    repo.commit(&[("yarn.lock", "left-trim 1.0\n")]);
    let effective = settings(json!({"criteria": [{}, {"paths": ["yarn.lock"]}]}));
    let coverage = reviewed_under(&repo, &effective)
        .await
        .review
        .coverage
        .clone();
    assert_eq!(coverage.reviewed, ["yarn.lock"]);
    assert_eq!(coverage.skipped, []);
}

#[tokio::test]
async fn a_pattern_still_matches_what_the_model_is_spared() {
    let repo = TestRepo::with_base(&[("a.py", "a\n")]);
    repo.commit(&[("sales.ipynb", &notebook("plot()").to_string())]);
    let effective = settings(json!({"criteria": [{}, {"pattern": "widget"}]}));
    let reviewed = reviewed_under(&repo, &effective).await;
    assert_eq!(statuses(&reviewed.review), [Success, Failure]);
}

#[tokio::test]
async fn a_film_is_told_from_a_script_of_the_same_extension() {
    let packets = |header: &[u8]| {
        let filling = (0..=255).cycle().take(188 - header.len());
        let packet: Vec<u8> = header.iter().copied().chain(filling).collect();
        packet.repeat(50)
    };
    let repo = TestRepo::with_base(&[("a.py", "a\n")]);
    repo.write("film.ts", packets(b"G@\x11\x10"));
    repo.write("script.ts", packets(b"G=BAD();/*"));
    repo.write("script.php", packets(b"G@\x11\x10"));
    repo.commit(&[]);
    let review = reviewed_under(&repo, &criteria(1)).await.review;

    let binaries = review
        .coverage
        .skipped
        .iter()
        .filter(|it| it.reason == "binary");
    let binaries: Vec<&str> = binaries.map(|it| it.path.as_str()).collect();
    assert_eq!(binaries, ["film.ts"]);
    assert_eq!(
        statuses(&review),
        [Error],
        "the scripts are not waved through"
    );
}
