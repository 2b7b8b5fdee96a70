//! The `tidegate` binary.

#[tokio::main]
async fn main() -> std::process::ExitCode {
    // It fails only if a provider is installed already.
    #[expect(deprecated, reason = "ring builds without cmake, and sqlx already brings it")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    tidegate::cli::main().await
}
