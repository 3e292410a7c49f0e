//! Who is calling, and what they may do.

use std::{
    num::NonZeroU32,
    sync::atomic::{AtomicU32, Ordering},
};

use axum::http::{HeaderMap, header};
use fanline_model::{Code, Id, Result};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use subtle::ConstantTimeEq;

use crate::token::{Token, Verifier};

/// Users whose allowance is full again are forgotten after this many requests with tokens.
const FORGET_EVERY: u32 = 1 << 14;

#[derive(Clone, Debug)]
pub enum Caller {
    Key,
    User(Token),
}

pub struct Guard {
    keys: Vec<String>,
    tokens: Verifier,
    rates: DefaultKeyedRateLimiter<Id>,
    admitted: AtomicU32,
}

impl Guard {
    pub fn new(keys: &[String], token_rate: u32) -> Guard {
        let at_least_one = |count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN);
        let quota = Quota::per_second(at_least_one(token_rate)).allow_burst(at_least_one(token_rate * 5));
        Guard {
            keys: keys.to_vec(),
            tokens: Verifier::new(keys),
            rates: RateLimiter::keyed(quota),
            admitted: AtomicU32::new(0),
        }
    }

    pub fn identify(&self, headers: &HeaderMap) -> Result<Caller> {
        let value = headers.get(header::AUTHORIZATION).map_or(&[][..], |value| value.as_bytes());
        let credential = match value.split_at_checked("Bearer ".len()) {
            Some((scheme, credential)) if scheme.eq_ignore_ascii_case(b"Bearer ") => credential.trim_ascii(),
            _ => {
                return Err(
                    Code::Unauthorized.because("Authorization: send Bearer and the API key or a user token")
                );
            }
        };
        if self.is_key(credential) { Ok(Caller::Key) } else { self.admit(credential).map(Caller::User) }
    }

    pub fn is_key(&self, credential: &[u8]) -> bool {
        self.keys.iter().any(|key| credential.ct_eq(key.as_bytes()).into())
    }

    /// Verifies a user token and counts the request against its user.
    pub fn admit(&self, token: &[u8]) -> Result<Token> {
        let token = self.tokens.verify(token)?;
        if self.admitted.fetch_add(1, Ordering::Relaxed).is_multiple_of(FORGET_EVERY) {
            self.rates.retain_recent();
        }
        match self.rates.check_key(&token.user) {
            Ok(()) => Ok(token),
            Err(_) => Err(Code::RateLimited.because("Authorization: this user is over --token-rate")),
        }
    }
}

impl Caller {
    /// `None` for the key.
    pub fn user(&self) -> Option<&Id> {
        match self {
            Caller::Key => None,
            Caller::User(token) => Some(&token.user),
        }
    }

    /// `what` names the call or the field that needs it.
    pub fn must_be_key(&self, what: &str) -> Result<()> {
        allow(self.user().is_none(), || format!("{what}: needs the API key, not a user token"))
    }

    /// `field` is where the request named the user.
    pub fn must_be(&self, field: &str, user: &Id) -> Result<()> {
        allow(self.user().is_none_or(|own| own == user), || {
            format!("{field}: a token acts only as its own user")
        })
    }

    pub fn must_write(&self) -> Result<()> {
        let may_write = !matches!(self, Caller::User(Token { may_write: false, .. }));
        allow(may_write, || "Authorization: the token's scope does not include write".into())
    }

    /// Keeps each user to their own ids, so that nobody can take or probe another's. A name may hold colons,
    /// so an id's owner is all that comes before its last one.
    pub fn must_own_id(&self, id: Option<&Id>) -> Result<()> {
        let Some((user, id)) = self.user().zip(id) else { return Ok(()) };
        let is_own = id.rsplit_once(':').is_some_and(|(owner, _)| owner == user.as_str());
        allow(is_own, || {
            format!(
                "id: one chosen with a token must begin {:?}, with no colon after that",
                format!("{user}:")
            )
        })
    }

    /// Whose eyes a read has: the token's user, or the one that the key asked for.
    pub fn viewer<'a>(&'a self, asked: Option<&'a Id>) -> Result<Option<&'a Id>> {
        asked.map_or(Ok(()), |viewer| self.must_be("viewer", viewer))?;
        Ok(asked.or(self.user()))
    }
}

fn allow(allowed: bool, detail: impl FnOnce() -> String) -> Result<()> {
    if allowed { Ok(()) } else { Err(Code::Forbidden.because(detail())) }
}
