# From the repository's root:
#
#   docker build -f cmd/hookcell/packaging/Dockerfile -t hookcell .
#
# The image has git for checkouts and no agent: add yours in an image built from it.
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /hookcell ./cmd/hookcell

FROM debian:stable-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /var/lib/hookcell hookcell \
    && install -d -o hookcell -g hookcell -m 0700 /var/lib/hookcell
COPY --from=build /hookcell /usr/local/bin/hookcell
USER 10001
WORKDIR /var/lib/hookcell
VOLUME /var/lib/hookcell
ENV HOOKCELL_DATA=/var/lib/hookcell \
    HOOKCELL_INGRESS_LISTEN=:3081 \
    HOOKCELL_ADMIN_LISTEN=:3080 \
    HOOKCELL_ENTRYPOINTS_LISTEN=:3082
EXPOSE 3080 3081 3082
ENTRYPOINT ["tini", "--", "hookcell"]
CMD ["serve"]
