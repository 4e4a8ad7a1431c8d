//! One module for each page, with the forms that it sends.

pub mod audit;
pub mod backtest;
pub mod connectors;
pub mod github_app;
pub mod history;
pub mod home;
pub mod insights;
pub mod keys;
pub mod people;
pub mod pulls;
pub mod repos;
pub mod results;
pub mod settings;
mod settings_form;
pub mod sign_in;
