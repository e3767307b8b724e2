# Untried: this file has not been run. See docs/deployment.md.

x-environment: &environment
  WHITHER_WORKSPACE: postgres://whither@database/whither
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set a password for the database}

x-whither: &whither
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: whither
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, whither]
      interval: 5s
      retries: 12

  server:
    <<: *whither
    command: [serve, --host, 0.0.0.0]
    environment:
      <<: *environment
      WHITHER_TOKEN: ${WHITHER_TOKEN:?Set a token of at least 16 characters}
    ports:
      - 127.0.0.1:4780:4780

  worker:
    <<: *whither
    command: [worker]
    environment:
      <<: *environment
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
    stop_grace_period: 2m
    deploy:
      replicas: 2

volumes:
  database:
