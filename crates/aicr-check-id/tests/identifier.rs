use aicr_check_id::{CheckIdentifier, check_identifier};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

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
    let read = |name: &str| CheckIdentifier::try_from(name.to_owned()).ok();
    let longest = check_identifier(&"x".repeat(200), 1);
    assert_eq!(read(longest.as_str()).as_ref(), Some(&longest));
    assert_eq!(
        [read("ci"), read("aicr_a b_1"), read(&format!("{longest}1"))],
        [None, None, None]
    );
}

fn title() -> impl Strategy<Value = String> {
    prop_oneof![any::<String>(), "[ -~]{0,300}", "[a1_ ]{0,4}"]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_name_fits_the_forge_and_ends_in_its_id(title in title(), id: u64) {
        let name = check_identifier(&title, id).to_string();
        prop_assert!(name.len() <= 127);
        prop_assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.$".contains(&byte)));
        prop_assert_eq!(name.rsplit('_').next().map(str::parse), Some(Ok(id)));
    }

    #[test]
    fn distinct_ids_give_distinct_names(a in title(), b in title(), id in 0..200u64, step in 1..200u64) {
        // GitHub compares status names without regard to case.
        let name = |title, id| check_identifier(title, id).as_str().to_ascii_lowercase();
        prop_assert_ne!(name(&a, id), name(&b, id + step));
    }
}
