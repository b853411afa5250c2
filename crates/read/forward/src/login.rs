//! Credentials from Secrets Manager. Nothing here can be printed.

use serde::Deserialize;

use crate::sink::Failure;

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Login {
    Password { username: String, password: String },
    ApiKey { api_key: String },
}

impl Login {
    pub(crate) async fn read(secret: &str) -> Result<Self, Failure> {
        let text =
            silt_secrets::read(secret).await.map_err(|error| Failure::Misconfigured(error.to_string()))?;
        // serde's own message could quote the secret.
        serde_json::from_str(&text).map_err(|_| {
            let shape = "JSON with the strings `username` and `password`, or `api_key`";
            Failure::Misconfigured(format!("the secret {secret} must be {shape}"))
        })
    }
}
