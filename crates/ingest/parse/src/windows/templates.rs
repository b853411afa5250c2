//! The names of the event data, in order, of the security events that people query most.
//! New versions of Windows add names only at the end.

use crate::draft::Draft;

const SUBJECT: &str = "SubjectUserSid SubjectUserName SubjectDomainName SubjectLogonId";
const TARGET: &str = "TargetUserName TargetDomainName TargetSid";
const LOGON: &str = "TargetUserSid TargetUserName TargetDomainName";
const PACKAGE: &str = "LogonType LogonProcessName AuthenticationPackageName WorkstationName";
const CALLER: &str = "ProcessId ProcessName IpAddress IpPort";
const NTLM: &str = "TransmittedServices LmPackageName KeyLength";

pub(super) fn names(event_id: &str) -> impl Iterator<Item = &'static str> {
    let groups: &[&str] = match event_id {
        "4624" => &[SUBJECT, LOGON, "TargetLogonId", PACKAGE, "LogonGuid", NTLM, CALLER],
        "4625" => &[SUBJECT, LOGON, "Status FailureReason SubStatus", PACKAGE, NTLM, CALLER],
        "4634" | "4647" => &[LOGON, "TargetLogonId LogonType"],
        "4648" => &[
            SUBJECT,
            "LogonGuid TargetUserName TargetDomainName TargetLogonGuid",
            "TargetServerName TargetInfo",
            CALLER,
        ],
        "4672" => &[SUBJECT, "PrivilegeList"],
        "4688" => &[SUBJECT, "NewProcessId NewProcessName TokenElevationType ProcessId CommandLine"],
        "4720" => &[TARGET, SUBJECT, "PrivilegeList SamAccountName DisplayName UserPrincipalName"],
        "4722" | "4724" | "4725" | "4740" | "4767" => &[TARGET, SUBJECT],
        "4723" | "4726" => &[TARGET, SUBJECT, "PrivilegeList"],
        "4728" | "4729" | "4732" | "4733" | "4756" | "4757" => {
            &["MemberName MemberSid", TARGET, SUBJECT, "PrivilegeList"]
        }
        "4738" => &["Dummy", TARGET, SUBJECT, "PrivilegeList SamAccountName DisplayName UserPrincipalName"],
        "4768" => &[
            TARGET,
            "ServiceName ServiceSid TicketOptions Status TicketEncryptionType PreAuthType",
            "IpAddress IpPort",
        ],
        "4769" => &[
            "TargetUserName TargetDomainName ServiceName ServiceSid TicketOptions",
            "TicketEncryptionType IpAddress IpPort Status LogonGuid TransmittedServices",
        ],
        "4771" => &["TargetUserName TargetSid ServiceName TicketOptions Status PreAuthType IpAddress IpPort"],
        "4776" => &["PackageName TargetUserName Workstation Status"],
        _ => &[],
    };
    groups.iter().flat_map(|group| group.split(' '))
}

/// Adds the value at `index`, from 0, of event data that has no names.
pub(super) fn add_unnamed(index: usize, value: &str, draft: &mut Draft) {
    draft.field(&format!("param{}", index + 1), value);
}
