version: v2
plugins:
  - local: [go, tool, -modfile=scripts/tools.mod, protoc-gen-go]
    out: pkg/internal/onnxpb
    opt: paths=source_relative
