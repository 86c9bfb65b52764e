//! An error as an AWS API reports it.

use std::fmt;

pub(crate) type Answer = Result<serde_json::Value, ApiError>;

const SILENCE: &str = "Silence";
const BARE_STATUS: &str = "BareStatus";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiError {
    /// The HTTP status; 0 when no reply arrives.
    pub status: u16,
    pub code: &'static str,
    pub message: String,
}

impl ApiError {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    /// True when the connection dropped or stayed silent, so that the caller cannot know whether the request took effect.
    pub fn is_lost_reply(&self) -> bool {
        self.status == 0
    }

    pub(crate) fn lost_reply() -> Self {
        Self::new(0, "LostReply", "the connection closed before a reply arrived")
    }

    pub(crate) fn silence() -> Self {
        Self::new(0, SILENCE, "no reply arrived")
    }

    pub(crate) fn is_silence(&self) -> bool {
        self.code == SILENCE
    }

    pub(crate) fn bare_status(status: u16) -> Self {
        Self::new(status, BARE_STATUS, format!("a proxy answered with HTTP status {status}"))
    }

    /// True when something other than AWS answered, so that the reply has a status but no error code.
    pub fn is_bare_status(&self) -> bool {
        self.code == BARE_STATUS
    }

    pub(crate) fn invalid_parameter(message: impl Into<String>) -> Self {
        Self::new(400, "InvalidParameterException", message)
    }

    pub(crate) fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(400, "InvalidRequestException", message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(404, "ResourceNotFoundException", message)
    }

    pub(crate) fn in_use(message: impl Into<String>) -> Self {
        Self::new(409, "ResourceInUseException", message)
    }

    pub(crate) fn validation(message: impl Into<String>) -> Self {
        Self::new(400, "ValidationError", message)
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for ApiError {}
