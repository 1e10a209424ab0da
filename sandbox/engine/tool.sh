#!/usr/bin/env bash
# Stands in for talosctl, kubectl and ssh: it hands the call to the simulated world, which is quicker than starting Node.
tool=${0##*/}
if [ "$tool" = talosctl ]; then
  case $1 in gen | validate | machineconfig) exec "$REHEARSAL_TALOSCTL" "$@" ;; esac
fi
exec 3<>"/dev/tcp/127.0.0.1/$REHEARSAL_TOOL_PORT"
case $tool in
talosctl) context=${TALOSCONFIG:-} ;;
kubectl) context=${KUBECONFIG:-} ;;
*) context=$(cat) ;;
esac
printf '%s\0' "$#" "${REHEARSAL_AHEAD:-0}" "${REHEARSAL_COMMAND:-}" "$tool" "$context" "$@" >&3
read -r status <&3
if [ "$status" = 0 ]; then cat <&3; else cat <&3 >&2; fi
exit "${status:-1}"
