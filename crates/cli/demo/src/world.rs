//! The hosts, users and pages that the samples are about.

use fastrand::Rng;
use jiff::Timestamp;

pub(crate) struct World {
    pub random: Rng,
    pub now: Timestamp,
}

impl World {
    pub(crate) fn new(seed: u64, now: Timestamp) -> Self {
        Self { random: Rng::with_seed(seed), now }
    }

    /// A number below `count`, the small ones far more often.
    pub(crate) fn skewed(&mut self, count: usize) -> usize {
        ((count as f64 + 1.0).powf(self.random.f64()) as usize - 1).min(count - 1)
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.skewed(choices.len())]
    }

    pub(crate) fn host(&mut self) -> String {
        format!("{}-{:02}", self.pick(&["web", "api", "worker", "db"]), 1 + self.skewed(12))
    }

    pub(crate) fn user(&mut self) -> String {
        format!("u{}", 10_000 + self.skewed(50_000))
    }

    /// From the range that is reserved for benchmarks.
    pub(crate) fn address(&mut self) -> String {
        let [_, _, _, _, _, a, b, c] =
            (self.skewed(20_000) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes();
        format!("198.{}.{b}.{c}", 18 + a % 2)
    }

    pub(crate) fn uuid(&mut self) -> String {
        let hex = format!("{:032x}", self.random.u128(..));
        format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }

    /// A method, a path and a status.
    pub(crate) fn request(&mut self) -> (&'static str, String, u16) {
        let (method, path) = match self.skewed(7) {
            0 => ("GET", format!("/api/products/{}", 1000 + self.skewed(9000))),
            1 => ("GET", "/healthz".into()),
            2 => (
                "GET",
                format!(
                    "/search?q={}&page={}",
                    self.pick(&["boots", "tent", "lamp", "rope"]),
                    1 + self.skewed(9)
                ),
            ),
            3 => ("POST", "/api/cart".into()),
            4 => ("GET", format!("/static/app.{}.js", self.pick(&["9f1c2ab0", "47de88c1"]))),
            5 => ("GET", format!("/api/orders/{}", self.random.u32(100_000..999_999))),
            _ => ("POST", "/api/checkout".into()),
        };
        let trouble = if path == "/api/checkout" { 8 } else { 40 };
        let status = if self.random.u8(..trouble) == 0 {
            self.pick(&[404, 500, 401, 503])
        } else {
            self.pick(&[200, 200, 200, 304])
        };
        (method, path, status)
    }

    pub(crate) fn milliseconds(&mut self) -> f64 {
        (200.0 * (self.random.f64() * self.random.f64() * 7.0).exp()).round() / 100.0
    }
}
