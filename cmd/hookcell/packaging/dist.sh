#!/bin/sh
# Writes static binaries and their checksums. Run it from the repository's root.
#
#   dist.sh FOLDER [OS/ARCH...]
set -eu

folder=${1:?give the folder to write to}
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

mkdir -p "$folder"
rm -f "$folder"/hookcell-*-* "$folder/SHA256SUMS"
for platform; do
	os=${platform%/*} arch=${platform#*/}
	echo "$folder/hookcell-$os-$arch"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags='-s -w' -o "$folder/hookcell-$os-$arch" ./cmd/hookcell
done

cd "$folder"
if command -v sha256sum >/dev/null; then
	sha256sum hookcell-*-* >SHA256SUMS
else
	shasum -a 256 hookcell-*-* >SHA256SUMS # macOS
fi
