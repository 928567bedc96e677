# Any Debian from 12 on. Both stages use it, so that the libraries match.
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BASE_IMAGE} AS build
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        gcc libc6-dev cmake ninja-build pkg-config protobuf-c-compiler \
        libprotobuf-c-dev libsodium-dev libuv1-dev libyaml-dev libjansson-dev \
        libmicrohttpd-dev libcurl4-openssl-dev libgnutls28-dev libwslay-dev
COPY . /source
RUN cmake -S /source -B /build -G Ninja \
    && cmake --build /build --target lockstepd lockstepctl \
    && DESTDIR=/staged cmake --install /build --component server --strip \
    && install -m 0644 /source/examples/development.yaml /staged/etc/lockstepd/

FROM ${BASE_IMAGE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        libprotobuf-c1 libsodium23 libuv1 libyaml-0-2 libjansson4 \
        libmicrohttpd12 libcurl4 ca-certificates libgnutls30 libwslay1 \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 -m 0700 /var/lib/lockstepd
COPY --from=build /staged/usr/local/bin/ /usr/local/bin/
COPY --from=build /staged/etc/lockstepd/ /etc/lockstepd/

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
VOLUME /var/lib/lockstepd
# A published port does not reach the container's own loopback. Secrets that are mounted as token.secret,
# admin.secret or webhook.secret are used with no further setting.
ENV LOCKSTEPD_ADMIN_LISTEN=[::]:7780 CREDENTIALS_DIRECTORY=/run/secrets
EXPOSE 7777/udp 7780/tcp
# Given the address, it reads no config, so an edit that is under way cannot fail it.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD \
    [ "$LOCKSTEPD_ADMIN_LISTEN" = off ] || exec lockstepctl ${LOCKSTEPD_ADMIN_LISTEN:+--admin "$LOCKSTEPD_ADMIN_LISTEN"} health
# It handles its signals and reaps its verifiers, so it needs no init in front of it.
ENTRYPOINT ["/usr/local/bin/lockstepd"]
