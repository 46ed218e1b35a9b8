# Build from the project's root: docker build -f deploy/Dockerfile -t syndscrapy .
FROM python:3.13-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium chromium-sandbox fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /tmp/source/
COPY syndscrapy /tmp/source/syndscrapy
RUN pip install --no-cache-dir '/tmp/source[all]' && rm -rf /tmp/source

RUN useradd --create-home --uid 10001 syndscrapy
USER 10001
WORKDIR /home/syndscrapy

# tini passes SIGTERM on, and reaps the browser's processes.
ENTRYPOINT ["tini", "--", "syndscrapy"]
CMD ["worker"]
