# The examples' hosts and commands. The defaults are the sandbox's own default ports.
services:
  bank:
    url: ${SANDBOX_URL:-http://127.0.0.1:7410}
  search:
    url: ${SANDBOX_URL:-http://127.0.0.1:7410}
  ledger: # spoken to over gRPC; its messages are found by reflection
    url: ${SANDBOX_GRPC_URL:-grpc://127.0.0.1:7411}

models:
  default: # the sandbox's stand-in, unless OPENAI_BASE_URL names a real service
    url: ${OPENAI_BASE_URL:-${SANDBOX_URL:-http://127.0.0.1:7410}/v1}
    api_key: ${OPENAI_API_KEY:-}
    name: ${OPENAI_MODEL:-gpt-5-mini}

scripts:
  lint:
    command: [node, scripts/lint.mjs]
    cwd: ${DEPLOY_APP_DIR:-./deploy_pipeline/app}
    timeout: 1m
    effect: read
  test:
    command: [node, test/price.mjs]
    cwd: ${DEPLOY_APP_DIR:-./deploy_pipeline/app}
    timeout: 1m
    effect: read
  build:
    command: [node, scripts/build.mjs]
    cwd: ${DEPLOY_APP_DIR:-./deploy_pipeline/app}
    timeout: 1m
    effect: idempotent
