//! Measures recommendations: hides some of an application's engagements, loads the rest into a server, and counts how
//! many of the hidden ones that server's feeds bring back.
//!
//! `fanline evaluate` and the benchmark are both made of these parts.

mod engagement;
mod load;
mod score;
mod trial;

pub use engagement::{Engagement, engagements};
pub use load::load;
pub use score::{Score, ask, most_liked};
pub use trial::{History, HoldOut, Reader, Trial};
