//! Whether a line that is not UTF-8 reads as ordinary accented Western text. Its words can then be
//! read without their accents, while any other script is lost whole.

use encoding_rs::Encoding;

/// The common encodings of the Latin script.
pub(crate) static ENCODINGS: [&Encoding; 4] = [
    &encoding_rs::WINDOWS_1252_INIT,
    &encoding_rs::WINDOWS_1250_INIT,
    &encoding_rs::WINDOWS_1254_INIT,
    &encoding_rs::ISO_8859_2_INIT,
];

/// The accented letters of German, the Nordic languages, Icelandic, Spanish, Portuguese, Italian,
/// French, Turkish, Polish and Czech.
const ALPHABETS: [&str; 10] = [
    "äöüß",
    "åäöæø",
    "áéíóúýþæöð",
    "áéíóúüñ",
    "áàâãçéêíóôõú",
    "àèéìòù",
    "àâçéèêëîïôùûüœ",
    "çğıiöşü",
    "ąćęłńóśźż",
    "áčéěíňóřšúůýž",
];

/// Signs that may stand anywhere in a sentence.
const PUNCTUATION: &str = "«»“”„‘’´…–—·•¿¡§©®™°ºª²±µ€£";

/// The most accented letters that any word may have in a row.
const MAX_ACCENTS: usize = 3;

pub(crate) fn is_western(line: &[u8]) -> bool {
    ENCODINGS
        .iter()
        .any(|encoding| is_ordinary(&encoding.decode_without_bom_handling(line).0))
}

fn is_ordinary(line: &str) -> bool {
    let mut before = ' ';
    let mut run = vec![];
    for character in line.chars().chain([' ']) {
        if !character.is_ascii() && !character.is_whitespace() {
            run.push(character);
            continue;
        }
        if !run.is_empty() && !is_ordinary_run(before, &run, character) {
            return false;
        }
        run.clear();
        before = character;
    }
    true
}

/// `run` is characters that are not ASCII, between two that are.
fn is_ordinary_run(before: char, run: &[char], after: char) -> bool {
    let is_ruler = run.len() > 2 && run.iter().all(|character| Some(character) == run.first());
    if is_ruler {
        return true;
    }
    let letters: Vec<char> = run.iter().copied().filter(is_letter).collect();
    let is_rare = |sign: &char| !is_letter(sign) && !PUNCTUATION.contains(*sign);
    // Otherwise the run may end in half of a two-byte character.
    let ends_apart = after < '@' || after.is_whitespace();
    if run.iter().any(is_rare) {
        return letters.is_empty() && run.len() <= 2 && ends_apart;
    }
    let is_in_a_word = before.is_ascii_alphabetic() || after.is_ascii_alphabetic();
    let are_accents =
        is_in_a_word && letters.len() <= MAX_ACCENTS && keeps_its_case(before, &letters, after);
    let is_lone_half = matches!(run, [letter] if *letter > 'ÿ') && !ends_apart;
    let is_list = letters.len() == run.len() && !is_lone_half && is_one_alphabet(&letters);
    letters.is_empty() || are_accents || is_list
}

fn is_letter(character: &char) -> bool {
    ('À'..='ž').contains(character) && character.is_alphabetic()
}

/// Whether the letters after a word's first are all small, or all capitals.
fn keeps_its_case(before: char, letters: &[char], after: char) -> bool {
    if letters.len() == 1 {
        return true;
    }
    let word = std::iter::once(&before).chain(letters).chain([&after]);
    let word: Vec<&char> = word
        .filter(|letter| letter.is_alphabetic() && **letter != 'ß')
        .collect();
    word.iter().all(|letter| letter.is_uppercase())
        || word.iter().skip(1).all(|letter| letter.is_lowercase())
}

/// Whether one language has all these letters, in one case or each in both.
fn is_one_alphabet(letters: &[char]) -> bool {
    let small = |letter: &char| letter.to_lowercase().next().unwrap_or(*letter);
    let is_in = |alphabet: &&str| {
        letters
            .iter()
            .all(|letter| alphabet.contains(small(letter)))
    };
    let is_short = letters.len() <= 32;
    let has_both_cases = || {
        letters
            .iter()
            .all(|letter| letters.contains(&small(letter)))
    };
    is_short
        && ALPHABETS.iter().any(is_in)
        && (keeps_its_case(' ', letters, ' ') || has_both_cases())
}
