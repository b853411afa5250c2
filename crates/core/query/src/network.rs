//! IP networks, and the addresses in a value that belong to one.

use std::net::{IpAddr, SocketAddr};
use std::ops::Range;

use ipnet::IpNet;

use crate::Pattern;
use crate::pattern::Edge;
use crate::words::is_word_char;

/// An IPv4 or IPv6 network, such as `10.0.0.0/8`.
#[derive(Clone, Debug)]
pub struct Network {
    addresses: IpNet,
    /// The network as the query wrote it. A log may name the network itself.
    text: Box<Pattern>,
    /// Whether an address may be anywhere in a value. Otherwise it must be the whole value.
    is_inside_text: bool,
}

impl Network {
    pub(crate) fn parse(text: &str, is_inside_text: bool) -> Option<Self> {
        let addresses = text.parse().ok()?;
        let edge = if is_inside_text { Edge::WordEnd } else { Edge::ValueEnd };
        Some(Self { addresses, text: Pattern::new(text, edge, edge).into(), is_inside_text })
    }

    /// Where `value` has an address of the network, or else the network's own text.
    pub(crate) fn find(&self, value: &str) -> Option<Range<usize>> {
        let address = if self.is_inside_text {
            let mut words = value.split(|c| !is_word_char(c) && c != '.' && c != ':');
            words.find_map(|word| self.find_in_word(word))
        } else {
            Some(value).filter(|value| self.holds(value))
        };
        let Some(address) = address else { return self.text.find(value) };
        let start = address.as_ptr().addr() - value.as_ptr().addr();
        Some(start..start + address.len())
    }

    /// Dots and colons are parts of addresses, but also join one to a label, a port or the end of a sentence.
    fn find_in_word<'a>(&self, word: &'a str) -> Option<&'a str> {
        let word = word.trim_matches('.');
        if !word.contains(['.', ':']) {
            return None;
        }
        // An IPv4 address is the first four numbers between colons, since tcpdump puts a dot before the port.
        let ipv4 =
            word.split(':').map(|part| part.match_indices('.').nth(3).map_or(part, |(end, _)| &part[..end]));
        let after_label = word.split_once(':').map_or(word, |(_, rest)| rest);
        let before_port = |text: &'a str| text.rsplit_once(':').map_or(text, |(rest, _)| rest);
        let ipv6 = [word, before_port(word), after_label, before_port(after_label)];
        // The first reading that is an address decides, or a part of one address could pass as another.
        let ipv6 = ipv6.into_iter().find(|text| text.parse::<IpAddr>().is_ok());
        ipv6.into_iter().chain(ipv4).find(|text| self.holds(text))
    }

    /// Whether all of `text` is an address of the network, with or without a port.
    fn holds(&self, text: &str) -> bool {
        let address =
            text.parse::<IpAddr>().or_else(|_| text.parse::<SocketAddr>().map(|socket| socket.ip()));
        address.is_ok_and(|address| {
            self.addresses.contains(&address) || self.addresses.contains(&address.to_canonical())
        })
    }
}
