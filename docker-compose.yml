# A web server, workers and Redis on one machine. docs/deployment.md goes from here to a first run.
#
# Each service lists the variables that it gets from .env, so that it holds no secret it does not
# use. A name with no value is passed on if it is set.
# Other settings go in config/threadcrew.toml.
name: threadcrew

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

x-threadcrew: &threadcrew
  <<: *confined
  build:
    context: .
    args:
      PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.12-slim-bookworm}
  restart: unless-stopped
  init: true
  tmpfs: [/tmp]
  networks: [default, store]

x-config: &config ./config:/config:ro

x-settings: &settings
  THREADCREW_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env, from `openssl rand -hex 32`}@redis:6379
  THREADCREW_FILE_STORE__ACCESS_KEY_ID:
  THREADCREW_FILE_STORE__SECRET_ACCESS_KEY:
  THREADCREW_DEFAULT_TEAM:
  THREADCREW_TEAMS_DIR:
  THREADCREW_RETENTION_DAYS:
  THREADCREW_LOG_FORMAT: ${THREADCREW_LOG_FORMAT:-json}
  THREADCREW_LOG_LEVEL:
  THREADCREW_LIMITS__RUNS:
  THREADCREW_LIMITS__SANDBOXES:
  THREADCREW_LIMITS__PERSON__MESSAGES_PER_MINUTE:
  THREADCREW_LIMITS__PERSON__TOKENS_PER_DAY:
  THREADCREW_LIMITS__PERSON__USD_PER_DAY:
  THREADCREW_LIMITS__CHANNEL__MESSAGES_PER_MINUTE:
  THREADCREW_LIMITS__CHANNEL__TOKENS_PER_DAY:
  THREADCREW_LIMITS__CHANNEL__USD_PER_DAY:
  THREADCREW_LIMITS__OVERALL__MESSAGES_PER_MINUTE:
  THREADCREW_LIMITS__OVERALL__TOKENS_PER_DAY:
  THREADCREW_LIMITS__OVERALL__USD_PER_DAY:
  THREADCREW_CEILINGS__MAX_ROUNDS:
  THREADCREW_CEILINGS__MAX_ITERATIONS:
  THREADCREW_CEILINGS__TIMEOUT:
  THREADCREW_CEILINGS__TOKENS:
  THREADCREW_CEILINGS__USD:
  THREADCREW_CEILINGS__SANDBOX_TIMEOUT:
  THREADCREW_CEILINGS__SANDBOX_MEMORY_MB:
  THREADCREW_CEILINGS__ALWAYS_ASK:

x-probe: &probe
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 60s

services:
  web:
    <<: *threadcrew
    command: serve --no-worker --host 0.0.0.0 --port 8000 ${WEB_FLAGS:-}
    environment:
      <<: *settings
      THREADCREW_ADMIN_TOKEN: ${THREADCREW_ADMIN_TOKEN:?set it in .env, from `openssl rand -hex 32`}
      THREADCREW_OIDC__CLIENT_SECRET:
      THREADCREW_DEMO_HOSTS:
      SLACK_BOT_TOKEN:
      SLACK_APP_TOKEN:
      SLACK_SIGNING_SECRET:
      DISCORD_TOKEN:
    ports:
      - ${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8000}:8000
    volumes:
      - *config
      - transfers:/data  # Large uploads and downloads wait here, since /tmp is memory.
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]

  worker:
    <<: *threadcrew
    command: worker
    environment:
      <<: *settings
      THREADCREW_MODEL:
      THREADCREW_MODEL_API_BASE:
      THREADCREW_MODEL_API_KEY:
      THREADCREW_MODEL_TIMEOUT:
      THREADCREW_MODEL_RETRIES:
      THREADCREW_MODEL_CONTEXT_WINDOW:
      THREADCREW_MODEL_CALLS_TOOLS:
      THREADCREW_MODEL_SEES_IMAGES:
      THREADCREW_SANDBOX_IMAGE: ${COMPOSE_PROJECT_NAME}-sandbox-image
      THREADCREW_SANDBOX_OFFICE: ${THREADCREW_SANDBOX_OFFICE:-true}
      THREADCREW_METRICS_HOST: 0.0.0.0
      THREADCREW_METRICS_PORT: "9100"
    volumes:
      - *config
      # Whoever can use this socket is root on this machine. Only workers get it.
      - type: bind
        source: ${DOCKER_SOCKET:-/var/run/docker.sock}
        target: /var/run/docker.sock
        bind: {create_host_path: false}
    group_add:
      - ${DOCKER_GID:?set it in .env, from `stat -c %g /var/run/docker.sock`}
    deploy:
      replicas: ${WORKERS:-2}
    stop_grace_period: 45s  # A worker drains for 30 s, then hands back what is left.
    depends_on:
      redis: {condition: service_healthy}
      sandbox-image: {condition: service_completed_successfully}
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/readyz')"]

  # Builds the image that workers make sandboxes from, tries it, and exits.
  sandbox-image:
    <<: *confined
    build:
      context: core/threadcrew/sandbox/image
      args:
        BASE_IMAGE: ${PYTHON_IMAGE:-python:3.12-slim-bookworm}
    command: [python, -c, import pytest]
    user: "65534:65534"
    network_mode: none

  redis:
    <<: *confined
    image: ${REDIS_IMAGE:-redis:7.2-bookworm}
    command: >-
      redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
      --requirepass ${REDIS_PASSWORD}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    user: redis
    restart: unless-stopped
    stop_grace_period: 60s
    volumes: [redis-data:/data]
    networks: [store]
    healthcheck:
      <<: *probe
      # redis-cli exits 0 even when the answer is an error, such as LOADING.
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

networks:
  store:
    internal: true

volumes:
  redis-data:
  transfers:
