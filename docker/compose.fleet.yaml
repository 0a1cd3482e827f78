# Two servers and their store, for this machine alone:
#   docker compose -f docker/compose.fleet.yaml up
# They have no key, so they admit whoever can reach them. See docs/fleet.md.
name: backstep-fleet

x-server: &server
  build:
    context: ..
    dockerfile: docker/Dockerfile
  depends_on: [store]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 20s # Longer than --drain-time (8 s) and --delivery-time (5 s) together.

x-settings: &settings
  BACKSTEP_GAME: arena
  BACKSTEP_INSECURE: "true"
  BACKSTEP_STORE: redis://store:6379

services:
  store:
    image: valkey/valkey:9
    command: [valkey-server, --appendonly, "yes", --maxmemory, 512mb, --maxmemory-policy, noeviction]
    volumes:
      - store:/data
    restart: unless-stopped

  first:
    <<: *server
    environment:
      <<: *settings
      BACKSTEP_ADVERTISE: 127.0.0.1:7777
    ports:
      - 127.0.0.1:7777:7777/udp
      - 127.0.0.1:8080:8080/tcp
    volumes:
      - first:/data

  second:
    <<: *server
    environment:
      <<: *settings
      BACKSTEP_ADVERTISE: 127.0.0.1:7778
    ports:
      - 127.0.0.1:7778:7777/udp
      - 127.0.0.1:8081:8080/tcp
    volumes:
      - second:/data

volumes:
  store:
  first:
  second:
