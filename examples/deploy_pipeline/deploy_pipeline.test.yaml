route: deploy_pipeline
goal: { version: 1.4.0 }
scenarios:
  - name: the chain runs to the one decision, with no model call
    replies:
      run_lint: { exit_code: 0 }
      run_tests: { exit_code: 0 }
      build_artifact: &built { exit_code: 0, stdout: '{"artifact":"price.mjs"}' }
    expect:
      status: waiting
      state: ready_to_deploy
      path: [run_lint, run_tests, build_artifact]
      model_calls: 0

  - name: a retry runs the tests again, and not the lint
    replies:
      run_lint: { exit_code: 0 }
      run_tests: [{ exit_code: 1 }, { exit_code: 0 }]
      build_artifact: *built
    moves:
      - move: retry
      - move: deploy
    expect:
      status: completed
      path: [run_lint, run_tests (failed), retry, run_tests, build_artifact, deploy]
      result: { artifact: price.mjs }

  - name: a fix goes through the whole pipeline again
    replies:
      run_lint: { exit_code: 0, times: 2 }
      run_tests: [{ exit_code: 1 }, { exit_code: 0 }]
      build_artifact: *built
    moves:
      - { move: deploy, refused: INVALID_MOVE }
      - move: open_fix
      - move: fixed
    expect:
      status: waiting
      path: [run_lint, run_tests (failed), open_fix, fixed, run_lint, run_tests, build_artifact]
---
route: deploy_pipeline_auto
goal: { version: 1.4.0 }
scenarios:
  - name: the whole pipeline costs one model call
    replies:
      run_lint: { exit_code: 0 }
      run_tests: { exit_code: 0 }
      build_artifact: &built { exit_code: 0, stdout: '{"artifact":"price.mjs"}' }
      ready_to_deploy.decide: { move: deploy }
    expect: { status: completed, state: deployed, model_calls: 1 }

  - name: the model wakes for a failure, and is shown it
    replies:
      run_lint: { exit_code: 0, times: 2 }
      run_tests: [{ exit_code: 1, stdout: 'FAILED: rounding' }, { exit_code: 0 }]
      run_tests.decide: { move: open_fix }
      fixing.decide: { move: fixed }
      build_artifact: *built
      ready_to_deploy.decide: { move: escalate }
    expect:
      status: waiting
      reason: escalated
      requests:
        run_tests.decide: { prompt_has: ['FAILED: rounding'] }
