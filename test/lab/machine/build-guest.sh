#!/bin/bash
# Makes FOLDER/root.tar, a bare server, and FOLDER/debs, what a join installs on it. Usage: build-guest.sh FOLDER
# Debian 12 stands in for Ubuntu, because its systemd boots on hosts with either cgroup version.
set -euo pipefail
export OUT=$1
mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian}
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
mkdir -p "$OUT/debs"

# The packages are only downloaded, so that the scripts under test do a true first install.
# Debian 13's containerd is a 1.7, as Ubuntu's can be.
# shellcheck disable=SC2016 # mmdebstrap's shell expands the hooks
mmdebstrap --quiet --mode=root --variant=apt \
  --include=systemd,systemd-sysv,systemd-resolved,dbus,openssh-server,sudo,iproute2,procps,kmod \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install -qq --yes --download-only \
    containerd haproxy iptables curl ca-certificates containernetworking-plugins busybox-static \
    wireguard-tools wireguard-go nftables' \
  --customize-hook="echo 'deb [signed-by=$keyring] $mirror trixie main' >\"\$1/etc/apt/sources.list\"" \
  --customize-hook='export APT_CONFIG=$MMDEBSTRAP_APT_CONFIG && cd "$OUT/debs" &&
    cp "$1"/var/cache/apt/archives/*.deb . && rm containerd_*.deb &&
    apt-get update -qq && apt-get download -qq -o APT::Sandbox::User=root containerd' \
  bookworm "$OUT/root.tar" "deb [signed-by=$keyring] $mirror bookworm main"
