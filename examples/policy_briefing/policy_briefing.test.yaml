route: policy_briefing
goal: { question: And call recordings? }
scenarios:
  - name: a follow-up question gets fresh passages and the earlier answer
    memory: [Identity documents are kept for five years.]
    replies:
      prefetch: { body: { chunks: [{ id: call-recordings, text: They go after six months. }] } }
      generate: { answer: Six months. }
    expect:
      status: completed
      path: [prefetch, generate]
      requests:
        generate: { prompt_has: [five years, six months] }
