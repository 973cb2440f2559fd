#!/usr/bin/env bash
# Regenerates every generated file: the protobuf code, then all that `go generate` makes.
# With the argument "proto" it stops after the protobuf code.
set -euo pipefail
cd "$(dirname "$0")/.."

# The plugins, pinned in tools.mod, decide the generated code. buf only drives them and
# takes minutes to build, so one on PATH is used if there is one.
buf=(go run github.com/bufbuild/buf/cmd/buf@v1.75.0)
if command -v buf >/dev/null; then
  buf=(buf)
fi

"${buf[@]}" format --write
"${buf[@]}" lint
"${buf[@]}" generate --template scripts/buf.gen.yaml
# Reflection serves this copy of the descriptors, as it keeps the comments.
"${buf[@]}" build --exclude-imports --as-file-descriptor-set --output proto/poda/v1/descriptors.binpb
# ONNX's schema keeps its own naming, so it lies outside the linted module.
"${buf[@]}" generate --config '{"version": "v2", "modules": [{"path": "pkg/internal/onnxpb"}]}' --template scripts/buf.onnx.yaml

if [ "${1:-}" != proto ]; then
  go generate ./...
fi
