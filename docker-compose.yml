# A fleet on one machine. docs/deployment.md shows how to make the three secrets and add workers.
name: stilltrue

x-hardened: &hardened
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-stilltrue: &stilltrue
  <<: *hardened
  build: .
  user: "10001"
  # Anonymous, so that each container has mirrors and a cache of its own.
  volumes: [/var/lib/stilltrue]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

x-connections: &connections
  STILLTRUE_DATABASE_URL: postgresql://stilltrue@postgres:5432/stilltrue
  STILLTRUE_DATABASE_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
  STILLTRUE_REDIS_URL: redis://redis:6379/0
  STILLTRUE_REDIS_PASSWORD: ${REDIS_PASSWORD:?make one with openssl rand -hex 24}
  STILLTRUE_REMOTE_HOSTS: ${STILLTRUE_REMOTE_HOSTS:-public}

services:
  postgres:
    <<: *hardened
    image: postgres:17
    user: postgres
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: stilltrue
      POSTGRES_DB: stilltrue
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, stilltrue]
      interval: 3s
      retries: 20

  # It only wakes workers, so it keeps nothing on disk.
  redis:
    <<: *hardened
    image: redis:8
    user: redis
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?make one with openssl rand -hex 24}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?make one with openssl rand -hex 24}
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s

  api:
    <<: *stilltrue
    command: [stilltrue, serve, --host, 0.0.0.0, --port, "8765"]
    environment:
      <<: *connections
      STILLTRUE_TOKEN: ${STILLTRUE_TOKEN:?make one with openssl rand -hex 24}
      STILLTRUE_ALLOWED_HOSTS: ${STILLTRUE_ALLOWED_HOSTS:-}
    ports: ["127.0.0.1:8765:8765"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8765/readyz')"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *stilltrue
    command: [stilltrue, worker]
    environment:
      <<: *connections
      STILLTRUE_CORES: ${STILLTRUE_CORES:-2}
    deploy:
      replicas: 2
    # Longer than STILLTRUE_DRAIN_SECONDS, so that unfinished tasks are handed back before SIGKILL.
    stop_grace_period: 40s
    healthcheck:
      test: [CMD-SHELL, 'find "$$STILLTRUE_HOME/worker.alive" -mmin -1 | grep -q .']
      interval: 15s
      start_period: 30s

volumes:
  database:
