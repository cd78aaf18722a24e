route: nightly_review
goal: { as_of: '2027-01-05T07:00:00Z' }
scenarios:
  - name: one bad account does not stop the others, and is handed over
    replies:
      due: { body: { account_ids: [a-1, a-2, a-3] } }
      review:
        - { item: 0, body: { account_id: a-1, flagged: false } }
        - { item: 1, fail: refused, code: HTTP_422, status: 422 }
        - { item: 2, body: { account_id: a-3, flagged: true } }
      left: { body: { account_ids: [a-2] } }
      hand_over: { body: { task_id: task-1 } }
    expect:
      status: completed
      result: { reviewed: 2, flagged: [a-3], not_reviewed: [a-2] }
      requests:
        hand_over: { body: { as_of: '2027-01-05T07:00:00Z', flagged: [a-3], not_reviewed: [a-2] } }

  - name: a quiet night is reviewed as of its tick, and opens no task
    schedule: nightly_review
    now: '2027-07-06T06:00:00Z'
    replies:
      due: { body: { account_ids: [a-1] } }
      review: { body: { account_id: a-1, flagged: false } }
      left: { body: { account_ids: [] } }
    expect:
      status: completed
      path: [due, review, left, summary]
      requests: { review: { body: { account_id: a-1, as_of: '2027-07-06T06:00:00Z' } } }
