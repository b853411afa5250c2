use crate::world::World;

const TEAMS: [&str; 8] = ["billing", "search", "auth", "media", "fraud", "mail", "stock", "ads"];
const EVENTS_PER_TEAM: usize = 10;

/// One of eighty kinds of event, each with five fields of its own.
pub(crate) fn line(world: &mut World) -> String {
    let team = world.pick(&TEAMS);
    let kind = world.skewed(EVENTS_PER_TEAM);
    let state = world.pick(&["ok", "queued", "retried", "refused"]);
    let count = world.skewed(2000);
    let user = world.user();
    let took = world.milliseconds();
    let id = world.random.u32(..);
    let own = format!(r#""state":"{state}","count":{count},"owner":"{user}","took":{took},"id":"{id:08x}""#);
    let time = world.now;
    let host = world.host();
    format!(
        r#"{{"time":"{time:.3}","level":"info","host":"{host}","service":"{team}","msg":"step {kind} done","{team}":{{"step{kind}":{{{own}}}}}}}"#
    )
}
