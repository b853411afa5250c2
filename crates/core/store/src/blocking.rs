/// Runs blocking or CPU-bound work where it cannot hold up requests in flight.
/// Outside a Tokio runtime it runs in place, which keeps simulations repeatable.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let Ok(runtime) = tokio::runtime::Handle::try_current() else { return work() };
    match runtime.spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // Cancelled: the runtime is shutting down, and is about to drop this future.
        Err(_) => std::future::pending().await,
    }
}
