route: running_summary
goal: { update: The card arrived today. }
scenarios:
  - name: a later turn sees what the earlier ones noted
    memory: [The replacement card is late.]
    replies:
      extract: { answer: The card has arrived. }
      summarize: { answer: The late card has now arrived. }
    expect:
      status: completed
      path: [extract, summarize]
      requests:
        summarize: { prompt_has: [The replacement card is late., The card has arrived.] }
