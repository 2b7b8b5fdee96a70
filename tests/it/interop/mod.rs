//! Tests that need real peers.

mod zabbix;
