//! Pictures that are written as text.

use std::sync::LazyLock;

use aicr_diff::FileChange;
use regex::{Captures, Regex};

use super::{LEFT_OUT, is_one_of};
use crate::expression::constant;

const MAY_EMBED: &str = "css drawio excalidraw htm html ipynb less md mdx scss svg";
/// Anything shorter is not worth the note that would replace it.
const MIN_BYTES: usize = 200;

/// Base64 that starts as a PNG, JPEG, GIF, WebP or web font does.
static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| {
    constant(
        r#"(?-u)(?<before>base64,|"image/\w+": *")(?<data>(?:iVBORw0KGgo|/9j/|R0lGOD|UklGR|d09G[RM])[A-Za-z0-9+/]+=*)"#,
    )
});

/// Shapes whose attributes can neither run a script nor load anything. Whatever else the file holds
/// ends a run of them, and so stays in view.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let shape = "(?:circle|clipPath|ellipse|g|line|linearGradient|path|polygon|polyline\
        |radialGradient|rect|stop|use)";
    let name = "(?:[cfr]?[xy][12]?|class|d|height|id|offset|opacity|points|r|style|transform|width\
        |(?:clip|fill|stop|stroke)[a-z-]*|(?:clipPath|gradient)(?:Transform|Units))";
    let value = r"[\w .,#%():;+-]*";
    let attribute =
        format!(r##" +(?:{name}="{value}"|{name}='{value}'|(?:xlink:)?href="#[\w-]+")"##);
    constant(&format!(
        r"(?-u)(?:[ \t]*(?:<{shape}(?:{attribute})* */?>|</{shape}>))+"
    ))
});

/// Numbers and the letters that are path commands, for a shape that is written over several lines.
static COORDINATES: LazyLock<Regex> = LazyLock::new(|| {
    constant(
        r"(?-u)[ \t]*(?:[AaCcHhLlMmQqSsTtVvZz]{0,2}[ ,]*(?:[+-]?[0-9.]+(?:e-?[0-9]+)?[ ,]*)+)+|^[ \t]*[Zz] *$",
    )
});

pub(super) fn without_embedded(file: &FileChange) -> Option<FileChange> {
    let replacement = |found: &Captures<'_>| match found["data"].len() {
        ..MIN_BYTES => found[0].to_owned(),
        bytes => format!("{}{LEFT_OUT} {bytes} bytes of a picture]", &found["before"]),
    };
    is_one_of(file, MAY_EMBED)
        .then(|| file.abridged(|line| Some(EMBEDDED.replace_all(&line.text, replacement).into())))
}

pub(super) fn without_drawing(file: &FileChange) -> Option<FileChange> {
    if !is_one_of(file, "svg") {
        return None;
    }
    let note = format!("{LEFT_OUT} drawing]");
    let replacement = |found: &Captures<'_>| match found[0].len() {
        ..MIN_BYTES => found[0].to_owned(),
        _ => note.clone(),
    };
    let mut noted_kind = None;
    Some(file.abridged(|line| {
        if is_all_drawing(line.text.trim_end()) {
            // One note stands for a run of such lines.
            let is_noted = noted_kind.replace(line.kind) == Some(line.kind);
            return (!is_noted).then(|| note.as_str().into());
        }
        noted_kind = None;
        let text = SHAPES.replace_all(&line.text, replacement);
        Some(COORDINATES.replace_all(&text, replacement).into())
    }))
}

fn is_all_drawing(text: &str) -> bool {
    let fills_it = |kind: &Regex| kind.find(text).is_some_and(|it| it.len() == text.len());
    fills_it(&SHAPES) || fills_it(&COORDINATES)
}
