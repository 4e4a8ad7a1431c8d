//! Pictures that are written as text.

use std::sync::LazyLock;

use aicr_diff::{FileChange, LineKind};
use regex::{Captures, Match, Regex};

use super::{LEFT_OUT, Run, is_one_of};
use crate::expression::constant;

const MAY_EMBED: &str = "css drawio excalidraw htm html ipynb less md mdx scss svg";
/// Anything shorter is not worth the note that would replace it.
const MIN_BYTES: usize = 200;

/// Base64 that is declared to be a picture or a font, and starts as a PNG, JPEG, GIF, WebP or web
/// font does. Some tools start it on a line of its own, or break it with `&#10;`.
static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| {
    let picture = "iVBORw0KGgo|/9j/|R0lGOD|UklGR|d09G[RM]gABAA";
    let declaration = r#"data:(?:image|font|application)/(?:png|jpe?g|gif|webp|[a-z-]*woff2?)(?:;charset=[\w-]+)?;base64,|"image/\w+": *""#;
    let rest = "(?:[A-Za-z0-9+/]|&#10;)+=*";
    let declared = format!("(?<before>{declaration})(?:{picture}){rest}");
    constant(&format!("(?-u){declared}|^iVBORw0KGgo{rest}"))
});

/// Shapes whose attributes can neither run a script nor load anything. Whatever else the file holds
/// ends a run of them, and so stays in view.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let shape = "(?:circle|clipPath|ellipse|g|line|linearGradient|path|polygon|polyline\
        |radialGradient|rect|stop|use)";
    let name = "(?:[cfr]?[xy][12]?|class|d|height|id|offset|opacity|points|r|style|transform|width\
        |(?:clip|fill|stop|stroke)[a-z-]*|(?:clipPath|gradient)(?:Transform|Units))";
    let function = r"(?:url\(#|(?:rgba?|matrix|rotate|scale|skew[XY]|translate)\()";
    let value = format!(r"(?:[\w .,#%):;+-]|{function})*");
    let attribute =
        format!(r##" +(?:{name}="{value}"|{name}='{value}'|(?:xlink:)?href="#[\w-]+")"##);
    constant(&format!(
        r"(?-u)(?:[ \t]*(?:<{shape}(?:{attribute})* */?>|</{shape}>))+"
    ))
});

/// Numbers, and the letters that are path commands.
const COORDINATES: &str = r"[0-9AaCcEeHhLlMmQqSsTtVvZz \t.,+-]";
/// The data of a path whose element is not among the [`SHAPES`], as when it has several lines.
static PATH_DATA: LazyLock<Regex> = LazyLock::new(|| {
    constant(&format!(
        r#"(?-u)(?<before>(?:^|\s)(?:d|points)=")(?<data>{COORDINATES}*)"#
    ))
});
static ONLY_COORDINATES: LazyLock<Regex> = LazyLock::new(|| constant(&format!("^{COORDINATES}*$")));

pub(super) fn without_embedded(file: &FileChange) -> Option<FileChange> {
    let replacement = |found: &Captures<'_>| {
        let before = found.name("before").map_or("", |it| it.as_str());
        match found[0].len() - before.len() {
            ..MIN_BYTES => found[0].to_owned(),
            bytes => format!("{before}{LEFT_OUT} {bytes} bytes of a picture]"),
        }
    };
    is_one_of(file, MAY_EMBED).then(|| {
        file.abridged(|_, line| Some(EMBEDDED.replace_all(&line.text, replacement).into()))
    })
}

pub(super) fn without_drawing(file: &FileChange) -> Option<FileChange> {
    if !is_one_of(file, "svg") {
        return None;
    }
    let note = format!("{LEFT_OUT} drawing]");
    let shapes_note = |found: &Captures<'_>| match found[0].len() {
        ..MIN_BYTES => found[0].to_owned(),
        _ => note.clone(),
    };
    let data_note = |found: &Captures<'_>| match found["data"].len() {
        ..MIN_BYTES => found[0].to_owned(),
        _ => format!("{}{note}", &found["before"]),
    };
    let mut run = Run::default();
    // Numbers anywhere else may be a script's or a text's.
    let mut is_in_path_data = false;
    Some(file.abridged(|index, line| {
        is_in_path_data &= !file.starts_hunk(index);
        let text = line.text.trim_end();
        let fills_it = |found: Match<'_>| found.len() == text.len();
        is_in_path_data &= ONLY_COORDINATES.is_match(text);
        if is_in_path_data || SHAPES.find(text).is_some_and(fills_it) {
            return run.note(line.kind, "drawing");
        }
        run.end();
        let last_data = PATH_DATA.find_iter(text).last();
        // A removed line opens nothing in the new file.
        is_in_path_data =
            line.kind != LineKind::Removed && last_data.is_some_and(|it| it.end() == text.len());
        let text = SHAPES.replace_all(&line.text, shapes_note);
        Some(PATH_DATA.replace_all(&text, data_note).into())
    }))
}
