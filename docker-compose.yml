# tidegate and its Postgres. Neither secret has a default, so make them once:
#
#   (umask 077; printf 'TIDEGATE_ADMIN_TOKEN=%s\nPOSTGRES_PASSWORD=%s\n' \
#       "$(openssl rand -hex 32)" "$(openssl rand -hex 32)" > .env)
#   docker compose up --detach
services:
  tidegate:
    image: ${TIDEGATE_IMAGE:-tidegate:local}
    build:
      context: .
      # Passed on only when set; the Dockerfile has the defaults.
      args:
        - BUILD_IMAGE
        - RUNTIME_IMAGE
    environment:
      TIDEGATE_ADMIN_TOKEN: ${TIDEGATE_ADMIN_TOKEN:?set it to a long random secret, as the top of docker-compose.yml shows}
      TIDEGATE_DATABASE_URL: postgres://tidegate@postgres/tidegate
      # Kept out of the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random secret, as the top of docker-compose.yml shows}
    ports:
      - 127.0.0.1:${TIDEGATE_PORT:-8080}:8080
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17}
    environment:
      POSTGRES_USER: tidegate
      POSTGRES_DB: tidegate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random secret, as the top of docker-compose.yml shows}
      # Named, because the image's default moves out of this volume from version 18.
      PGDATA: /var/lib/postgresql/data
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: during its first start, the image runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tidegate]
      interval: 2s
      timeout: 5s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
