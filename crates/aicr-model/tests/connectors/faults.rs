//! Faults that pass, faults that last, and replies that must not be trusted.

use std::io::{Read, Write};
use std::net::TcpListener;

use aicr_model::ModelError;
use aicr_testkit::model::{KEY, PROVIDERS};

use crate::*;

#[tokio::test]
async fn passing_faults_are_retried() {
    for provider in PROVIDERS {
        let faults = [
            Answer::error(429, "slow down"),
            Answer::error(424, "Try your request again."),
            Answer::error(529, "overloaded"),
            Answer::error(500, "error in the stream while parsing a tool call"),
            Answer::error(500, "error parsing tool call: unknown character"),
            Answer::Dropped,
            Answer::Unclosed("a draft".into()),
            Answer::Overloaded("a draft".into()),
        ];
        let retries = faults.map(|fault| async move {
            let server = answering(vec![fault]);
            assert_eq!(ask(&server, provider).await.text, "done", "{provider}");
            let exchanges = server.take();
            assert_eq!(exchanges[0].request.body, exchanges[1].request.body);
        });
        futures_util::future::join_all(retries).await;
    }
}

#[tokio::test]
async fn lasting_faults_end_at_once_with_their_cause() {
    let with = |status, name, value: &str| Answer::Error {
        status,
        message: "no".into(),
        headers: vec![(name, value.into())],
    };
    let in_a_stream = json!({"type": "error", "error": {"code": 401, "message": KEY}});
    let cases = [
        (
            Answer::error(401, &format!("{KEY} is wrong")),
            "refused the key; check it with `aicr doctor` (401: […] is wrong)",
        ),
        (Answer::raw_events(&[in_a_stream]), "(401: […])"),
        (Answer::error(429, "insufficient_quota"), "quota is used up"),
        (
            Answer::error(400, "Your credit balance is too low"),
            "quota is used up",
        ),
        (Answer::error(404, "model not found"), "no such model"),
        (Answer::error(400, "prompt is too long"), "does not fit"),
        (Answer::error(200, "bad request"), "rejected the request"),
        (with(429, "retry-after", "3600"), "did not answer"),
        (with(500, "x-should-retry", "false"), "did not answer"),
        (
            with(307, "location", "/elsewhere"),
            "no such model or address",
        ),
    ];
    for (fault, cause) in cases {
        let server = answering(vec![fault]);
        let error = server
            .model()
            .reply(&conversation(), 32_000)
            .await
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(server.take().len(), 1);
    }
}

#[tokio::test]
async fn a_reply_in_no_wire_format_is_named_as_such() {
    for provider in PROVIDERS {
        let server = FakeModel::start(|_| Answer::raw_json(200, json!({"hello": 1})));
        let spec = ConnectorSpec {
            retry_seconds: Some(0),
            ..server.spec(provider)
        };
        let error = connect(&spec).reply(&conversation(), 99).await.unwrap_err();
        assert!(matches!(error, ModelError::Malformed(_)), "{error}");
    }
}

#[tokio::test]
async fn a_stream_without_end_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let spec = ConnectorSpec {
        model: "ollama/test".into(),
        base_url: Some(listener.local_addr().unwrap().to_string()),
        ..ConnectorSpec::default()
    };
    std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        socket.read_exact(&mut [0; 100]).unwrap();
        let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n";
        socket.write_all(head.as_bytes()).unwrap();
        let comment = format!(":{}\n", "x".repeat(100_000));
        while socket.write_all(comment.as_bytes()).is_ok() {}
    });
    let error = connect(&spec).reply(&conversation(), 99).await.unwrap_err();
    assert!(error.to_string().contains("over the limit"), "{error}");
}

#[tokio::test]
async fn a_prompt_that_was_cut_in_silence_is_noticed() {
    let reading = |tokens| Answer::AfterReading(tokens, Box::new(done()));
    for provider in PROVIDERS {
        let cases = [
            (vec![reading(1_500)], Some(1_500)),
            (vec![reading(4_096); 2], Some(4_096)),
            (vec![reading(4_096)], None),
            (vec![reading(0)], None),
        ];
        for (answers, cut_at) in cases {
            let server = answering(answers);
            let reply = model_at(&server, provider).reply(&conversation(), 9).await;
            let expected = cut_at.map(|read| ModelError::TooLong {
                read_tokens: Some(read),
            });
            assert_eq!(reply.err(), expected, "{provider}");
        }
    }
}
