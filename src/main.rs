//! The `tidegate` binary.

/// Requests are allocated on one thread and freed on another, which libc's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // It fails only if a provider is installed already.
    #[expect(deprecated, reason = "ring builds without cmake, and sqlx already brings it")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    tidegate::cli::main()
}
