//! `openai/…` at a server that may have only chat completions.

use aicr_model::ModelError;
use aicr_testkit::model::Wire;

use crate::*;

fn with_routes(responses: Answer, chat: Answer) -> FakeModel {
    FakeModel::start(move |request| match request.wire {
        Wire::Responses => responses.clone(),
        _ => chat.clone(),
    })
}

fn routes_taken(server: &FakeModel) -> Vec<Wire> {
    let exchanges = server.take();
    exchanges.iter().map(|taken| taken.request.wire).collect()
}

#[tokio::test]
async fn any_lasting_failure_of_the_responses_api_leads_to_chat_completions() {
    let failures = [
        Answer::error(404, "404 page not found"),
        Answer::error(405, "Method Not Allowed"),
        Answer::error(501, "no"),
        Answer::error(200, "Unexpected endpoint or method. (POST /v1/responses)"),
        Answer::error(400, "'messages' is required"),
        Answer::error(400, "Unsupported endpoint"),
        Answer::error(401, "Missing scopes: api.responses.write"),
        Answer::error(403, "Missing Authentication Token"),
        Answer::error(500, "not implemented"),
        Answer::raw_json(200, json!({"hello": 1})),
        Answer::Dropped,
    ];
    let cases = failures.map(|failure| async move {
        let server = with_routes(failure.clone(), done());
        let model = model_at(&server, "openai/local");
        model.reply(&conversation(), 99).await.unwrap();
        server.take();
        model.reply(&conversation(), 99).await.unwrap();
        assert_eq!(routes_taken(&server), [Wire::Chat], "{failure:?}");
    });
    futures_util::future::join_all(cases).await;
}

#[tokio::test]
async fn an_outage_of_both_routes_ends_on_the_responses_api() {
    let server = answering(vec![Answer::error(500, "down"); 4]);
    ask(&server, "openai").await;
    let responses = Wire::Responses;
    assert_eq!(
        routes_taken(&server),
        [responses, responses, responses, Wire::Chat, responses]
    );
}

#[tokio::test]
async fn a_rate_limit_is_no_reason_to_change_routes() {
    let server = answering(vec![Answer::error(429, "slow down"); 3]);
    ask(&server, "openai").await;
    assert_eq!(routes_taken(&server), [Wire::Responses; 4]);
}

#[tokio::test]
async fn a_route_that_has_answered_is_kept() {
    let server = answering(vec![done(), Answer::error(403, "no")]);
    let model = model_at(&server, "openai");
    model.reply(&conversation(), 99).await.unwrap();
    model.reply(&conversation(), 99).await.unwrap_err();
    assert_eq!(routes_taken(&server), [Wire::Responses; 2]);
}

#[tokio::test]
async fn when_both_routes_fail_the_more_telling_error_is_reported() {
    let wrong_key = Answer::error(401, "wrong key");
    let of_the_key = ModelError::Key("401: wrong key".into());
    let cases = [
        (
            Answer::error(400, "Unsupported endpoint"),
            wrong_key.clone(),
            of_the_key.clone(),
        ),
        (
            Answer::error(500, "oops"),
            wrong_key.clone(),
            of_the_key.clone(),
        ),
        (wrong_key, Answer::error(404, "Not Found"), of_the_key),
        (
            Answer::error(403, "Missing Authentication Token"),
            Answer::error(404, "no such model"),
            ModelError::NotFound("404: no such model".into()),
        ),
    ];
    for (responses, chat, expected) in cases {
        let server = with_routes(responses, chat);
        let spec = ConnectorSpec {
            retry_seconds: Some(0),
            ..server.spec("openai")
        };
        let error = connect(&spec).reply(&conversation(), 99).await.unwrap_err();
        assert_eq!(error, expected);
    }
}
