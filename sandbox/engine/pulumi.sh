#!/usr/bin/env bash
# Writes down the project's own variables for the simulated plugins, and then becomes the real pulumi.
case $1 in up | preview)
  for name in "${!TALOS_ANYWHERE_@}"; do printf '%s=%s\0' "$name" "${!name}"; done >"${0%/*}/variables"
  ;;
esac
exec "$REHEARSAL_PULUMI" "$@"
