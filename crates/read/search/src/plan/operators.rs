//! A stream of batches, and DataFusion's operators on it. They keep within a query's memory, and spill past it.

use std::fmt;
use std::sync::{Arc, Mutex};

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute::{SortOptions, take_record_batch};
use arrow::datatypes::SchemaRef;
use datafusion::execution::memory_pool::{FairSpillPool, MemoryConsumer, MemoryReservation};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::AggregateUDF;
use datafusion::physical_expr::aggregate::AggregateExprBuilder;
use datafusion::physical_expr::expressions::col;
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::prelude::SessionConfig;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};

use crate::Result;
use crate::scan::{BatchStage, conform};
use crate::stats::lock;

/// Small enough that a batch of the largest rows fits Arrow's offsets.
const BATCH_ROWS: usize = 1024;
const MAX_INPUT_ROWS: usize = 8192;
/// A sort with a limit keeps that many rows in memory and cannot spill, so a larger limit is applied after it.
const MAX_SORT_LIMIT: usize = 20_000;

/// The memory and the temporary files of one run.
pub(crate) struct Resources {
    pub runtime: Arc<RuntimeEnv>,
    pub config: SessionConfig,
}

impl Resources {
    pub(crate) fn new(memory_limit: usize) -> Result<Self> {
        let runtime = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(FairSpillPool::new(memory_limit)))
            .build_arc()?;
        let mut config = SessionConfig::new().with_batch_size(BATCH_ROWS);
        let reserve = &mut config.options_mut().execution.sort_spill_reservation_bytes;
        *reserve = (*reserve).min(memory_limit / 16);
        Ok(Self { runtime, config })
    }

    /// Memory for work that cannot spill. Growing it fails once the run is at its limit.
    pub(crate) fn reservation(&self, purpose: &str) -> MemoryReservation {
        MemoryConsumer::new(purpose).register(&self.runtime.memory_pool)
    }

    fn run(&self, plan: Arc<dyn ExecutionPlan>) -> Result<Batches> {
        let context = TaskContext::default()
            .with_runtime(self.runtime.clone())
            .with_session_config(self.config.clone());
        Ok(plan.execute(0, Arc::new(context))?.into())
    }
}

pub(crate) struct Batches {
    pub schema: SchemaRef,
    pub stream: BoxStream<'static, Result<RecordBatch>>,
}

impl From<SendableRecordBatchStream> for Batches {
    fn from(batches: SendableRecordBatchStream) -> Self {
        Self { schema: batches.schema(), stream: batches.err_into().boxed() }
    }
}

impl Batches {
    pub(crate) fn map(self, stage: BatchStage) -> Result<Self> {
        let schema = conform(&stage(RecordBatch::new_empty(self.schema))?)?.schema();
        Ok(Self { schema, stream: self.stream.map(move |batch| conform(&stage(batch?)?)).boxed() })
    }

    /// The first `limit` rows. No more batches are asked for than those take.
    pub(crate) fn take(self, limit: usize) -> Self {
        let taken = stream::try_unfold((self.stream, limit), async |(mut batches, left)| {
            if left == 0 {
                return Ok(None);
            }
            let Some(batch) = batches.try_next().await? else { return Ok(None) };
            let rows = batch.num_rows().min(left);
            Ok(Some((batch.slice(0, rows), (batches, left - rows))))
        });
        Self { schema: self.schema, stream: taken.boxed() }
    }

    /// Sorts by the columns `by`. Rows past `limit` may be left out.
    pub(crate) fn sort(
        self,
        by: &[(String, SortOptions)],
        limit: Option<usize>,
        resources: &Resources,
    ) -> Result<Self> {
        let mut keys = Vec::new();
        for (name, options) in by {
            keys.push(PhysicalSortExpr::new(col(name, &self.schema)?, *options));
        }
        let Some(ordering) = LexOrdering::new(keys) else { return Ok(self) };
        let limit = limit.filter(|limit| (1..=MAX_SORT_LIMIT).contains(limit));
        resources
            .run(Arc::new(SortExec::new(ordering, self.in_small_batches().into_plan()?).with_fetch(limit)))
    }

    /// Gives one row for each combination of `keys`, in which each of `states` has been merged by its function.
    pub(crate) fn merge(
        self,
        keys: &[String],
        states: &[(String, Arc<AggregateUDF>)],
        resources: &Resources,
    ) -> Result<Self> {
        // The operator finds its columns by their places.
        let names = keys.iter().chain(states.iter().map(|(name, _)| name));
        let places: Vec<usize> =
            names.map(|name| self.schema.index_of(name)).collect::<std::result::Result<_, _>>()?;
        let schema = Arc::new(self.schema.project(&places)?);
        let stream = self.stream.map(move |batch| Ok(batch?.project(&places)?)).boxed();

        let mut groups = Vec::new();
        for name in keys {
            groups.push((col(name, &schema)?, name.clone()));
        }
        let mut aggregates = Vec::new();
        for (name, function) in states {
            let builder = AggregateExprBuilder::new(function.clone(), vec![col(name, &schema)?]);
            aggregates.push(Arc::new(builder.schema(schema.clone()).alias(name).build()?));
        }
        let input = Self { schema: schema.clone(), stream }.in_small_batches().into_plan()?;
        let groups = PhysicalGroupBy::new_single(groups);
        let no_filters = vec![None; aggregates.len()];
        resources.run(Arc::new(AggregateExec::try_new(
            AggregateMode::Final,
            groups,
            aggregates,
            no_filters,
            input,
            schema,
        )?))
    }

    /// The operators decide whether to spill only between batches, and count a slice as all that it was cut from.
    fn in_small_batches(self) -> Self {
        let pieces = |batch: RecordBatch| {
            let rows = batch.num_rows();
            stream::iter((0..rows).step_by(MAX_INPUT_ROWS)).map(move |start| {
                if rows <= MAX_INPUT_ROWS {
                    return Ok(batch.clone());
                }
                let indexes =
                    UInt32Array::from_iter_values(start as u32..rows.min(start + MAX_INPUT_ROWS) as u32);
                Ok(take_record_batch(&batch, &indexes)?)
            })
        };
        Self { schema: self.schema, stream: self.stream.map_ok(pieces).try_flatten().boxed() }
    }

    /// A leaf of a DataFusion plan, which can be run once.
    pub(crate) fn into_plan(self) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = self.schema.clone();
        let partition = Arc::new(RunOnce { schema: self.schema, stream: Mutex::new(Some(self.stream)) });
        Ok(Arc::new(StreamingTableExec::try_new(schema, vec![partition], None, [], false, None)?))
    }
}

struct RunOnce {
    schema: SchemaRef,
    stream: Mutex<Option<BoxStream<'static, Result<RecordBatch>>>>,
}

impl fmt::Debug for RunOnce {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("RunOnce")
    }
}

impl PartitionStream for RunOnce {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let batches = lock(&self.stream).take().expect("each plan is run once");
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), batches.err_into()))
    }
}
