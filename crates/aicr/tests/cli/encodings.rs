//! Text that is not UTF-8.

use aicr_testkit::TestRepo;
use encoding_rs::{Encoding, GBK, ISO_2022_JP, SHIFT_JIS, WINDOWS_1252};

use crate::reviewing::{assert_finds, repo_with, review, review_and_questions};
use crate::support::*;

/// Its first criterion forbids `pattern`.
fn repo_forbidding(pattern: &str) -> TestRepo {
    repo_forbidding_with_attributes(pattern, "")
}

fn repo_forbidding_with_attributes(pattern: &str, attributes: &str) -> TestRepo {
    let settings = SETTINGS.replace("\"BAD\"", &format!("'{pattern}'"));
    TestRepo::with_base(&[("aicr.toml", &settings), (".gitattributes", attributes)])
}

fn encoded(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    let (bytes, _, _) = encoding.encode(text);
    bytes.into_owned()
}

fn utf_16(text: &str, byte_order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(byte_order).collect()
}

fn utf_32(text: &str, byte_order: fn(u32) -> [u8; 4]) -> Vec<u8> {
    text.chars().map(u32::from).flat_map(byte_order).collect()
}

/// Commits `bytes` as they are, like a tool that knows no attributes.
fn commit_raw(repo: &TestRepo, path: &str, bytes: &[u8]) {
    std::fs::write(repo.home().join("raw"), bytes).unwrap();
    let blob = repo.git("hash-object -w --no-filters ../home/raw");
    repo.git(&format!(
        "update-index --add --cacheinfo 100644,{blob},{path}"
    ));
    repo.git("commit -q -m Raw");
}

/// The reviews of a new file as a commit, and as a patch elsewhere.
fn reviews_of(pattern: &str, bytes: &[u8]) -> [Run; 2] {
    let repo = repo_forbidding(pattern);
    commit_raw(&repo, "app.config", bytes);
    repo.git("diff --text --output=../home/p main HEAD");
    let of_commit = review(&repo, "--base main");
    repo.git("checkout -q main");
    repo.commit(&[("app.config", "The patch does not apply to this.\n")]);
    [of_commit, review(&repo, "--patch ../home/p")]
}

#[test]
fn utf_32_and_unmarked_utf_16_leave_no_verdict() {
    let appended = [
        b"A=1\n".repeat(3_000),
        utf_16("KEY=BAD\n", u16::to_le_bytes),
    ]
    .concat();
    let files = [
        utf_16("KEY=BAD\n", u16::to_le_bytes),
        utf_16("KEY=BAD\n", u16::to_be_bytes),
        utf_16("# この設定を変更することは禁止です\n", u16::to_le_bytes),
        utf_32("KEY=BAD\n", u32::to_be_bytes),
        utf_32("\u{feff}KEY=BAD\n", u32::to_le_bytes),
        utf_32("禁止", u32::to_le_bytes),
        appended,
    ];
    for (index, bytes) in files.iter().enumerate() {
        for run in reviews_of("BAD", bytes) {
            assert_eq!(
                run.verdicts(),
                "Pattern: error, Judged: error",
                "file {index}"
            );
            assert_contains(&run.reason_for_skipping("app.config"), "UTF-16 or UTF-32");
        }
    }
}

#[test]
fn ascii_that_is_appended_to_utf_16_leaves_no_verdict() {
    let start = utf_16("\u{feff}A=1\r\n", u16::to_le_bytes);
    let more = utf_16("B=2\r\n", u16::to_le_bytes);
    let endings = [
        b"KEY=BAD\n".to_vec(),
        b"KEY=BAD!\n".to_vec(),
        b"SOME_LONGER_NAME=BAD, with no line end".to_vec(),
        [b"SOME_LONGER_NAME=BAD, then more\n".as_slice(), &more].concat(),
    ];
    for (index, ending) in endings.iter().enumerate() {
        let repo = repo_with(&[]);
        commit_raw(&repo, ".env", &start);
        commit_raw(&repo, ".env", &[start.as_slice(), ending].concat());
        let run = review(&repo, "--base HEAD~");
        assert_eq!(
            run.verdicts(),
            "Pattern: error, Judged: error",
            "ending {index}"
        );
        assert_contains(&run.reason_for_skipping(".env"), "part of it is ASCII");
    }

    let repo = repo_with(&[(".gitattributes", ".env working-tree-encoding=UTF-16\n")]);
    repo.write(".env", [start.as_slice(), b"KEY=BAD\n"].concat());
    assert_eq!(
        review(&repo, "").verdicts(),
        "Pattern: error, Judged: error"
    );
}

#[test]
fn chinese_and_japanese_in_marked_utf_16_are_read() {
    let text = "\u{feff}いろはにほへとちりぬるをわかよたれそつねならむ\r\n\
        请勿修改这个文件，禁止上传。\r\n以上";
    for byte_order in [u16::to_le_bytes, u16::to_be_bytes] {
        let repo = repo_forbidding("禁止");
        repo.write("notes.txt", utf_16(text, byte_order));
        assert_eq!(review(&repo, "").places(PATTERN), ["notes.txt:2"]);
    }
}

#[test]
fn ordinary_binaries_are_not_taken_for_utf_16() {
    let repo = repo_with(&[(".gitattributes", "*.table binary\n")]);
    let counting: Vec<u8> = (0..5_000_u16).flat_map(u16::to_le_bytes).collect();
    let file = |header: &[u8], unit: &[u8], times| [header, &unit.repeat(times)].concat();
    let files = [
        ("ids.u16", counting),
        ("grey.bmp", file(b"BM60\0\0\0\0", b"@P`", 4_000)),
        (
            "zones.dat",
            file(b"\x01\0\x04TZDB\0", b"\x0fAfrica/Blantyre\0", 200),
        ),
        ("tone.wav", file(b"RIFF\0\0\0\0WAVE", b"A\0", 4_000)),
        ("flat.bmp", file(b"BM6@\0\0\0\0", b"p\0\0\0", 4_000)),
        ("declared.table", b"A\0".repeat(4_000)),
    ];
    for (path, bytes) in &files {
        repo.write(path, bytes);
    }
    let run = review(&repo, "");
    run.exits_with(PASSED);
    for (path, _) in files {
        assert_eq!(run.reason_for_skipping(path), "binary");
    }
}

#[test]
fn a_short_script_with_control_characters_is_read() {
    let repo = repo_with(&[]);
    repo.write("x.js", "var sep=\"\0\";var o=\"\x01\";\nBAD;\n");
    assert_finds(&repo, "", &["x.js:2"]);
}

#[test]
fn a_class_of_letters_is_tried_on_accents_as_western_text() {
    let latin = encoded(WINDOWS_1252, "// Größe, Müller (äöüß)\n");
    let chinese = encoded(GBK, "// 禁止\n");
    for pattern in [r"\p{Han}", "[а-яА-Я]"] {
        for run in reviews_of(pattern, &latin) {
            assert_eq!(
                run.verdicts(),
                "Pattern: success, Judged: success",
                "{pattern}"
            );
        }
    }
    for run in reviews_of("[äöü]", &latin) {
        assert_eq!(run.verdicts(), "Pattern: error, Judged: success");
    }
    for run in reviews_of(r"\p{Han}", &chinese) {
        assert_eq!(run.verdicts(), "Pattern: error, Judged: error");
    }
}

#[test]
fn a_word_never_passes_its_pattern_by_looking_western() {
    for run in reviews_of("中", &encoded(GBK, "LOG中\n")) {
        assert_starts_with(&run.verdicts(), "Pattern: error,");
    }
}

#[test]
fn a_pattern_that_may_match_an_undecoded_line_has_no_verdict() {
    for encoding in [SHIFT_JIS, GBK, ISO_2022_JP] {
        for run in reviews_of("禁止", &encoded(encoding, "a = 1\n# 禁止\n")) {
            assert_eq!(
                run.verdicts(),
                "Pattern: error, Judged: error",
                "{}",
                encoding.name()
            );
            let summary = run.json()["criteria"][0]["summary"].to_string();
            assert_contains(&summary, "app.config: line 2 is not UTF-8");
        }
    }
}

#[test]
fn a_line_that_is_utf_8_by_chance_is_not_believed() {
    let old = format!("# 禁止修改\n{}", "line\n".repeat(20));
    let added = encoded(GBK, "# 目录\n");
    str::from_utf8(&added).expect("these bytes are valid UTF-8 too");
    let repo = repo_forbidding("目录");
    commit_raw(&repo, "a.py", &encoded(GBK, &old));
    commit_raw(&repo, "a.py", &[encoded(GBK, &old), added].concat());
    assert_eq!(
        review(&repo, "--base HEAD~").verdicts(),
        "Pattern: error, Judged: error"
    );
}

#[test]
fn what_can_be_read_of_shift_jis_is_judged() {
    for run in reviews_of("BAD", &encoded(SHIFT_JIS, "# 変更は禁止です\n")) {
        assert_eq!(run.verdicts(), "Pattern: success, Judged: error");
    }
    for run in reviews_of("BAD", &encoded(SHIFT_JIS, "BAD # 変更は禁止です\n")) {
        assert_eq!(run.verdicts(), "Pattern: failure, Judged: failure");
    }
}

#[test]
fn a_latin_1_comment_and_a_stray_byte_block_nothing() {
    let comment = encoded(WINDOWS_1252, "# Größe geändert, déjà créée\n");
    let stray = ["# 変更".as_bytes(), b"\xff\n", "# 日本語\n".as_bytes()].concat();
    for bytes in [comment, stray] {
        for run in reviews_of("禁止", &bytes) {
            assert_eq!(run.verdicts(), "Pattern: success, Judged: success");
        }
    }
}

#[test]
fn the_encoding_that_the_base_declares_is_honoured() {
    let text = "a = 1\n# 禁止\n";
    let files = [
        ("SHIFT-JIS", encoded(SHIFT_JIS, text)),
        ("GBK", encoded(GBK, text)),
        ("UTF-16LE", utf_16(text, u16::to_le_bytes)),
        ("UTF-32BE", utf_32(text, u32::to_be_bytes)),
    ];
    for (name, bytes) in files {
        let attributes = format!("*.py working-tree-encoding={name}\n");
        let repo = repo_forbidding_with_attributes("禁止", &attributes);
        repo.write("converted.py", &bytes);
        assert_eq!(
            review(&repo, "").places(PATTERN),
            ["converted.py:2"],
            "{name}"
        );

        commit_raw(&repo, "raw.py", &bytes);
        let (run, asked) = review_and_questions(&repo, "--base main");
        assert_eq!(run.places(PATTERN), ["raw.py:2"], "{name}");
        assert!(asked.contains("# 禁止"), "{name}: {asked}");
    }
}

#[test]
fn a_change_cannot_declare_its_own_encoding() {
    let repo = repo_forbidding("禁止");
    repo.commit(&[(".gitattributes", "*.py working-tree-encoding=ISO-8859-1\n")]);
    commit_raw(&repo, "a.py", &encoded(GBK, "# 禁止\n"));
    assert_eq!(
        review(&repo, "--base main").verdicts(),
        "Pattern: error, Judged: error"
    );
}

#[test]
fn a_false_encoding_hides_no_code() {
    let repo = repo_with(&[]);
    repo.commit(&[
        (".gitattributes", "*.py working-tree-encoding=UTF-16LE\n"),
        ("a.py", "BAD\n"),
    ]);
    let run = review(&repo, "--base main");
    assert_eq!(run.verdicts(), "Pattern: error, Judged: error");
    assert_contains(
        &run.reason_for_skipping("a.py"),
        "stored as if it were UTF-16",
    );
}

#[test]
fn an_undecodable_file_can_be_converted_or_deleted() {
    let repo = repo_with(&[]);
    repo.write("converted", utf_16("a\nBAD\n", u16::to_le_bytes));
    repo.write("deleted", utf_32("other\n", u32::to_le_bytes));
    repo.commit(&[]);
    repo.git("rm -q deleted");
    repo.commit(&[("converted", "a\nBAD\n")]);
    assert_finds(&repo, "--base HEAD~", &["converted:2"]);
    let run = review(&repo, "--base HEAD~");
    assert_eq!(run.json()["coverage"]["skipped"], serde_json::json!([]));
}
