# Any Debian from 12 on. Both stages use it, so that the libraries match.
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BASE_IMAGE} AS build
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        gcc libc6-dev cmake ninja-build pkg-config protobuf-c-compiler \
        libprotobuf-c-dev libsodium-dev libuv1-dev libyaml-dev libjansson-dev \
        libmicrohttpd-dev libcurl4-openssl-dev libgnutls28-dev libwslay-dev libseccomp-dev libhiredis-dev
COPY . /source
# A published port does not reach the container's own loopback, so the image's configs open the admin port. No
# variable does that, because it would win over a config of the user's.
RUN cmake -S /source -B /build -G Ninja \
    && cmake --build /build --target lockstepd lockstepctl \
    && DESTDIR=/staged cmake --install /build --component server --strip \
    && install -m 0644 /source/examples/development.yaml /staged/etc/lockstepd/ \
    && sed -i 's/listen: 127.0.0.1:7780/listen: "[::]:7780"/' /staged/etc/lockstepd/lockstepd.yaml

FROM ${BASE_IMAGE}
# The name of hiredis's package changes with each Debian, hence the pattern.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        libprotobuf-c1 libsodium23 libuv1 libyaml-0-2 libjansson4 \
        libmicrohttpd12 libcurl4 ca-certificates libgnutls30 libwslay1 libseccomp2 '~n^libhiredis[0-9.]+$' \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 -m 0700 /var/lib/lockstepd
COPY --from=build /staged/usr/local/bin/ /usr/local/bin/
COPY --from=build /staged/usr/local/libexec/lockstepd/lockstepd-agones /usr/local/bin/
COPY --from=build /staged/etc/lockstepd/ /etc/lockstepd/

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
VOLUME /var/lib/lockstepd
# Mounted files token.secret, ticket.secret, admin.secret and webhook.secret are used where the config names none.
ENV CREDENTIALS_DIRECTORY=/run/secrets LOCKSTEPD_HEALTH_FILE=/var/lib/lockstepd/admin.url
EXPOSE 7777/udp 7780/tcp
# The daemon writes its admin port's URL to that file, or nothing if the API is off. The check reads no config, so
# an edit that is under way cannot fail it.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD \
    url=$(cat "$LOCKSTEPD_HEALTH_FILE") && { [ -z "$url" ] || exec lockstepctl --admin "$url" health; }
# It handles its signals and reaps its verifiers, so it needs no init in front of it.
ENTRYPOINT ["/usr/local/bin/lockstepd"]
