#!/bin/bash
# Sets up or removes the machine's end of the WireGuard tunnel. With an empty WIREGUARD it removes it.

LINK=talos-tunnel
UNIT=talos-tunnel.service
WIREGUARD_CONFIG=/etc/wireguard/$LINK.conf
START_SCRIPT=/etc/talos-anywhere/tunnel.sh
UNIT_FILE=/etc/systemd/system/$UNIT
OWNER="# It belongs to the node $NODE_NAME."

# VXLAN has no authentication, so only the tunnel may reach it. Pods may also reach the kubelet and Cilium's health check.
firewall() {
  cat <<RULES
table inet talos_tunnel
delete table inet talos_tunnel
table inet talos_tunnel {
  chain input {
    type filter hook input priority -10; policy accept;
    iifname { "lo", "$LINK" } accept
    udp dport { 4789, 8472 } drop
$(printf '    iifname "%s*" accept\n' cilium_ lxc cni flannel cali)
    tcp dport { 4240, 10250 } drop
  }
}
RULES
}

# It runs at boot and after each change, and keeps the sessions of the peers that stay. wg-quick cannot change routes.
start_script() {
  cat <<SCRIPT
#!/bin/bash
$MARK
set -euo pipefail
nft --file - <<'RULES'
$(if [ "$LISTENS" = true ]; then firewall; else firewall | head -n 2; fi)
RULES
ip link show $LINK >/dev/null 2>&1 || ip link add $LINK type wireguard || wireguard-go $LINK
wg syncconf $LINK $WIREGUARD_CONFIG
ip link set $LINK mtu $MTU up
for address in \$(ip -4 -o address show dev $LINK | awk '{ print \$4 }'); do
  [ "\$address" = "$LINK_ADDRESS/32" ] || ip address delete "\$address" dev $LINK
done
[ -z "$LINK_ADDRESS" ] || ip address replace $LINK_ADDRESS/32 dev $LINK
for route in $ROUTES; do ip route replace "\$route" dev $LINK src $ADDRESS; done
for route in \$(ip -4 route show dev $LINK | awk '{ print \$1 }'); do
  [[ " $ROUTES " == *" \$route/32 "* ]] || ip route delete "\$route" dev $LINK
done
SCRIPT
}

unit() {
  cat <<TEXT
$MARK
[Unit]
Description=WireGuard tunnel to the Kubernetes cluster
Wants=network-online.target
After=network-online.target
Before=haproxy.service kubelet.service
StartLimitIntervalSec=0

[Service]
Type=oneshot
RemainAfterExit=yes
Restart=on-failure
RestartSec=5
ExecStart=$START_SCRIPT
ExecReload=$START_SCRIPT
ExecStop=-/bin/ip link delete $LINK

[Install]
WantedBy=multi-user.target
TEXT
}

set_up_tunnel() {
  [ "$(recorded_name)" = "$NODE_NAME" ] || fail "The machine is not set up as this node."
  ensure_packages wireguard-tools nftables
  put "$WIREGUARD_CONFIG" 600 "$MARK"$'\n'"$OWNER"$'\n'"$WIREGUARD" "$UNIT"
  put "$START_SCRIPT" 700 "$(start_script)" "$UNIT"
  put "$UNIT_FILE" 644 "$(unit)" systemd
  run_unit "$UNIT" reload
}

remove_tunnel() {
  grep -qsxF "$OWNER" "$WIREGUARD_CONFIG" || return 0
  systemctl disable --quiet --now "$UNIT" || true
  ip link delete "$LINK" 2>/dev/null || true
  nft delete table inet talos_tunnel 2>/dev/null || true
  rm -f "$START_SCRIPT" "$UNIT_FILE" "$WIREGUARD_CONFIG"
  systemctl daemon-reload
}

# The script comes on standard input, which no command may read.
if [ -n "$WIREGUARD" ]; then set_up_tunnel; else remove_tunnel; fi </dev/null
