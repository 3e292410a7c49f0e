FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo install --locked --path . --root /usr/local

FROM debian:bookworm-slim
# The certificates are for TLS to PostgreSQL, Redis and scorers; curl is for the health check.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin fanline \
    && install -d -o fanline -m 0700 /data
COPY --from=build /usr/local/bin/fanline /usr/local/bin/fanline
USER 10001
ENV FANLINE_LISTEN=0.0.0.0:7420 FANLINE_DATA=/data
VOLUME /data
EXPOSE 7420
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:7420/readyz"]
ENTRYPOINT ["fanline"]
CMD ["serve"]
