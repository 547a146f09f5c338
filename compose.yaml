# A team's server. Put POSTGRES_PASSWORD in .env, then: docker compose up --detach --wait
name: todo-engine

x-password: &password ${POSTGRES_PASSWORD:?choose a database password and put it in .env}

services:
  database:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: todo
      POSTGRES_DB: todo
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, as the server that sets a new database up answers on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=todo, --dbname=todo]
      interval: 5s
      timeout: 5s
      start_period: 60s

  server:
    build:
      context: .
      dockerfile: hosts/Dockerfile
    restart: unless-stopped
    command: [--alone, "--workers=${TODO_ENGINE_WORKERS:-1}"]
    depends_on:
      database:
        condition: service_healthy
    environment:
      TODO_ENGINE_DATABASE_URL: postgresql://todo@database/todo
      # Beside the URL and not in it, so that no character in it needs escaping.
      PGPASSWORD: *password
      TODO_ENGINE_ALLOWED_HOSTS: ${TODO_ENGINE_ALLOWED_HOSTS:-}
      TODO_ENGINE_METRICS_TOKEN: ${TODO_ENGINE_METRICS_TOKEN:-}
      TODO_ENGINE_RATE_LIMIT: ${TODO_ENGINE_RATE_LIMIT:-}
      TODO_ENGINE_PUBLIC_URL: ${TODO_ENGINE_PUBLIC_URL:-}
      TODO_ENGINE_GITHUB_CLIENT_ID: ${TODO_ENGINE_GITHUB_CLIENT_ID:-}
      TODO_ENGINE_GITHUB_CLIENT_SECRET: ${TODO_ENGINE_GITHUB_CLIENT_SECRET:-}
    ports:
      - ${TODO_ENGINE_PUBLISH:-127.0.0.1:8000}:8000
    # Longer than the server gives the requests in flight.
    stop_grace_period: 40s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  database:
