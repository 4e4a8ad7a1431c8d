//! The code that the model gets without asking, or for one look-up.

use crate::*;

/// A function of `lines` statements, which ends in `last`.
fn function(name: &str, lines: usize, last: &str) -> String {
    let body: String = filler(lines)
        .lines()
        .map(|it| format!("    {it}\n"))
        .collect();
    format!("def {name}(order):\n{body}    {last}\n\n")
}

fn shop(last_of_pay: &str) -> String {
    function("ship", 30, "pay(order)") + &function("pay", 30, last_of_pay)
}

#[tokio::test]
async fn a_small_change_comes_with_the_whole_of_each_edited_function() {
    let repo = TestRepo::with_base(&[("shop.py", &shop("return 1"))]);
    repo.commit(&[("shop.py", &shop("return BAD"))]);
    let server = FakeModel::flagging("BAD");
    let review = review(&change_of(&repo).await, &criteria(1), &server.model()).await;

    assert_eq!(places(&review), ["shop.py:65"]);
    let question = questions(&server).remove(0);
    assert_contains(&question, "@@ \n 34 def pay(order):\n 35     value_0");
    assert_eq!(question.matches("@@ ").count(), 1, "in {question}");
    assert_lacks(&question, "def ship");
}

#[tokio::test]
async fn a_stored_judgement_rests_on_the_function_that_was_supplied() {
    let repo = TestRepo::with_base(&[("shop.py", &shop("return 1"))]);
    repo.commit(&[("shop.py", &shop("return 2"))]);
    let server = FakeModel::flagging("BAD");
    let model = server.model();
    let cache = Cache::new(repo.home());
    let calls_after_rebase_onto = async |text: String| {
        repo.git("checkout -q main");
        repo.commit(&[("shop.py", &text)]);
        repo.git("rebase -q main topic");
        let options = options(&model, Some(&cache));
        aicr_agent::review(&change_of(&repo).await, &criteria(1), &options).await;
        server.take().len()
    };
    let base = shop("return 1");
    assert_eq!(calls_after_rebase_onto(format!("a = 1\n{base}")).await, 1);
    assert_eq!(calls_after_rebase_onto(base.clone()).await, 0);
    let other_start = base.replace("def pay(order):\n", "def pay(order):\n    order = None\n");
    assert_eq!(calls_after_rebase_onto(other_start).await, 1);
}

#[tokio::test]
async fn one_look_up_gives_a_definition_and_its_uses() {
    let repo = TestRepo::with_base(&[("shop.py", &shop("return 1")), ("payroll.py", "payday()\n")]);
    repo.commit(&[("new.py", "x = 1\n")]);
    let calls = vec![("symbol", json!({"name": "shop.pay()"}))];
    let result = results_of(&repo, calls).await.remove(0);

    assert_starts_with(&result, "Definition:\n\"shop.py\"\n34 def pay(order):\n");
    assert_contains(
        &result,
        "65     return 1\nOther mentions:\n\"shop.py\"\n@@ ship\n29 ",
    );
    assert_contains(&result, "32     pay(order)\n");
    assert_lacks(&result, "payday");
}

#[tokio::test]
async fn reading_from_a_line_gives_its_function() {
    let repo = TestRepo::with_base(&[("shop.py", &shop("return 1"))]);
    repo.commit(&[("new.py", "x = 1\n")]);
    let calls = vec![("read_file", json!({"path": "shop.py", "start": 20}))];
    let result = results_of(&repo, calls).await.remove(0);

    assert_starts_with(&result, "The file has 66 lines.\n1 def ship(order):\n");
    assert_contains(&result, "32     pay(order)\n(It goes on at line 33.)");
}

#[tokio::test]
async fn the_verifier_gets_the_cited_code_and_none_of_the_conversation() {
    let repo = TestRepo::with_base(&[("limits.py", "LIMIT = 0\nOTHER = 1\n")]);
    repo.commit(&[("a.py", "x = 1 / LIMIT\n")]);
    let server = judging(|prompt, _| {
        let mut finding = prompt.added[0].finding(1);
        finding["evidence"] = json!([{"path": "limits.py", "start": 1, "end": 1}, "nonsense"]);
        Answer::json(prompt.answer(vec![finding]))
    });
    let mut change = change_of(&repo).await;
    change.description = "Divide by the limit".to_owned();
    review(&change, &criteria(1), &server.model()).await;

    let verifying = server.take().pop().unwrap().request;
    assert_eq!(verifying.turns.len(), 1);
    assert_contains(verifying.question(), "| Divide by the limit");
    assert_contains(
        verifying.question(),
        "\"limits.py\" after the change:\n1 LIMIT = 0\n",
    );
    assert_lacks(verifying.question(), "OTHER");
}

#[tokio::test]
async fn the_model_knows_criteria_by_short_numbers() {
    let effective = settings(json!({"criteria": [{"id": 987_654_321}, {"id": 123_456_789}]}));
    let server = judging(|prompt, _| Answer::json(prompt.answer(vec![prompt.added[0].finding(2)])));
    let review = review(&adding(&[("a.py", "a")]).await, &effective, &server.model()).await;

    assert_eq!(review.findings[0].criterion_id.to_string(), "987654321");
    for exchange in server.take() {
        assert_lacks(&exchange.request.body.to_string(), "987654321");
    }
}
