//! Users' reports of posts, comments and other users.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Code, Id, Result,
    limits::REPORT_TEXT_BYTES,
    request::{fingerprint, named},
};

/// Stored as these numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReportState {
    #[default]
    Open = 0,
    Closed = 1,
}

/// Names one of `post`, `comment` and `user`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReport {
    /// Makes a retry safe. With a user token it must begin `SUB:`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Id>,
    /// A token's own user by default. The key must name one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reporter: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub post: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Reported<'a> {
    Post(&'a Id),
    Comment(&'a Id),
    User(&'a Id),
}

impl NewReport {
    /// Gives the reporter, and what they report.
    pub fn check(&self) -> Result<(&Id, Reported<'_>)> {
        let refuse = |detail| Code::InvalidField.because(detail);
        let reporter = self.reporter.as_ref().ok_or_else(|| refuse("reporter: name the user who reports"))?;
        check_text("reason", self.reason.as_deref())?;
        match (&self.post, &self.comment, &self.user) {
            (Some(post), None, None) => Ok((reporter, Reported::Post(post))),
            (None, Some(comment), None) => Ok((reporter, Reported::Comment(comment))),
            (None, None, Some(user)) => Ok((reporter, Reported::User(user))),
            _ => Err(refuse("post: name exactly one of post, comment and user")),
        }
    }

    /// Tells a retry from another report with the same id. It is stored.
    pub fn fingerprint(&self) -> i64 {
        fingerprint(&(&self.reporter, &self.post, &self.comment, &self.user, &self.reason))
    }
}

/// Changes the fields that it names.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportEdit {
    #[serde(default, deserialize_with = "named")]
    #[schema(nullable = false)]
    pub state: Option<ReportState>,
    /// For other moderators. The reporter is never shown it.
    #[serde(default, deserialize_with = "named")]
    pub note: Option<Option<String>>,
}

impl ReportEdit {
    pub fn check(&self) -> Result<()> {
        if self.state.is_none() && self.note.is_none() {
            return Err(Code::InvalidField.because("body: name at least one of state and note"));
        }
        check_text("note", self.note.as_ref().and_then(Option::as_deref))
    }
}

fn check_text(field: &str, text: Option<&str>) -> Result<()> {
    match text.map_or(0, str::len) {
        ..=REPORT_TEXT_BYTES => Ok(()),
        size => {
            Err(Code::TooLarge
                .because(format!("{field}: it is {size} bytes; the limit is {REPORT_TEXT_BYTES}")))
        }
    }
}
