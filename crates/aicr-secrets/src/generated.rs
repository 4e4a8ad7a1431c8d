//! Tells a generator's output from code. Random symbols often fall into the shape of a call or a
//! variable, but code is made of words, and random letters make few.

use crate::expression::Expression;

/// The pairs of letters that are common in English words and in names.
const COMMON_PAIRS: &str = "\
    ab ac ad ag ai ak al am an ap ar as at au av ay ba be bl bo br bu ca ce ch ci ck cl co cr \
    ct cu da db de di do dr ds ea ec ed ee ef eg el em en ep er es et ev ew ex ey fa fe ff fi \
    fo fu ge gh gi gn gr gs gu ha he hi ho hr ht ia ic id ie if ig il im in io ip ir is it iv \
    ix iz ke ki ks la ld le li ll lo ls lt lu ly ma mb me mi mm mo mp na nc nd ne nf ng ni nk \
    nn no ns nt nv oa oc od og oi ok ol om on oo op or os ot ou ov ow pa pe pi pl po pp pr ps \
    pt pu pw qu ra rc rd re rg ri rk rm rn ro rr rs rt ru rv ry sa sc se sh si sk so sp ss st \
    su sw sy ta tc td te th ti tl to tr ts tt tu ty ub uc ud ue uf ul um un up ur us ut va ve \
    vi wa wd we wh wi wn wo wr ws xe xp xt ys ze";

/// Code with no long word, in shapes that chance seldom makes.
static TERSE_CODE: Expression = Expression::new(
    r#"
    # Substitutions.
      [$\#%] \{ [\w.]+ (?:\}|:-) | \{\{ .* \}\} | \$\( [a-z]{2,} (?:\s|\)$) | ` [a-z]{2,} [\s`]
    | \$[A-Z]+_[A-Z]{2} | ["'] \s* [+.] .* [+.] \s* ["']
    # Calls and commands.
    | ^ [A-Za-z_$] [\w.]* [(\[] [\w.$()\[\],\ ]* [)\]] $
    | (?: eval | exec | open ) \( | [;|&] \s* [.~]* / [a-z]{3}
    | (?: ^ | [;|&] \s* ) (?: sh | rm | nc | bash | curl | wget | kill | sudo ) (?: \s | $ )
    # Regular expressions.
    | a-z | A-Z | 0-9 | \\[dsw] [+*{]
    "#,
);

/// Whether a value is plainly random, whatever symbols it holds.
pub(crate) fn is_generated(value: &str) -> bool {
    let spaces = value.matches(' ').count();
    if value.len() < 12 || !value.is_ascii() || spaces * 12 > value.len() {
        return false;
    }
    let words = word_lengths(value);
    // One long word is enough, so that random padding cannot hide a command.
    let has_long_word = words.iter().any(|length| *length >= 6);
    let is_wordy = words.iter().sum::<usize>() * 5 >= value.len() * 2;
    alternates(value) && !has_long_word && !is_wordy && !TERSE_CODE.is_match(value)
}

/// Whether digits, capitals and small letters often stand next to one another.
fn alternates(value: &str) -> bool {
    let mut neighbours = 0;
    let mut changes = 0;
    for (left, right) in value.bytes().zip(value.bytes().skip(1)) {
        if !left.is_ascii_alphanumeric() || !right.is_ascii_alphanumeric() {
            continue;
        }
        neighbours += 1;
        if left.is_ascii_digit() != right.is_ascii_digit()
            || left.is_ascii_lowercase() != right.is_ascii_lowercase()
        {
            changes += 1;
        }
    }
    changes >= 3 && changes * 6 >= neighbours
}

/// The lengths of the runs of three or more letters that could be words.
fn word_lengths(value: &str) -> Vec<usize> {
    static SPELLING: Expression = Expression::new(r"[A-Z]?[a-z]{2,} | [A-Z]{3,}");
    let mut lengths = Vec::new();
    for run in SPELLING.groups(value) {
        let letters = value.get(run).unwrap_or_default().to_ascii_lowercase();
        let pieces = letters.as_bytes().chunk_by(is_common_pair);
        lengths.extend(pieces.map(<[u8]>::len).filter(|length| *length >= 3));
    }
    lengths
}

fn is_common_pair(left: &u8, right: &u8) -> bool {
    COMMON_PAIRS
        .split(' ')
        .any(|pair| pair.as_bytes() == [*left, *right])
}
