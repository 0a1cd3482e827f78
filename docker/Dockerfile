# The server's image. From the project's root:
#   docker build -f docker/Dockerfile -t backstep-server .

FROM debian:bookworm-slim AS build
WORKDIR /src
SHELL ["/bin/bash", "-c"]
COPY scripts/lib.sh scripts/
RUN source scripts/lib.sh && install_packages "${build_packages[@]}"
COPY . .
# ON makes warnings errors.
ARG BACKSTEP_STRICT=OFF
RUN source scripts/lib.sh && configure release && build release backstep-server \
 && install --strip build/release/bin/backstep-server /usr/local/bin/

FROM debian:bookworm-slim
RUN apt-get update -qq \
 && apt-get install -y -qq --no-install-recommends \
      ca-certificates libcurl4 libhiredis0.14 libprometheus-cpp-core1.0 libsodium23 \
      libspdlog1.10 libzstd1 \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
 && install -d -o 10001 -g 10001 /data
COPY --from=build /usr/local/bin/backstep-server /usr/local/bin/

# The server refuses to start until it is given a key, or is told that it may be insecure.
ENV BACKSTEP_GAME=arena \
    BACKSTEP_LISTEN=0.0.0.0:7777 \
    BACKSTEP_HTTP=0.0.0.0:8080 \
    BACKSTEP_DATA_DIR=/data \
    BACKSTEP_LOG_FORMAT=json
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /
VOLUME /data
EXPOSE 7777/udp 8080/tcp
HEALTHCHECK --interval=10s --timeout=6s --start-period=30s CMD ["backstep-server", "--health-check"]
ENTRYPOINT ["backstep-server"]
