use crate::world::World;

const TEAMS: [&str; 8] = ["billing", "search", "auth", "media", "fraud", "mail", "stock", "ads"];
const EVENTS_PER_TEAM: usize = 10;

/// One of eighty kinds of event, each with five fields of its own.
pub(crate) fn line(world: &mut World) -> String {
    let (team, kind) = (world.pick(&TEAMS), world.skewed(EVENTS_PER_TEAM));
    let (state, count) = (world.pick(&["ok", "queued", "retried", "refused"]), world.skewed(2000));
    let (user, took, id) = (world.user(), world.milliseconds(), world.random.u32(..));
    let own = format!(r#""state":"{state}","count":{count},"owner":"{user}","took":{took},"id":"{id:08x}""#);
    let (time, host) = (world.now, world.host());
    format!(
        r#"{{"time":"{time:.3}","level":"info","host":"{host}","service":"{team}","msg":"step {kind} done","{team}":{{"step{kind}":{{{own}}}}}}}"#
    )
}
