//! Runs a query on Athena and pages through its result.

use std::error::Error;
use std::time::Duration;

use aws_sdk_athena::Client;
use aws_sdk_athena::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_athena::types::{QueryExecutionContext, QueryExecutionState};
use silt_s3::{describe, sdk_config};

const FIRST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const ROWS_PER_PAGE: i32 = 1000;

pub type Result<T> = std::result::Result<T, AthenaError>;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct AthenaError(String);

impl<E: ProvideErrorMetadata + Error + 'static> From<SdkError<E>> for AthenaError {
    fn from(error: SdkError<E>) -> Self {
        Self(describe(&error))
    }
}

/// A query that Athena has accepted.
pub struct Execution {
    client: Client,
    pub id: String,
}

pub struct Finished {
    pub bytes_scanned: u64,
    pub time: Duration,
}

pub struct Column {
    pub name: String,
    /// Athena's name for its type, such as `varchar`.
    pub kind: String,
}

/// Part of a result. A NULL is absent.
pub struct Page {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Option<String>>>,
    pub next: Option<String>,
}

impl Execution {
    pub async fn start(workgroup: &str, database: &str, sql: &str) -> Result<Self> {
        let client = Client::new(sdk_config().await);
        let context = QueryExecutionContext::builder().database(database).build();
        let request = client.start_query_execution().work_group(workgroup).query_execution_context(context);
        let id = request.query_string(sql).send().await?.query_execution_id;
        Ok(Self { client, id: id.ok_or_else(|| AthenaError("Athena gave the query no id".into()))? })
    }

    pub async fn wait(&self) -> Result<Finished> {
        let mut pause = FIRST_WAIT;
        loop {
            let execution =
                self.client.get_query_execution().query_execution_id(&self.id).send().await?.query_execution;
            let (status, statistics) =
                execution.map(|found| (found.status, found.statistics)).unwrap_or_default();
            let reason = status
                .as_ref()
                .and_then(|status| status.state_change_reason())
                .unwrap_or("no reason was given");
            match status.as_ref().and_then(|status| status.state()) {
                Some(QueryExecutionState::Succeeded) => {
                    let figures = statistics
                        .map(|found| (found.data_scanned_in_bytes, found.total_execution_time_in_millis));
                    let [bytes_scanned, millis] = <[_; 2]>::from(figures.unwrap_or_default())
                        .map(|figure| figure.unwrap_or_default() as u64);
                    return Ok(Finished { bytes_scanned, time: Duration::from_millis(millis) });
                }
                Some(QueryExecutionState::Failed) => {
                    return Err(AthenaError(format!("the query failed: {reason}")));
                }
                Some(QueryExecutionState::Cancelled) => {
                    return Err(AthenaError(format!("the query was cancelled: {reason}")));
                }
                _ => tokio::time::sleep(pause).await,
            }
            pause = LONGEST_WAIT.min(pause * 3 / 2);
        }
    }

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
