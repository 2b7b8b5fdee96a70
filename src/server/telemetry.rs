//! Logs and metrics.

use std::{
    future::{Ready, ready},
    io::{IsTerminal, stderr},
    time::Duration,
};

use metrics::{describe_counter, describe_gauge, describe_histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tracing_subscriber::{EnvFilter, layer::SubscriberExt, util::SubscriberInitExt};

use super::log_limit::LogLimit;
use crate::{app, config::LogFormat, workers::Round};

pub const UPKEEP_INTERVAL: Duration = Duration::from_secs(2);

pub fn start_logs(format: Option<LogFormat>) {
    let filter = EnvFilter::try_from_env("TIDEGATE_LOG");
    log(filter.unwrap_or_else(|_| EnvFilter::new("warn,tidegate=info")), format);
}

pub fn log_errors_only() {
    log(EnvFilter::new("error"), Some(LogFormat::Text));
}

fn log(filter: EnvFilter, format: Option<LogFormat>) {
    let terminal = stderr().is_terminal();
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr);
    let logs = logs.with_target(false).with_ansi(terminal).log_internal_errors(false);
    match format.unwrap_or(if terminal { LogFormat::Text } else { LogFormat::Json }) {
        LogFormat::Text => logs.finish().with(LogLimit::default()).init(),
        LogFormat::Json => {
            let logs = logs.json().flatten_event(true).with_span_list(false);
            logs.finish().with(LogLimit::default()).init();
        }
    }
}

/// No label takes its value from a user, so the number of series is bounded.
pub fn start_metrics() -> anyhow::Result<PrometheusHandle> {
    const SECONDS: [f64; 9] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0];
    let handle = PrometheusBuilder::new().set_buckets(&SECONDS)?.install_recorder()?;
    describe_counter!("tidegate_decisions_total", "Committed decisions, by outcome and reason.");
    describe_counter!("tidegate_decision_batches_total", "Transactions that committed decisions.");
    describe_gauge!("tidegate_decisions_waiting", "Requests that wait to be decided.");
    describe_counter!("tidegate_requests_shed_total", "Requests and connections turned away.");
    describe_counter!("tidegate_datapoints_dropped_total", "Datapoints of series without room.");
    describe_counter!("tidegate_log_lines_dropped_total", "Lines beyond the log's rate.");
    describe_counter!("tidegate_http_requests_total", "Answered requests.");
    describe_histogram!("tidegate_http_request_duration_seconds", "Time to answer a request.");
    describe_gauge!("tidegate_http_connections", "Open connections.");
    describe_counter!("tidegate_alarm_evaluations_total", "Committed evaluations of alarms.");
    describe_counter!("tidegate_worker_errors_total", "Rounds of background work that failed.");
    describe_counter!("tidegate_worker_panics_total", "Panics of background work.");
    describe_gauge!("tidegate_worker_last_run_timestamp_seconds", "When background work last ran.");
    describe_counter!("tidegate_driver_calls_total", "Calls to drivers and load balancers.");
    describe_counter!("tidegate_receiver_calls_total", "Calls to the receivers of events.");
    describe_counter!("tidegate_events_total", "Events that were delivered or dropped.");
    describe_gauge!("tidegate_events_waiting", "Events that wait for a receiver.");
    describe_counter!("tidegate_clock_steps_total", "Steps of the database's clock.");
    describe_counter!("tidegate_config_reloads_total", "Reloads of the config file, by result.");
    describe_gauge!("tidegate_config_last_reload_successful", "0 after a reload that failed.");
    Ok(handle)
}

/// Folds samples into their histograms, where they would otherwise pile up between scrapes.
pub fn run_upkeep(handle: &PrometheusHandle) -> Ready<app::Result<Round>> {
    handle.run_upkeep();
    ready(Ok(Round::Finished))
}
