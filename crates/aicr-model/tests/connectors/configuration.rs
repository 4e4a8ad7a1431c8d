//! Variables, addresses and credentials.

use aicr_model::{ConfigError, ConnectorSpec, Model};

use crate::*;

fn default_model(pairs: &[(&str, &str)]) -> Result<Model, ConfigError> {
    let variables = variables(pairs);
    Model::new(&ConnectorSpec::from_variables(&variables)?, &variables)
}

#[track_caller]
fn assert_default_connector(pairs: &[(&str, &str)], expected: &str) {
    let identity = default_model(pairs).unwrap().identity();
    assert!(identity.contains(expected), "{identity}");
}

#[track_caller]
fn assert_refused(pairs: &[(&str, &str)], expected: &str) {
    let error = default_model(pairs).err().expect("a refusal").to_string();
    assert!(error.contains(expected), "{error}");
}

#[test]
fn the_default_connector_comes_from_variables() {
    assert_default_connector(
        &[("ANTHROPIC_API_KEY", "k")],
        "claude-sonnet-5-6 at https://api.anthropic.com (effort high)",
    );
    assert_default_connector(
        &[
            ("OPENAI_API_KEY", "k"),
            ("OPENAI_BASE_URL", "http://localhost:1/v1"),
        ],
        "gpt-5.4 at http://localhost:1 (effort medium)",
    );
    assert_default_connector(
        &[
            ("AICR_MODEL", "ollama/a/b:7b"),
            ("OLLAMA_HOST", "localhost"),
        ],
        "a/b:7b at http://localhost:11434",
    );
    assert_default_connector(
        &[("OPENAI_API_KEY", "k"), ("AICR_EFFORT", "xhigh")],
        "(effort xhigh)",
    );
}

#[test]
fn variables_that_make_no_connector_say_what_is_wrong() {
    assert_refused(
        &[("OPENAI_API_KEY", "k"), ("AICR_EFFORT", "lots")],
        "AICR_EFFORT is not one of",
    );
    assert_refused(
        &[("AICR_MODEL", "openai/x"), ("ANTHROPIC_API_KEY", "k")],
        "the model needs a key; set OPENAI_API_KEY",
    );
    assert_refused(&[("AICR_MODEL", "gpt-4")], "is not `provider/model`");
    assert_refused(&[("AICR_MODEL", "openai-compatible/x")], "needs a base URL");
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
    assert!(
        signature.starts_with("AWS4-HMAC-SHA256 Credential=ID/"),
        "{signature}"
    );
    assert!(
        signature.contains("/eu-west-1/bedrock/aws4_request"),
        "{signature}"
    );
    assert_eq!(request.headers["x-amz-security-token"], "t");
    assert_eq!(
        request.path,
        "/model/arn:aws:bedrock:profile%2Fclaude/invoke-with-response-stream"
    );
}
