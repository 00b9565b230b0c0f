FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /out/decant ./cmd/decant

# For `decant serve`, `decant worker` and the commands that need no server. It has no Java, so no local Pinot.
FROM alpine:3.22
RUN adduser -D -u 10001 decant && install -d -o decant -g decant -m 700 /data
COPY --from=build /out/decant /usr/local/bin/decant
USER 10001:10001
ENV DECANT_LISTEN=0.0.0.0:8080 DECANT_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["decant"]
CMD ["serve"]
