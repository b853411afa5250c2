//! One target of one source.

use std::sync::Arc;

use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};
use silt_config::{Config, Forward, Name, Source};
use silt_lake::quarantine::{self, Item};
use silt_lake::{Clock, Columns, RawRows, SourceLake};
use silt_query::Filter;
use silt_row::Row;

use crate::cloudwatch::CloudWatch;
use crate::filter::TargetFilter;
use crate::kafka::Kafka;
use crate::opensearch::OpenSearch;
use crate::retry::with_retries;
use crate::route::Route;
use crate::sink::{Failure, Sink};
use crate::{Delivery, ForwardError, Result, Tally};

/// After this a sink is opened afresh, which picks up a rotated secret, new partitions or a new loop.
const SINK_LIFETIME: SignedDuration = SignedDuration::from_mins(5);

/// Sends one source's rows to one of its targets. Keep it between objects: it holds the connection, and the
/// concurrency that the target has been found to take.
pub struct Forwarder {
    lake_name: Name,
    source: Source,
    forward: Forward,
    route: Arc<Route>,
    clock: Clock,
    /// The open sink, and when it was opened.
    sink: Option<(Arc<dyn Sink>, Timestamp)>,
}

impl Forwarder {
    /// For the target that `config` calls `target` under `lake`'s source. Nothing is contacted until it is used.
    pub fn new(config: &Config, lake: SourceLake, target: &str, clock: Clock) -> Result<Self> {
        let source = config.source(&lake.source)?;
        let Some((target, forward)) = source.forward.iter().find(|(name, _)| name.as_str() == target) else {
            return Err(ForwardError::UnknownTarget { of: lake.source, target: target.to_owned() });
        };
        let mut route = Route { lake, target: target.clone(), filter: None, limit: Default::default() };
        if let Some(filter) = &forward.filter {
            match Filter::parse(filter) {
                Ok(query) => route.filter = Some(query),
                Err(why) => return Err(route.failed(Failure::Misconfigured(format!("its filter: {why}")))),
            }
        }
        Ok(Self {
            lake_name: config.name.clone(),
            forward: forward.clone(),
            source,
            route: Arc::new(route),
            clock,
            sink: None,
        })
    }

    /// The source's part of the lake.
    pub fn lake(&self) -> &SourceLake {
        &self.route.lake
    }

    /// Connects if need be, and begins a delivery of rows that the caller supplies.
    pub async fn start(&mut self) -> Result<Delivery> {
        self.start_with_prefix("").await
    }

    /// Sends the rows of the object at `key`, which is in the form of `raw/`.
    pub async fn send_object(&mut self, key: &str) -> Result<Tally> {
        self.send_object_with_prefix(key, "").await
    }

    /// Deletes the indices that are past `hot_days`, and returns their names.
    pub async fn expire(&mut self) -> Result<Vec<String>> {
        if self.forward.opensearch.is_none() || self.source.retention.hot_days.is_none() {
            return Ok(Vec::new());
        }
        self.sink().await?.expire((self.clock)()).await.map_err(|failure| self.route.failed(failure))
    }

    async fn start_with_prefix(&mut self, quarantine_prefix: &str) -> Result<Delivery> {
        let sink = self.sink().await?;
        let filter = match &self.route.filter {
            Some(query) if query.field_names().next().is_some() => Some(TargetFilter::new(
                &self.route.lake.source,
                query.clone(),
                self.route.lake.columns().await?,
            )),
            Some(query) => {
                Some(TargetFilter::new(&self.route.lake.source, query.clone(), Columns::default()))
            }
            None => None,
        };
        Ok(Delivery::new(self.route.clone(), sink, filter, quarantine_prefix, (self.clock)()))
    }

    async fn send_object_with_prefix(&mut self, key: &str, quarantine_prefix: &str) -> Result<Tally> {
        let delivery = self.start_with_prefix(quarantine_prefix).await?;
        let store = &self.route.lake.store;
        let outcome = send_rows(store.get(key).await?.bytes, &store.url(key), delivery).await;
        if let Err(ForwardError::Target { .. }) = outcome {
            // The next object opens the sink afresh, in case a secret or the target has changed.
            self.sink = None;
        }
        outcome
    }

    /// The open sink, or a new one if there is none or it is past [`SINK_LIFETIME`].
    async fn sink(&mut self) -> Result<Arc<dyn Sink>> {
        let now = (self.clock)();
        if let Some((sink, opened_at)) = &self.sink
            && now.duration_since(*opened_at) < SINK_LIFETIME
        {
            return Ok(sink.clone());
        }
        let opened = with_retries(|| Box::pin(self.open())).await;
        let sink = opened.map_err(|failure| self.route.failed(failure))?;
        self.sink = Some((sink.clone(), now));
        Ok(sink)
    }

    async fn open(&self) -> std::result::Result<Arc<dyn Sink>, Failure> {
        let lake = &self.lake_name;
        let source = &self.route.lake.source;
        let clock = self.clock.clone();
        Ok(match &self.forward {
            Forward { opensearch: Some(target), .. } => {
                Arc::new(OpenSearch::open(target, lake, source, &self.source, clock).await?)
            }
            Forward { cloudwatch: Some(target), .. } => {
                Arc::new(CloudWatch::open(target, lake, source, clock).await?)
            }
            Forward { kafka: Some(target), .. } => Arc::new(Kafka::open(target, clock).await?),
            _ => return Err(Failure::Misconfigured("it names no destination".into())),
        })
    }
}

async fn send_rows(object: Bytes, url: &str, mut delivery: Delivery) -> Result<Tally> {
    let not_rows = |cause| ForwardError::NotRows { url: url.to_owned(), cause };
    // A row that has been sent cannot be taken back, and gzip has its checksum at its end.
    RawRows::verify(&object).map_err(not_rows)?;
    let mut rows = RawRows::new(object);
    let mut row = Row::default();
    while rows.read(&mut row).map_err(not_rows)? {
        delivery.push(&row).await?;
    }
    delivery.finish().await
}

/// Sends rows that a target refused to that target again, and takes `item` out of quarantine. They never go
/// to `raw/`, as the lake has them already. What is refused again comes back as a new item.
pub async fn retry_refused(config: &Config, lake: &SourceLake, item: &Item, clock: Clock) -> Result<Tally> {
    let mut forwarder = Forwarder::new(config, lake.clone(), item.note.target(), clock)?;
    // Without a prefix, rows that are refused again would get the name of the item that is removed below.
    let quarantine_prefix = format!("{}-", item.id);
    let tally =
        forwarder.send_object_with_prefix(&quarantine::data_key(lake, &item.id), &quarantine_prefix).await?;
    quarantine::remove(lake, &item.id).await?;
    Ok(tally)
}
