use aicr_check_id::{CheckIdentifier, InvalidIdentifier, check_identifier};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[test]
fn titles_become_the_documented_names() {
    let cases = [
        ("Do not leak PII", 7, "aicr_Do_not_leak_PII_7"),
        ("  No \"TODO\"s -- ever!  ", 12, "aicr_No_TODO_s_--_ever_12"),
        ("v1.2 costs $5", 3, "aicr_v1.2_costs_$5_3"),
        ("a _ b", 4, "aicr_a___b_4"),
        ("__private__", 5, "aicr_private_5"),
        ("日本語", 9, "aicr_criterion_9"),
        (
            &"x".repeat(200),
            42,
            &format!("aicr_{}_42", "x".repeat(119)),
        ),
    ];
    for (title, id, expected) in cases {
        assert_eq!(check_identifier(title, id).to_string(), expected);
    }
}

#[test]
fn only_such_names_are_read_back() {
    let read = |name: &str| CheckIdentifier::try_from(name.to_owned());
    let longest = check_identifier(&"x".repeat(200), 1);
    assert_eq!(read(longest.as_str()).as_ref(), Ok(&longest));
    for name in ["ci", "aicr_a b_1", &format!("{longest}1")] {
        assert_eq!(read(name), Err(InvalidIdentifier), "for `{name}`");
    }
}

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn title() -> impl Strategy<Value = String> {
    prop_oneof![any::<String>(), "[ -~]{0,300}", "[a1_ ]{0,4}"]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_name_fits_the_forge_and_ends_in_its_id(title in title(), id: u64) {
        let name = check_identifier(&title, id).to_string();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.$".contains(c);
        prop_assert!(name.len() <= 127, "`{name}` is too long");
        prop_assert!(name.chars().all(is_allowed), "`{name}` has a character that is refused");
        prop_assert_eq!(name.rsplit('_').next().map(str::parse), Some(Ok(id)));
    }

    #[test]
    fn distinct_ids_give_distinct_names(
        first in title(),
        second in title(),
        id in 0..200u64,
        step in 1..200u64,
    ) {
        // GitHub compares status names without regard to case.
        let name = |title, id| check_identifier(title, id).as_str().to_ascii_lowercase();
        prop_assert_ne!(name(&first, id), name(&second, id + step));
    }
}
