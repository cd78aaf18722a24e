route: policy_memo
goal: { question: How many approvers does a refund need? }
scenarios:
  - name: the memo is written from the packed passages
    replies:
      prefetch: { body: { chunks: [{ id: refund-approval, text: A refund needs two approvers. }] } }
      generate: { answer: 'Two [refund-approval].' }
    expect:
      status: completed
      path: [prefetch, generate]
      requests:
        generate: { prompt_has: ['[policy-engine:refund-approval] A refund needs two approvers.'] }

  - name: with no passage the model is not asked
    replies:
      prefetch: { body: { chunks: [] } }
    expect: { status: failed, path: [prefetch (failed)], model_calls: 0 }
