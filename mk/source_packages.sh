#!/bin/sh
# Unpacks the distribution's source packages as FOLDER/NAME: source_packages.sh FOLDER NAME...
# apt works on lists of its own here, so this needs no root and changes nothing in the system.
set -eu

folder=$1
shift
mkdir -p "$folder"
work=$(mktemp -d -p "$folder")
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p sources lists/partial
for file in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources \
    /etc/apt/sources.list.d/ubuntu.sources; do
    [ ! -f $file ] || sed 's/^deb /deb-src /; s/^Types: .*/Types: deb-src/' $file >sources/${file##*/}
done

apt() {
    apt-get -qq -o Acquire::Retries=3 -o Dir::Etc::SourceList=/dev/null \
        -o Dir::Etc::SourceParts="$work/sources" -o Dir::State::Lists="$work/lists" \
        -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}

apt update
apt source --download-only "$@" >/dev/null
# apt has checked the files against the signed index.
for name; do
    dpkg-source -q --no-check -x "$name"_*.dsc "$name"
    [ -d "../$name" ] || mv "$name" ..
done
