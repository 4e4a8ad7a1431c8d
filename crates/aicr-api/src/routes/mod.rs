//! Every route that takes a key. Each is a use case of the service, which checks the permission.

mod access;
mod connectors;
mod insights;
mod pull_requests;
mod repositories;
mod settings;

use crate::table::Table;

pub(crate) fn register(table: &mut Table) {
    repositories::register(table);
    settings::register(table);
    pull_requests::register(table);
    insights::register(table);
    connectors::register(table);
    access::register(table);
}
