//! Variables, addresses and credentials.

use aicr_model::{ConnectorSpec, Model};

use crate::*;

#[test]
fn the_default_connector_comes_from_variables() {
    let cases: [(&[(&str, &str)], &str); 8] = [
        (
            &[("ANTHROPIC_API_KEY", "k")],
            "claude-sonnet-5-6 at https://api.anthropic.com (effort high)",
        ),
        (
            &[
                ("OPENAI_API_KEY", "k"),
                ("OPENAI_BASE_URL", "http://localhost:1/v1"),
            ],
            "gpt-5.4 at http://localhost:1 (effort medium)",
        ),
        (
            &[
                ("AICR_MODEL", "ollama/a/b:7b"),
                ("OLLAMA_HOST", "localhost"),
            ],
            "a/b:7b at http://localhost:11434",
        ),
        (
            &[("OPENAI_API_KEY", "k"), ("AICR_EFFORT", "xhigh")],
            "(effort xhigh)",
        ),
        (
            &[("OPENAI_API_KEY", "k"), ("AICR_EFFORT", "lots")],
            "AICR_EFFORT is not one of",
        ),
        (
            &[("AICR_MODEL", "openai/x"), ("ANTHROPIC_API_KEY", "k")],
            "the model needs a key; set OPENAI_API_KEY",
        ),
        (&[("AICR_MODEL", "gpt-4")], "is not `provider/model`"),
        (&[("AICR_MODEL", "openai-compatible/x")], "needs a base URL"),
    ];
    for (pairs, expected) in cases {
        let variables = variables(pairs);
        let model = ConnectorSpec::from_variables(&variables)
            .and_then(|spec| Model::new(&spec, &variables));
        let said = model.map_or_else(|error| error.to_string(), |model| model.identity());
        assert!(said.contains(expected), "{said}");
    }
}

#[tokio::test]
async fn bedrock_signs_with_aws_credentials() {
    let server = answering(vec![]);
    let spec = ConnectorSpec {
        model: "bedrock/arn:aws:bedrock:profile/claude".into(),
        ..server.spec("bedrock")
    };
    let aws = variables(&[
        ("AWS_ACCESS_KEY_ID", "ID"),
        ("AWS_SECRET_ACCESS_KEY", "s"),
        ("AWS_SESSION_TOKEN", "t"),
        ("AWS_REGION", "eu-west-1"),
    ]);
    let model = Model::new(&spec, &aws).unwrap();
    model.reply(&conversation(), 9).await.unwrap();

    let request = last_request(&server);
    let signature = request.headers["authorization"].to_str().unwrap();
    assert!(signature.starts_with("AWS4-HMAC-SHA256 Credential=ID/"));
    assert!(signature.contains("/eu-west-1/bedrock/aws4_request"));
    assert_eq!(request.headers["x-amz-security-token"], "t");
    assert_eq!(
        request.path,
        "/model/arn:aws:bedrock:profile%2Fclaude/invoke-with-response-stream"
    );
}
