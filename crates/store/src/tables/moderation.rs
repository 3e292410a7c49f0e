//! The rows of reports, and of suspensions that are being counted.

use fanline_model::{Id, Position, ReportState, Time, UserId};

use crate::record::record;

record! {
    SuspensionJob in "suspension_jobs" by 1 {
        owner: UserId,
        suspended: bool,
        stage: u32,
        /// The key of the last row that the stage has passed, as a list. It is empty at first.
        after_json: String,
    }
}

record! {
    /// It is of a user if it names no post and no comment.
    ReportRow in "reports" by 1 {
        number: Position,
        id: Id,
        fingerprint: i64,
        reporter: UserId,
        accused: UserId,
        post_id: Option<Id>,
        comment_id: Option<Id>,
        state: ReportState,
        created_at: Time,
        closed_at: Option<Time>,
        reason_json: String,
        note_json: String,
    }
}
