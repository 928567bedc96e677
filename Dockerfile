# Any Debian from 12 on. Both stages use it, so that the libraries match.
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BASE_IMAGE} AS build
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        gcc libc6-dev cmake ninja-build pkg-config protobuf-c-compiler \
        libprotobuf-c-dev libsodium-dev libuv1-dev libyaml-dev libjansson-dev
COPY . /source
RUN cmake -S /source -B /build -G Ninja \
    && cmake --build /build --target lockstepd lockstepctl \
    && DESTDIR=/staged cmake --install /build --component server --strip \
    && install -m 0644 /source/examples/development.yaml /staged/etc/lockstepd/

FROM ${BASE_IMAGE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        libprotobuf-c1 libsodium23 libuv1 libyaml-0-2 libjansson4 \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 -m 0700 /var/lib/lockstepd
COPY --from=build /staged/usr/local/bin/ /usr/local/bin/
COPY --from=build /staged/etc/lockstepd/ /etc/lockstepd/

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
VOLUME /var/lib/lockstepd
EXPOSE 7777/udp
# It handles SIGTERM and has no children, so it needs no init in front of it.
ENTRYPOINT ["/usr/local/bin/lockstepd"]
