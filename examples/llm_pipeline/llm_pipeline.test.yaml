route: llm_pipeline
goal: { note: Card payments were down for half an hour. }
scenarios:
  - name: each stage works from the one before it
    replies:
      extract: { answer: Payments failed for 30 minutes. }
      rewrite: { answer: We are sorry that payments failed for 30 minutes. }
      format: { answer: Sorry. Payments failed for 30 minutes. }
    expect:
      status: completed
      path: [extract, rewrite, format]
      result: Sorry. Payments failed for 30 minutes.
      requests:
        rewrite: { prompt_has: [Payments failed for 30 minutes.] }

  - name: an answer that is cut short is never the result
    replies:
      extract: { answer: Payments failed for, finish: length }
    expect: { status: failed, path: [extract (failed)] }
