#!/usr/bin/env bash
# Builds the release archives, with third-party notices, and their checksums.
# Usage: scripts/release.sh [DIR [OS/ARCH...]]
set -euo pipefail
out=$(realpath -m "${1:-dist}")
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=({linux,darwin,windows}/{amd64,arm64})
cd "$(dirname "$0")/.."

version=$(go run . version | awk 'NR == 1 { print $2 }')
stamp=$(git log -1 --format=%ct) # so that a commit always gives the same archives
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"
export CGO_ENABLED=0

# notices prints the licence files of Go and of every module linked into the binary.
notices() {
  {
    echo "Go $(go env GOVERSION) $(go env GOROOT)"
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' . | sort -u
  } | while read -r module release dir; do
    files=$(find "$dir" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) ! -name '*.go' | sort)
    if [ -z "$files" ]; then
      echo "$module has no licence file" >&2
      exit 1
    fi
    printf '======== %s %s ========\n\n' "$module" "$release"
    xargs -d '\n' cat <<<"$files"
    echo
  done
}

for target in "${targets[@]}"; do
  export GOOS=${target%/*} GOARCH=${target#*/}
  name="poda-$version-$GOOS-$GOARCH"
  mkdir "$work/$name"
  go build -trimpath -ldflags='-s -w' -o "$work/$name/" .
  notices >"$work/$name/THIRD-PARTY-NOTICES.txt"
  git archive HEAD README.md CHANGELOG.md docs examples | tar -x -C "$work/$name"
  find "$work/$name" -exec touch -d "@$stamp" {} +
  if [ "$GOOS" = windows ]; then
    rm -f "$out/$name.zip"
    (cd "$work" && find "$name" | sort | zip -qX "$out/$name.zip" -@)
  else
    tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -c "$name" | gzip -n >"$out/$name.tar.gz"
  fi
  echo "built $name" >&2
done
(cd "$out" && sha256sum "poda-$version-"* >SHA256SUMS)
