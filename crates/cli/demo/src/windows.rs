use crate::world::World;

/// An event of a domain controller's Security log.
pub(crate) fn line(world: &mut World) -> String {
    let address = world.address();
    let port = world.random.u16(49_152..);
    let (id, account, status) = match world.skewed(5) {
        0 => (4624, world.user(), "0x0"),
        1 => (4769, world.user(), "0x0"),
        2 => (4634, world.user(), "0x0"),
        3 => (4768, world.user(), "0x0"),
        _ => (4625, world.pick(&["Administrator", "svc-backup", "guest", "scanner"]).into(), "0xc000006d"),
    };
    let keywords = if id == 4625 { "0x8010000000000000" } else { "0x8020000000000000" };
    let time = world.now;
    let controller = 1 + world.skewed(3);
    let record = time.as_millisecond() / 10;
    format!(
        "<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System>\
         <Provider Name='Microsoft-Windows-Security-Auditing'/><EventID>{id}</EventID><Level>0</Level>\
         <Keywords>{keywords}</Keywords><TimeCreated SystemTime='{time:.7}'/>\
         <EventRecordID>{record}</EventRecordID><Channel>Security</Channel>\
         <Computer>dc{controller}.corp.example.com</Computer></System><EventData>\
         <Data Name='TargetUserName'>{account}</Data><Data Name='TargetDomainName'>CORP</Data>\
         <Data Name='Status'>{status}</Data><Data Name='IpAddress'>{address}</Data>\
         <Data Name='IpPort'>{port}</Data></EventData></Event>"
    )
}
