//! What must be refused, hidden or survived.

mod community_leaks;
#[cfg(target_os = "linux")]
mod full_disk;
mod leaks;
mod malformed;
mod moderation_leaks;
mod notification_leaks;
mod oversized;
mod permissions;
mod slow;
mod socket;
mod survey;

use serde_json::Value;

use crate::support::Client;

/// An operation of the OpenAPI document.
struct Route {
    method: String,
    /// Like `/v1/users/{}/feed`.
    path: String,
    operation: Value,
}

async fn routes(server: &Client) -> Vec<Route> {
    let document = server.get("/openapi.json").await.is(200);
    let mut routes = vec![];
    for (path, operations) in document["paths"].as_object().unwrap() {
        let segments = path.split('/').map(|segment| if segment.starts_with('{') { "{}" } else { segment });
        let path = segments.collect::<Vec<_>>().join("/");
        for (method, operation) in operations.as_object().unwrap() {
            if operation.get("responses").is_some() {
                routes.push(Route {
                    method: method.to_uppercase(),
                    path: path.clone(),
                    operation: operation.clone(),
                });
            }
        }
    }
    assert!(routes.len() > 30, "the document lists only {} operations", routes.len());
    routes
}

impl Route {
    /// With these in place of the path's parameters.
    fn filled(&self, values: &[&str]) -> String {
        values.iter().fold(self.path.clone(), |path, value| path.replacen("{}", value, 1))
    }

    fn takes(&self, parameter: &str) -> bool {
        let all = self.operation["parameters"].as_array();
        all.is_some_and(|all| all.iter().any(|it| it["name"] == parameter && it["in"] == "query"))
    }
}
