use crate::world::World;

pub(crate) fn line(world: &mut World) -> String {
    let (level, rest) = match world.skewed(4) {
        0 | 1 => {
            let (method, path, status) = world.request();
            let took = world.milliseconds();
            let request = format!(r#"method={method} path="{path}" status={status} duration={took}ms"#);
            ("info", format!(r#""request served" {request} user={}"#, world.user()))
        }
        2 => {
            ("debug", format!(r#""cache miss" key=product:{} peer={}"#, world.skewed(9000), world.address()))
        }
        _ => {
            let cause = world.pick(&["context deadline exceeded", "too many open files"]);
            ("warn", format!(r#""retrying" attempt={} err="{cause}""#, 1 + world.skewed(5)))
        }
    };
    let time = world.now;
    let host = world.host();
    let trace = world.random.u64(..);
    format!("ts={time:.3} level={level} host={host} msg={rest} trace_id={trace:016x}")
}
