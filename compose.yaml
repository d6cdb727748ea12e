# Start one of the two: `docker compose up -d cpu` or `docker compose up -d gpu`. Tokens go in a file named .env.
x-deadpan: &deadpan
  init: true
  restart: unless-stopped
  stop_grace_period: 30s  # Time to finish or decline what is under way.
  environment:
    DISCORD_TOKEN: ${DISCORD_TOKEN:-}
    TELEGRAM_TOKEN: ${TELEGRAM_TOKEN:-}
    DEADPAN_TOKEN: ${DEADPAN_TOKEN:-}
  ports:
    - "127.0.0.1:8787:8787"  # The local page, once page.host is "0.0.0.0".
  volumes:
    - ./config.toml:/home/deadpan/config.toml:ro
    - data:/data
    - key:/key
    - models:/models

services:
  cpu:
    <<: *deadpan
    profiles: [cpu]
    build: .

  gpu:
    <<: *deadpan
    profiles: [gpu]
    build:
      context: .
      args:
        TORCH_INDEX: https://pypi.org/simple
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

volumes:
  data:
  key:
  models:
