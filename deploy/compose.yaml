# Two replicas and two workers on one PostgreSQL, behind Caddy, which gets the certificate.
# docs/team.md says what to put in .env and settings.json, and what of this has been run.
name: remits

x-node: &node
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    REMITS_DATABASE_URL: postgresql://remits:${POSTGRES_PASSWORD:?}@database/remits
    REMITS_SECRETS_KEY: ${REMITS_SECRETS_KEY:-}
    REMITS_SETTINGS: /settings.json
  volumes: [./settings.json:/settings.json:ro, git-access:/home/remits/.ssh]
  # bubblewrap needs user namespaces and a /proc of its own, which Docker's defaults deny.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
  cap_drop: [ALL]
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  depends_on:
    database: {condition: service_healthy}
  deploy: {replicas: 2}

services:
  replica:
    <<: *node
    command: serve --host 0.0.0.0 --proxy 172.29.0.0/24 --public-url https://${DOMAIN:?} --metrics-port 9090
    healthcheck: {test: curl --fail --silent http://127.0.0.1:8080/cli/ready, interval: 5s, start_period: 2m}
  worker:
    <<: *node
    command: worker --host 0.0.0.0 --metrics-port 9090
    healthcheck: {test: curl --silent http://127.0.0.1:9090 | grep --quiet '^remits_database_up 1', interval: 5s, start_period: 2m}
  proxy:
    image: caddy:2
    command: caddy reverse-proxy --from ${DOMAIN:?} --to replica:8080
    ports: ["80:80", "443:443"]
    volumes: [certificates:/data]
    restart: unless-stopped
  database:
    image: postgres:15
    command: postgres -c max_connections=300
    environment:
      POSTGRES_USER: remits
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: {test: pg_isready --host 127.0.0.1 --username remits, interval: 2s, retries: 30}
    restart: unless-stopped

networks:
  default:
    ipam: {config: [{subnet: 172.29.0.0/24}]}

volumes: {certificates: {}, database: {}, git-access: {}}
