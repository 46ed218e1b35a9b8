# Copy .env.example to .env and fill it in, then: docker compose up --detach --scale worker=4
services:
  worker:
    build: &build
      context: ..
      dockerfile: deploy/Dockerfile
    command: ["worker", "--metrics-port", "9410", "--metrics-host", "0.0.0.0"]
    environment: &environment
      SYNDSCRAPY_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
      SYNDSCRAPY_POSTGRES_DSN: postgresql://syndscrapy:${POSTGRES_PASSWORD:?set it in .env}@postgres/syndscrapy
      SYNDSCRAPY_WEBHOOK_SECRET: ${SYNDSCRAPY_WEBHOOK_SECRET:-}
      SYNDSCRAPY_CONCURRENCY: ${SYNDSCRAPY_CONCURRENCY:-}
      SYNDSCRAPY_BROWSER_NO_SANDBOX: ${SYNDSCRAPY_BROWSER_NO_SANDBOX:-}
      SYNDSCRAPY_SEARXNG_URL: ${SYNDSCRAPY_SEARXNG_URL:-}
      BRAVE_API_KEY: ${BRAVE_API_KEY:-}
      SERPER_API_KEY: ${SERPER_API_KEY:-}
      TAVILY_API_KEY: ${TAVILY_API_KEY:-}
    depends_on: &servers
      redis:
        condition: service_healthy
      postgres:
        condition: service_healthy
    networks: [servers, web]
    shm_size: 512m
    stop_grace_period: 60s
    restart: unless-stopped

  api:
    build: *build
    command: ["serve", "--host", "0.0.0.0"]
    environment:
      <<: *environment
      SYNDSCRAPY_API_TOKEN: ${SYNDSCRAPY_API_TOKEN:?set it in .env}
    depends_on: *servers
    ports: ["127.0.0.1:${API_PORT:-8080}:8080"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8080/readyz')"]
      interval: 15s
    networks: [servers, web]
    shm_size: 512m
    stop_grace_period: 30s
    restart: unless-stopped

  redis:
    image: redis:7.2
    command: ["redis-server", "--requirepass", "${REDIS_PASSWORD:?set it in .env}", "--maxmemory-policy", "noeviction"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
      retries: 12
    volumes: ["redis:/data"]
    networks: [servers]
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: syndscrapy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    command: ["postgres", "-c", "max_connections=200", "-c", "shared_buffers=512MB", "-c", "max_wal_size=4GB"]
    healthcheck:
      # Over TCP, since the server that first sets up the database answers only on its socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "syndscrapy"]
      interval: 5s
      retries: 12
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [servers]
    shm_size: 256m
    restart: unless-stopped

networks:
  servers:
    internal: true
  web: {}

volumes:
  redis: {}
  postgres: {}
