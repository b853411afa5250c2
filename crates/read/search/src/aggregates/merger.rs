//! Lets DataFusion merge a state that it has no function for. The state travels as bytes.

use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, create_udaf};

/// One group's state.
pub(super) trait State: Debug + Default + Send + Sync + 'static {
    /// Adds what another state held.
    fn merge(&mut self, other: &[u8]);

    /// What [`Self::merge`] takes.
    fn to_bytes(&self) -> Vec<u8>;

    /// What the aggregate's `finish` is given. Its type must not depend on the state.
    fn result(&self) -> ScalarValue;

    /// About how much memory it holds.
    fn size(&self) -> usize;
}

/// The function that merges a `LargeBinary` column of such states.
pub(super) fn merger<S: State>(name: &str) -> Arc<AggregateUDF> {
    let bytes = vec![DataType::LargeBinary];
    let result_type = Arc::new(S::default().result().data_type());
    let create = Arc::new(|_: datafusion::logical_expr::function::AccumulatorArgs| {
        Ok(Box::new(Merging(S::default())) as Box<dyn Accumulator>)
    });
    Arc::new(create_udaf(name, bytes.clone(), result_type, Volatility::Immutable, create, Arc::new(bytes)))
}

#[derive(Debug)]
struct Merging<S>(S);

impl<S: State> Accumulator for Merging<S> {
    fn update_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.merge_batch(states)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for state in states[0].as_binary::<i64>().iter().flatten() {
            self.0.merge(state);
        }
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![ScalarValue::LargeBinary(Some(self.0.to_bytes()))])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        Ok(self.0.result())
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.0.size()
    }
}
