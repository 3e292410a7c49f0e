//! User tokens: HS256 JWTs signed with the API key.

use std::time::Duration;

use fanline_model::{Code, Id, Result, Time};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde::Deserialize;

#[derive(Clone, Debug)]
pub struct Token {
    pub user: Id,
    pub may_write: bool,
    pub expires: Time,
}

#[derive(Deserialize)]
struct Claims {
    sub: Id,
    exp: f64,
    scope: Option<Scope>,
}

/// JWT libraries write either.
#[derive(Deserialize)]
#[serde(untagged)]
enum Scope {
    Spaced(String),
    Listed(Vec<String>),
}

pub fn sign(key: &str, user: &Id, write: bool, valid_for: Duration) -> String {
    let exp = (Time::now().plus(valid_for).0 as u64).div_ceil(1_000_000);
    let claims =
        serde_json::json!({"sub": user, "exp": exp, "scope": if write { "read write" } else { "read" }});
    let sign = |key| jsonwebtoken::encode(&Header::default(), &claims, &key);
    EncodingKey::from_secret(key.as_bytes()).and_then(sign).expect("an API key is long enough for HS256")
}

pub struct Verifier {
    key: DecodingKey,
    validation: Validation,
}

impl Verifier {
    pub fn new(key: &str) -> Verifier {
        let mut validation = Validation::new(Algorithm::HS256);
        (validation.leeway, validation.validate_aud, validation.validate_nbf) = (0, false, true);
        Verifier {
            key: DecodingKey::from_secret(key.as_bytes()).expect("an API key is long enough for HS256"),
            validation,
        }
    }

    pub fn verify(&self, token: &[u8]) -> Result<Token> {
        let refuse = |cause| Code::Unauthorized.because(format!("Authorization: {cause}"));
        let decoded =
            jsonwebtoken::decode::<Claims>(token, &self.key, &self.validation).map_err(|error| {
                refuse(match error.kind() {
                    ErrorKind::ExpiredSignature => "the token has expired",
                    ErrorKind::ImmatureSignature => "the token is not valid yet",
                    ErrorKind::Json(_) | ErrorKind::MissingRequiredClaim(_) => {
                        "a token needs a user id as sub, and a time as exp"
                    }
                    _ => "neither the API key nor an HS256 token signed with it",
                })
            })?;
        let Claims { sub, exp, scope } = decoded.claims;
        let may_write = match scope {
            Some(Scope::Spaced(scopes)) => scopes.split(' ').any(|scope| scope == "write"),
            Some(Scope::Listed(scopes)) => scopes.iter().any(|scope| scope == "write"),
            None => false,
        };
        let token = Token { user: sub, may_write, expires: Time((exp * 1e6) as i64) };
        if token.expires > Time::now() { Ok(token) } else { Err(refuse("the token has expired")) }
    }
}
