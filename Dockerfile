# Both images must be the same Debian release, because the binary links to its C library.
ARG BUILD_IMAGE=rust:1.95-slim-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /build
# The dependencies are built for an empty program first, so that their layer outlasts a source edit.
# The empty program is then cleaned away, or cargo could take it for newer than the real one.
COPY Cargo.toml Cargo.lock ./
RUN mkdir src && echo 'fn main() {}' > src/main.rs \
    && cargo build --release --locked --bin tidegate \
    && cargo clean --release --package tidegate
COPY migrations migrations
COPY src src
RUN cargo build --release --locked --bin tidegate

FROM ${RUNTIME_IMAGE}
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin tidegate \
    && install -d -o tidegate -g tidegate -m 700 /var/lib/tidegate
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /build/target/release/tidegate /usr/local/bin/

# The image has no Postgres of its own: set TIDEGATE_DATABASE_URL.
ENV TIDEGATE_LISTEN=0.0.0.0:8080 TIDEGATE_DATA_DIR=/var/lib/tidegate
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["tidegate", "health"]
ENTRYPOINT ["tidegate"]
CMD ["serve"]
