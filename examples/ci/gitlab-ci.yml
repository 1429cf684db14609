# Copy into .gitlab-ci.yml. For a comment, set the masked variable GITLAB_TOKEN to a project access token with the
# api scope and the Reporter role: a job's own token cannot write comments.
wavegate-preview:
  image:
    name: registry.example.com/wavegate:0.1.0 # Built from the Dockerfile.
    entrypoint: ['']
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  resource_group: wavegate-$CI_MERGE_REQUEST_IID
  variables:
    FOLDER: .
    FAIL_ON: downtime
    SYNCER: argocd # or flux
    LEDGER_BRANCH: '' # the branch of `advance --branch`, which Flux always has
    GIT_DEPTH: '0' # The merge needs both branches' history.
    # The image's user does not own the checkout.
    GIT_CONFIG_COUNT: '1'
    GIT_CONFIG_KEY_0: safe.directory
    GIT_CONFIG_VALUE_0: $CI_PROJECT_DIR
  script:
    - if [ -n "${CI_SERVER_TLS_CA_FILE:-}" ]; then export NODE_EXTRA_CA_CERTS="$CI_SERVER_TLS_CA_FILE" GIT_SSL_CAINFO="$CI_SERVER_TLS_CA_FILE"; fi
    # In a fork's pipeline `origin` is the fork, whose copy of the target branch may be old.
    - target=origin
    - |
      if [ "${CI_PROJECT_ID:-}" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        target=$(echo "$CI_MERGE_REQUEST_PROJECT_URL.git" | sed "s|://|://gitlab-ci-token:$CI_JOB_TOKEN@|")
      fi
    - git fetch "$target" "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/wavegate/base"
    - set -- "$FOLDER" --base refs/wavegate/base --for "$SYNCER"
    - |
      if [ -n "$LEDGER_BRANCH" ]; then
        git fetch "$target" "+refs/heads/$LEDGER_BRANCH:refs/wavegate/ledger"
        set -- "$@" --ledger-ref refs/wavegate/ledger
      fi
    - status=0
    - wavegate preview "$@" --fail-on "$FAIL_ON" > wavegate-preview.md || status=$?
    - wavegate preview "$@" -o html > wavegate-preview.html 2> /dev/null || true
    - |
      if [ -n "${GITLAB_TOKEN:-}" ]; then
        wavegate comment wavegate-preview.md --on gitlab --number "$CI_MERGE_REQUEST_IID" --key "$FOLDER"
      fi
    - exit "$status"
  artifacts:
    when: always
    expose_as: Wavegate preview
    paths: [wavegate-preview.html]
