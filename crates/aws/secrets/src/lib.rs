//! Reads secrets from AWS Secrets Manager.

/// It never holds the secret's text.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the secret {id}: {cause}")]
pub struct SecretError {
    id: String,
    cause: String,
}

/// The current text of the secret with this name or ARN.
pub async fn read(id: &str) -> Result<String, SecretError> {
    let failed = |cause| SecretError { id: id.to_owned(), cause };
    let client = aws_sdk_secretsmanager::Client::new(silt_s3::sdk_config().await);
    let reply = client.get_secret_value().secret_id(id).send().await;
    let text = reply.map_err(|error| failed(silt_s3::describe(&error)))?.secret_string;
    text.ok_or_else(|| failed("it is binary, not text".into()))
}
