//! One suite for each of the two store traits, run on whichever back ends the environment names.

mod inbox;
mod naive_inboxes;
mod sql;
