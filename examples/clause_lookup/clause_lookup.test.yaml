route: clause_lookup
goal: { question: How do we cap liability? }
scenarios:
  - name: the model writes the query, and answers from what it finds
    replies:
      clause_search:
        - answer: liability cap
        - body: { chunks: [{ id: liability-cap, text: A year of fees. }] }
      respond: { answer: 'A year of fees [liability-cap].' }
    expect:
      status: completed
      path: [clause_search, respond]
      requests:
        clause_search:
          - prompt_has: [How do we cap liability?]
          - body: { query: liability cap, corpus: clause-index, collection: clauses }
