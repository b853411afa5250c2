//! The access logs of Application and Classic Load Balancers.

use crate::draft::Draft;
use crate::request::read_request;
use crate::scan::{is_number, quoted, word};
use crate::time::{self, Clock};

#[derive(Clone, Copy)]
enum Column {
    Text(&'static str),
    Number(&'static str),
    /// `address:port`
    Peer(&'static str, &'static str),
    Request,
}

/// What follows the time and the load balancer's name. A Classic Load Balancer stops after the TLS protocol.
const COLUMNS: [Column; 30] = {
    use Column::{Number, Peer, Request, Text};
    [
        Peer("client_ip", "client_port"),
        Peer("target_ip", "target_port"),
        Number("request_processing_time"),
        Number("target_processing_time"),
        Number("response_processing_time"),
        Number("elb_status_code"),
        Number("target_status_code"),
        Number("received_bytes"),
        Number("sent_bytes"),
        Request,
        Text("user_agent"),
        Text("ssl_cipher"),
        Text("ssl_protocol"),
        Text("target_group_arn"),
        Text("trace_id"),
        Text("domain_name"),
        Text("chosen_cert_arn"),
        Number("matched_rule_priority"),
        Text("request_creation_time"),
        Text("actions_executed"),
        Text("redirect_url"),
        Text("error_reason"),
        Text("target_port_list"),
        Text("target_status_code_list"),
        Text("classification"),
        Text("classification_reason"),
        Text("conn_trace_id"),
        Text("transformed_host"),
        Text("transformed_uri"),
        Text("request_transform_status"),
    ]
};

pub(super) fn read(line: &str, clock: &Clock, draft: &mut Draft) -> Option<()> {
    let (kind, stamped) = match word(line) {
        (kind @ ("http" | "https" | "h2" | "grpcs" | "ws" | "wss"), rest) => (kind, rest),
        _ => ("", line),
    };
    let (written, rest) = time::leading(stamped)?;
    let time_text = &stamped[..stamped.len() - rest.len()];
    let (balancer, mut rest) = word(rest.strip_prefix(' ')?);
    // Before the draft is touched, check for a client's port, a processing time and a quoted request.
    word(rest).0.rsplit_once(':').filter(|(_, port)| is_number(port))?;
    let mut ahead = rest.splitn(10, ' ');
    ahead.nth(2)?.parse::<f64>().ok()?;
    ahead.nth(6).filter(|request| request.starts_with('"'))?;

    draft.set_time(clock.resolve(written), time_text);
    draft.row.service = Some(draft.keep(balancer));
    draft.field_unless_dash("type", kind);
    for column in COLUMNS {
        let (value, after) = next_value(rest);
        rest = after;
        match column {
            Column::Text(name) => draft.field_unless_dash(name, value),
            Column::Number(name) => draft.number(name, value),
            Column::Peer(address_name, port_name) => {
                let (address, port) = value.rsplit_once(':').unwrap_or((value, ""));
                draft.field_unless_dash(address_name, address.trim_matches(['[', ']']));
                draft.number(port_name, port);
            }
            Column::Request => read_request(value, draft),
        }
    }
    // AWS adds columns at the end from time to time.
    draft.field_unless_dash("extra", rest);
    Some(())
}

fn next_value(text: &str) -> (&str, &str) {
    let Some(opened) = text.strip_prefix('"') else { return word(text) };
    match quoted(opened) {
        Some((value, "")) => (value, ""),
        Some((value, rest)) if rest.starts_with(' ') => (value, &rest[1..]),
        // A client's own quotes are not always escaped.
        _ => opened.split_once("\" ").unwrap_or((opened, "")),
    }
}
