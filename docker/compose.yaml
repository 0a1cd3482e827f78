# A server for this machine alone:
#   docker compose -f docker/compose.yaml up
# It has no key, so it admits whoever can reach it. docs/deployment.md says how to give it one, which
# comes before publishing a port beyond 127.0.0.1.
name: backstep

services:
  server:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: backstep-server
    environment:
      BACKSTEP_GAME: arena
      BACKSTEP_INSECURE: "true"
    ports:
      - 127.0.0.1:7777:7777/udp
      - 127.0.0.1:8080:8080/tcp
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 20s # Longer than --drain-time (8 s) and --delivery-time (5 s) together.

volumes:
  data:
