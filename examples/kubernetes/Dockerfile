# From the top of the repository:
#   docker build --file examples/kubernetes/Dockerfile --tag poda .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/poda .

# poda needs nothing else. BusyBox gives kubectl the cat and tar with which it copies files.
FROM busybox:stable
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/poda /bin/poda
USER 65532:65532
ENTRYPOINT ["/bin/poda"]
