//! The providers, each with its usual variables, address and limits.

use std::str::FromStr;

use crate::Effort;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    Anthropic,
    Bedrock,
    OpenAi,
    Ollama,
    OpenAiCompatible,
}

impl FromStr for Provider {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        match name.to_ascii_lowercase().as_str() {
            "anthropic" => Ok(Self::Anthropic),
            "bedrock" => Ok(Self::Bedrock),
            "openai" => Ok(Self::OpenAi),
            "ollama" => Ok(Self::Ollama),
            "openai-compatible" => Ok(Self::OpenAiCompatible),
            _ => Err(()),
        }
    }
}

impl Provider {
    /// The variable that usually holds its key.
    pub fn key_variable(self) -> &'static str {
        match self {
            Self::Anthropic => "ANTHROPIC_API_KEY",
            Self::Bedrock => "AWS_BEARER_TOKEN_BEDROCK",
            Self::OpenAi | Self::OpenAiCompatible => "OPENAI_API_KEY",
            Self::Ollama => "OLLAMA_API_KEY",
        }
    }

    pub(crate) fn base_url_variable(self) -> &'static str {
        match self {
            Self::Anthropic => "ANTHROPIC_BASE_URL",
            Self::Bedrock => "ANTHROPIC_BEDROCK_BASE_URL",
            Self::OpenAi | Self::OpenAiCompatible => "OPENAI_BASE_URL",
            Self::Ollama => "OLLAMA_HOST",
        }
    }

    pub(crate) fn usual_base_url(self, region: &str) -> Option<String> {
        match self {
            Self::Anthropic => Some("https://api.anthropic.com".into()),
            Self::Bedrock => Some(format!("https://bedrock-runtime.{region}.amazonaws.com")),
            Self::OpenAi => Some("https://api.openai.com/v1".into()),
            Self::Ollama => Some("http://127.0.0.1:11434".into()),
            Self::OpenAiCompatible => None,
        }
    }

    pub(crate) fn defaults(self) -> Defaults {
        match self {
            Self::Anthropic | Self::Bedrock => Defaults {
                effort: Effort::High,
                context_tokens: 200_000,
                concurrency: 16,
            },
            Self::OpenAi => Defaults {
                effort: Effort::Medium,
                context_tokens: 128_000,
                concurrency: 16,
            },
            Self::OpenAiCompatible => Defaults {
                effort: Effort::Medium,
                context_tokens: 32_768,
                concurrency: 8,
            },
            Self::Ollama => Defaults {
                effort: Effort::Medium,
                context_tokens: 32_768,
                concurrency: 1,
            },
        }
    }
}

/// What a connector has unless its owner says otherwise.
pub(crate) struct Defaults {
    pub effort: Effort,
    pub context_tokens: u32,
    pub concurrency: u32,
}
