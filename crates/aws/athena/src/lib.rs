//! Runs a query on Athena and pages through its result.
//!
//! [`Execution::start`] submits the query, [`Execution::wait`] polls until it has [`Finished`], and
//! [`Execution::page`] fetches the result one [`Page`] at a time.

use std::error::Error;
use std::time::Duration;

use aws_sdk_athena::Client;
use aws_sdk_athena::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_athena::types::{QueryExecutionContext, QueryExecutionState};
use backon::{BackoffBuilder, ExponentialBuilder};
use silt_s3::{AwsError, sdk_config};

const MAX_POLL_DELAY: Duration = Duration::from_secs(2);
/// Polling has no limit of its own, since Athena ends a query that runs too long.
const POLL_BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_factor(1.5)
    .with_max_delay(MAX_POLL_DELAY)
    .without_max_times();
const ROWS_PER_PAGE: i32 = 1000;

/// The result of a call to Athena.
pub type Result<T> = std::result::Result<T, AthenaError>;

/// Why a query gave no result.
#[derive(Debug, thiserror::Error)]
pub enum AthenaError {
    /// A call to Athena failed.
    #[error(transparent)]
    Aws(AwsError),
    /// Athena accepted the query without saying how to follow it.
    #[error("Athena gave the query no id")]
    NoId,
    /// The query ended in an error. Holds Athena's reason.
    #[error("the query failed: {0}")]
    Failed(String),
    /// A user or a limit of the workgroup stopped the query. Holds Athena's reason.
    #[error("the query was cancelled: {0}")]
    Cancelled(String),
}

impl<E: ProvideErrorMetadata + Error + Send + Sync + 'static> From<SdkError<E>> for AthenaError {
    fn from(error: SdkError<E>) -> Self {
        Self::Aws(error.into())
    }
}

/// A query that Athena has accepted.
pub struct Execution {
    client: Client,
    /// Athena's id for the query, by which its console finds it.
    pub id: String,
}

/// What a successful query cost.
pub struct Finished {
    /// The bytes read from S3, which Athena bills for.
    pub bytes_scanned: u64,
    /// How long Athena took, including time in its queue.
    pub time: Duration,
}

/// A column of a result.
pub struct Column {
    /// Its name or alias in the query.
    pub name: String,
    /// Athena's name for its type, such as `varchar`.
    pub kind: String,
}

/// Part of a result.
pub struct Page {
    /// The same on every page.
    pub columns: Vec<Column>,
    /// A value for each column, as text. A NULL is `None`.
    pub rows: Vec<Vec<Option<String>>>,
    /// The token to give [`Execution::page`] for the next page, if there is one.
    pub next: Option<String>,
}

impl Execution {
    /// Submits `sql`, in which bare table names refer to `database`.
    pub async fn start(workgroup: &str, database: &str, sql: &str) -> Result<Self> {
        let client = Client::new(sdk_config().await);
        let context = QueryExecutionContext::builder().database(database).build();
        let request = client.start_query_execution().work_group(workgroup).query_execution_context(context);
        let id = request.query_string(sql).send().await?.query_execution_id;
        Ok(Self { client, id: id.ok_or(AthenaError::NoId)? })
    }

    /// Waits until the query ends. Dropping the future leaves the query running.
    pub async fn wait(&self) -> Result<Finished> {
        let mut delays = POLL_BACKOFF.build();
        loop {
            if let Some(finished) = self.poll().await? {
                return Ok(finished);
            }
            tokio::time::sleep(delays.next().unwrap_or(MAX_POLL_DELAY)).await;
        }
    }

    /// Asks once how the query is doing. `None` means that it is queued or running.
    async fn poll(&self) -> Result<Option<Finished>> {
        let reply = self.client.get_query_execution().query_execution_id(&self.id).send().await?;
        let Some(execution) = reply.query_execution() else { return Ok(None) };
        let Some(status) = execution.status() else { return Ok(None) };
        let reason = status.state_change_reason().unwrap_or("no reason was given");
        match status.state() {
            Some(QueryExecutionState::Succeeded) => {
                let statistics = execution.statistics();
                let bytes = statistics.and_then(|found| found.data_scanned_in_bytes).unwrap_or(0);
                let millis = statistics.and_then(|found| found.total_execution_time_in_millis).unwrap_or(0);
                Ok(Some(Finished { bytes_scanned: bytes as u64, time: Duration::from_millis(millis as u64) }))
            }
            Some(QueryExecutionState::Failed) => Err(AthenaError::Failed(reason.to_owned())),
            Some(QueryExecutionState::Cancelled) => Err(AthenaError::Cancelled(reason.to_owned())),
            _ => Ok(None),
        }
    }

    /// Asks Athena to stop the query, and does not wait until it has.
    pub async fn cancel(&self) -> Result<()> {
        self.client.stop_query_execution().query_execution_id(&self.id).send().await?;
        Ok(())
    }

    /// The first page, or the one that an earlier page's `next` names.
    pub async fn page(&self, next: Option<String>) -> Result<Page> {
        let is_first = next.is_none();
        let request = self.client.get_query_results().query_execution_id(&self.id).max_results(ROWS_PER_PAGE);
        let reply = request.set_next_token(next).send().await?;
        let described = reply
            .result_set()
            .and_then(|set| set.result_set_metadata())
            .into_iter()
            .flat_map(|set| set.column_info());
        let columns: Vec<Column> = described
            .map(|column| Column { name: column.name.clone(), kind: column.r#type.clone() })
            .collect();
        let rows = reply.result_set().into_iter().flat_map(|set| set.rows());
        let mut rows: Vec<Vec<Option<String>>> =
            rows.map(|row| row.data().iter().map(|datum| datum.var_char_value.clone()).collect()).collect();
        // A SELECT's result begins with its column names, and that of SHOW or DESCRIBE does not.
        let names = || columns.iter().map(|column| Some(column.name.as_str()));
        if is_first && rows.first().is_some_and(|row| row.iter().map(Option::as_deref).eq(names())) {
            rows.remove(0);
        }
        Ok(Page { columns, rows, next: reply.next_token })
    }
}
