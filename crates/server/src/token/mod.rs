//! User tokens: HS256 JWTs signed with the API key.

mod hs256;

use std::time::Duration;

use fanline_model::{Code, Error, Id, Result, Time};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde::Deserialize;

/// The `aud` of a token that has one.
const AUDIENCE: &str = "fanline";
/// How far the signer's clock may be ahead of this node's.
const LEEWAY: Duration = Duration::from_secs(30);
/// As seconds this is 30,000 years away; as milliseconds it passed in 2001.
const TOO_MANY_SECONDS: f64 = 1e12;

#[derive(Clone, Debug)]
pub struct Token {
    pub user: Id,
    pub may_write: bool,
    /// From `iat`, if the token has it.
    pub issued: Option<Time>,
    pub expires: Time,
}

/// Times are seconds since 1970, and may have a fraction.
#[derive(Deserialize)]
struct Claims {
    sub: Id,
    exp: f64,
    nbf: Option<f64>,
    iat: Option<f64>,
    aud: Option<OneOrMany>,
    scope: Option<OneOrMany>,
}

/// JWT libraries write either.
#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

pub fn sign(key: &str, user: &Id, write: bool, valid_for: Duration) -> String {
    hs256::install();
    let now = Time::now();
    let claims = serde_json::json!({
        "sub": user,
        "iat": now.0 as f64 / 1e6,
        "exp": (now.plus(valid_for).0 as u64).div_ceil(1_000_000),
        "scope": if write { "read write" } else { "read" },
    });
    let sign = |key| jsonwebtoken::encode(&Header::default(), &claims, &key);
    EncodingKey::from_secret(key.as_bytes()).and_then(sign).expect("an API key is long enough for HS256")
}

pub struct Verifier {
    keys: Vec<DecodingKey>,
    signature_only: Validation,
}

impl Verifier {
    /// Accepts the tokens that any of `keys` signed.
    pub fn new(keys: &[String]) -> Verifier {
        hs256::install();
        let decoding_key = |key: &String| {
            DecodingKey::from_secret(key.as_bytes()).expect("an API key is long enough for HS256")
        };
        // The library rounds times to seconds and has one leeway for all, so `Claims` checks itself.
        let mut signature_only = Validation::new(Algorithm::HS256);
        signature_only.required_spec_claims.clear();
        signature_only.validate_exp = false;
        signature_only.validate_aud = false;
        Verifier { keys: keys.iter().map(decoding_key).collect(), signature_only }
    }

    pub fn verify(&self, token: &[u8]) -> Result<Token> {
        for key in &self.keys {
            match jsonwebtoken::decode::<Claims>(token, key, &self.signature_only) {
                Ok(decoded) => return decoded.claims.check(Time::now()),
                Err(error) if matches!(error.kind(), ErrorKind::Json(_)) => {
                    return Err(refuse(
                        "a token needs a user id as sub and a time as exp; times are numbers",
                    ));
                }
                Err(_) => {}
            }
        }
        Err(refuse("neither the API key nor an HS256 token signed with it"))
    }
}

impl Claims {
    fn check(self, now: Time) -> Result<Token> {
        let is_for_fanline = match self.aud {
            Some(OneOrMany::One(audience)) => audience == AUDIENCE,
            Some(OneOrMany::Many(audiences)) => audiences.iter().any(|audience| audience == AUDIENCE),
            None => true,
        };
        if !is_for_fanline {
            return Err(refuse(&format!("the token is for another service: its aud is not {AUDIENCE:?}")));
        }

        let expires = time("exp", self.exp)?;
        let begins = self.nbf.map(|seconds| time("nbf", seconds)).transpose()?;
        let issued = self.iat.map(|seconds| time("iat", seconds)).transpose()?;
        if expires <= now {
            return Err(refuse("the token has expired"));
        }
        for (claim, time) in [("nbf", begins), ("iat", issued)] {
            if time.is_some_and(|time| time > now.plus(LEEWAY)) {
                return Err(refuse(&format!("the token is not valid yet: its {claim} is in the future")));
            }
        }

        let may_write = match self.scope {
            Some(OneOrMany::One(scopes)) => scopes.split(' ').any(|scope| scope == "write"),
            Some(OneOrMany::Many(scopes)) => scopes.iter().any(|scope| scope == "write"),
            None => false,
        };
        Ok(Token { user: self.sub, may_write, issued, expires })
    }
}

fn time(claim: &str, seconds: f64) -> Result<Time> {
    if seconds >= TOO_MANY_SECONDS {
        return Err(refuse(&format!("the token's {claim} must be in seconds, not milliseconds")));
    }
    Ok(Time((seconds * 1e6).round() as i64))
}

fn refuse(cause: &str) -> Error {
    Code::Unauthorized.because(format!("Authorization: {cause}"))
}
