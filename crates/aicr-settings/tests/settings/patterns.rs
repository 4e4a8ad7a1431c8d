use aicr_settings::{InvalidPattern, Pattern};

#[test]
fn a_pattern_spans_lines_only_in_verbose_mode() {
    assert_eq!(
        "TODO\n".parse::<Pattern>(),
        Err(InvalidPattern::NeverMatches)
    );
    let verbose: Pattern = "\n(?x) a \n| b".parse().unwrap();
    assert_eq!(verbose.matches("b a").collect::<Vec<_>>(), [0..1, 2..3]);
    assert_ne!(verbose, "a|b".parse().unwrap());
}

#[test]
fn a_pattern_that_a_save_would_lose_cannot_be_built() {
    assert_eq!(" ".parse::<Pattern>(), Err(InvalidPattern::Blank));
}
