#!/usr/bin/env bash
# Installs HEAD outside the checkout, and has each installation render, plan and serve the dashboard.
# The ways are `tarball`, `image` and `git`: all three, unless some are named. Each downloads the dependencies.
set -euo pipefail
project=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export npm_config_loglevel=error npm_config_audit=false npm_config_fund=false

check_command() {
  local graph
  graph=$(mktemp -d "$work/graph.XXXXXX")
  # A script makes `plan` load the shell parser, which is a bundle of its own.
  cat >"$graph/graph.yaml" <<'GRAPH'
apiVersion: nvidia.com/v1alpha1
kind: DynamoGraphDeployment
metadata: {name: chat}
spec:
  services:
    worker:
      componentType: worker
      replicas: 2
      extraPodSpec:
        mainContainer:
          image: registry.example.com/runtime:1.3.0
          command: [sh, -c]
          args: ['ulimit -l unlimited && exec python3 -m dynamo.vllm --model "$MODEL"']
GRAPH
  "$1" init "$graph" 2>"$work/log" || { cat "$work/log"; exit 1; }
  "$1" render "$graph" >"$work/out" 2>"$work/log"
  grep -q '^kind: Deployment' "$work/out"
  "$project/node_modules/.bin/tsx" "$project/scripts/check-dashboard.ts" "$1" "$graph"
  sed -i.old 's/1\.3\.0/1.3.1/' "$graph/graph.yaml"
  "$1" plan "$graph" -o json >"$work/out" 2>"$work/log"
  grep -q '"verdict": "rollout"' "$work/out"
  # The notifier, and the library that it needs, are loaded only for this flag.
  "$1" advance --push --notify-url-file "$graph/graph.yaml" 2>"$work/log" || true
  grep -q 'one http or https URL' "$work/log"
}

check_install() {
  cd "$(mktemp -d "$work/user.XXXXXX")"
  echo '{"type": "module"}' >package.json
  npm install "$1"
  check_command "$PWD/node_modules/.bin/wavegate"
  cat >use.ts <<'USE'
import { hash, type GraphHash } from 'wavegate';
import schema from 'wavegate/wavegate.schema.json' with { type: 'json' };
import fleetSchema from 'wavegate/wavegate.fleet.schema.json' with { type: 'json' };
// @ts-expect-error The types know the targets.
() => hash({ documents: [], config: { target: 'other' } });
const graphs: GraphHash[] = hash({ documents: [], config: { target: 'grove' } });
if (graphs.length !== 0 || schema.title !== 'wavegate.yaml' || !fleetSchema.properties.groups) throw new Error('wrong result');
USE
  "$project/node_modules/.bin/tsc" --strict --module nodenext use.ts
  node --no-warnings use.js
}

check_tarball() {
  cd "$work/clone"
  ln -s "$project/node_modules" .
  npm pack --silent --pack-destination "$work"
  rm node_modules
  check_install "$work"/wavegate-*.tgz
}

check_git() {
  check_install "git+file://$work/clone"
}

# Runs the Dockerfile's own lines: those of its build stage, and what the last stage copies from that.
check_image() {
  local verb words
  mkdir -p "$work/build" "$work/image"
  while read -r verb words; do
    case $verb in
    COPY) (cd "$work/clone" && cp -R ${words% *} "$work/build/${words##* }") ;;
    RUN) (cd "$work/build" && sh -ec "$words" </dev/null) ;;
    esac
  done < <(sed -n '/ AS build$/,/^$/p' "$work/clone/Dockerfile")
  for words in $(sed -n 's|^COPY --from=build /opt/wavegate/\([^ ]*\) .*|\1|p' "$work/clone/Dockerfile"); do
    mv "$work/build/$words" "$work/image"
  done
  rm -rf "$work/build"
  ln -s "$work/image/dist/wavegate.cjs" "$work/wavegate"
  cd "$work"
  check_command "$work/wavegate"
}

git clone --quiet "$project" "$work/clone"
(($# > 0)) || set -- tarball image git
for way; do
  "check_$way"
  echo "ok: $way"
done
echo "$# passed, 0 failed"
