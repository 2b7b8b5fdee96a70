//! What a release promises: its names keep working, its data opens later, and backups restore.

mod backups;
mod names;
mod stock;
mod stored;
