//! Failed calls to AWS, worded for people.

use std::error::Error;
use std::fmt;

use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};

/// A failed call to any AWS service. It displays as [`describe`] words it.
#[derive(Debug)]
pub struct AwsError {
    /// The SDK's own error. It is not given as the `source`, since a report would then say everything twice.
    pub cause: Box<dyn Error + Send + Sync>,
    description: String,
}

impl<E: ProvideErrorMetadata + Error + Send + Sync + 'static> From<SdkError<E>> for AwsError {
    fn from(error: SdkError<E>) -> Self {
        Self { description: describe(&error), cause: Box::new(error) }
    }
}

impl fmt::Display for AwsError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.description)
    }
}

impl Error for AwsError {}

/// An SDK error in one line: the service's own words, or else the chain of causes.
pub fn describe<E: ProvideErrorMetadata + Error + 'static>(error: &SdkError<E>) -> String {
    match error.code() {
        Some(code) => format!("{code}: {}", error.message().unwrap_or("no details")),
        None => describe_chain(error),
    }
}

/// An error and all of its causes in one line, outermost first.
pub fn describe_chain(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |cause| (*cause).source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
