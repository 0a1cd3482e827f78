ARG SERVER_IMAGE=backstep-server

FROM debian:bookworm-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends cmake g++ make
COPY --from=backstep . /backstep
RUN cmake -S /backstep -B /build/backstep -DBACKSTEP_CLIENT=OFF \
    && cmake --build /build/backstep --parallel "$(nproc)" --target install
COPY CMakeLists.txt *.hpp *.cpp /pong/
RUN cmake -S /pong -B /build/pong -DCMAKE_BUILD_TYPE=Release -DPONG_CLIENT=OFF \
    && cmake --build /build/pong

FROM ${SERVER_IMAGE}
COPY --from=build /build/pong/pong.so /game/pong.so
ENV BACKSTEP_GAME=/game/pong.so
