//! One module for each page, with the forms that it sends.
//!
//! In most of them `show` answers a visit, `act` answers a form, and `draw` makes the page for
//! both, since a refused form is shown again.

pub mod audit;
pub mod backtest;
mod connector_form;
pub mod connectors;
pub mod github_app;
pub mod guide;
pub mod history;
pub mod home;
pub mod insights;
pub mod keys;
pub mod merges;
pub mod people;
pub mod pulls;
pub mod repos;
pub mod results;
mod setting_summary;
pub mod settings;
pub mod sign_in;
mod stored_setting;
pub mod tuning;
